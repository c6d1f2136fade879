"""Mode I fracture toughness from simple tests. No coefficients ship: a site fits its own."""

import numpy as np

from fragvision.geomech.columns import MODULUS, TENSILE, TOUGHNESS, UCS
from fragvision.tabular.sheets import Values
from fragvision.tabular.tasks import Task

TASK = Task(
    name="toughness",
    targets=[TOUGHNESS],
    inputs=[UCS, TENSILE, MODULUS],
    default=["stepwise", "gep"],
    compared=["stepwise", "gep"],
    offset=0.05,
    subsets=True,
)


def synthetic(rows: int = 60, seed: int = 0) -> Values:
    """From an invented equation and 5% of noise. It shows the layout, and says nothing of rock."""
    rng = np.random.default_rng(seed)
    ucs = rng.uniform(30, 220, rows)
    tensile, modulus = (ucs * share * rng.lognormal(0, 0.3, rows) for share in (0.08, 0.3))
    toughness = (0.1 + 0.2 * np.cbrt(tensile * modulus)) * rng.lognormal(0, 0.05, rows)
    columns = {UCS: ucs, TENSILE: tensile, MODULUS: modulus, TOUGHNESS: toughness}
    names = np.array([f"synthetic-{n + 1}" for n in range(rows)], object)
    return {"specimen": names} | {column.name: own.round(2) for column, own in columns.items()}
