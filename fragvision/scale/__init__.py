"""How large a frame's pixels are, and which of them are to be measured.

Points are (x, y) in pixels of the photo as it is displayed: x runs right and y down, and the centre
of the top left pixel is (0, 0).
"""
