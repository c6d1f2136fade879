"""Make the demo's photo and true curve. Needs MuJoCo. No model or correction has seen this bed.

python datasets/make_demo.py
"""

from dataclasses import replace

import numpy as np

from fragvision.settings import Simulated
from fragvision.shipped import demo_photo
from fragvision.training.simulator.camera import photograph
from fragvision.training.simulator.tipping import tip
from fragvision.training.simulator.truth import write_scene

P50_MM = 170

if __name__ == "__main__":
    rng = np.random.default_rng(2000)
    scene = photograph(rng, tip(rng, depth=1.0, side=20), Simulated.PILE, side_px=1024)
    scene = replace(
        scene,
        sieve_mm=scene.sieve_mm * P50_MM,
        volume_mm3=scene.volume_mm3 * P50_MM**3,
        mm_per_px=round(scene.mm_per_px * P50_MM, 4),
    )
    write_scene(scene, demo_photo())
    demo_photo().with_suffix(".png").unlink()
