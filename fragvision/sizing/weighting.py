"""How much of the sample's mass each outlined fragment stands for."""

from fragvision.measure.fragments import Fragments
from fragvision.settings import Scene
from fragvision.sizing.curve import SizeCurve


def size_curve(fragments: Fragments, scene: Scene, width_factor: float) -> SizeCurve:
    """A fragment's size is its width. One that the frame cuts counts by its visible part.

    In a deep pile the share of visible area already estimates the share of volume. In one loose
    layer on a belt every piece is seen, so each counts by its volume, taken as area x width.
    """
    size_mm = fragments.feret_min_mm * width_factor
    return SizeCurve(size_mm, fragments.area_mm2 * (size_mm if scene is Scene.BELT else 1))
