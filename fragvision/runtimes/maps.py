"""What the network predicts: five dense maps from 0 to 1, one cell per 2x2 pixels."""

FRAGMENT = 0  # the cell lies on a fragment that is large enough to outline
EDGE = 1  # an outline passes through the cell
DEPTH = 2  # distance to the outline, over the largest such distance in the fragment
SIZE = 3  # log2 of that largest distance in pixels, over SIZE_OCTAVES
NOT_ROCK = 4  # belt, steel, sky, machine or scale ball
COUNT = 5

SIZE_OCTAVES = 8
CELL_PX = 2
ALIGN_PX = 32  # the network's coarsest stride: an input's sides are multiples of it
TILE_PX = 1664  # the longest side of an input; larger frames are tiled
