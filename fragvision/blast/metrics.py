"""How well each blast broke, from the samples and readings that the store has for it."""

import numpy as np

from fragvision.blast.design import getter
from fragvision.settings import Stage
from fragvision.sizing.curve import SizeCurve
from fragvision.sizing.tally import Tally
from fragvision.store.database import Store
from fragvision.store.readings import blast_tallies
from fragvision.tabular.sheets import Values

# Rosin-Rammler's n is taken through P50 and P80, so that with the two it gives the measured P80.
N_SPAN = np.log(np.log(0.2) / np.log(0.5))


def measured_curve(store: Store, blast: str) -> tuple[SizeCurve, str] | None:
    """And where it was measured. Crushed rock never counts.

    A pile's photos and a belt's readings are two views of the same rock, in weights that cannot
    be added, so the one with more fragments is taken.
    """
    query = "SELECT stage, kind, tally FROM samples WHERE blast = ? ORDER BY id"
    views = {(stage, "camera"): [tally] for stage, tally in blast_tallies(store, blast).items()}
    for stage, kind, packed in store.execute(query, [blast]):
        views.setdefault((stage, kind), []).append(Tally.unpack(packed))
    counts = {
        key: sum(t.count for t in own) for key, own in views.items() if key[0] != Stage.CRUSHED
    }
    if not any(counts.values()):
        return None
    best = max(counts, key=counts.__getitem__)
    return SizeCurve.pool(tally.curve() for tally in views[best]), best[0]


def with_metrics(store: Store, log: Values, fines_mm: float, oversize_mm: float) -> Values:
    """Sizes that were imported stand where fragvision has measured none."""
    names = "p50_mm", "p80_mm", "uniformity", "fines_pct", "oversize_pct", "fragments"
    own, stages = (
        {name: getter(log)(name) for name in names},
        np.full(len(log["blast"]), "", object),
    )
    for row, blast in enumerate(log["blast"]):
        if found := measured_curve(store, blast):
            curve, stages[row] = found
            figures = curve.percentile(50), curve.percentile(80), np.nan
            shares = curve.passing(fines_mm), 100 - curve.passing(oversize_mm), curve.count
            for name, value in zip(names, (*figures, *shares), strict=True):
                own[name][row] = value
    span = np.log(own["p80_mm"] / own["p50_mm"])
    own["uniformity"] = getter(own)("uniformity", N_SPAN / np.where(span > 0, span, np.nan))
    own["within_pct"] = 100 - own["fines_pct"] - own["oversize_pct"]
    return log | own | {"stage": stages}
