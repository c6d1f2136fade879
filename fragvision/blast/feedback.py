"""What the blasts fired so far say of the rock: its factor in Kuz-Ram, domain by domain."""

import numpy as np

from fragvision.blast.design import complete, design_uniformity, getter, x50_per_rock_factor
from fragvision.blast.log import read_log
from fragvision.blast.metrics import with_metrics
from fragvision.errors import InputError
from fragvision.settings import FINES_MM, OVERSIZE_MM
from fragvision.store.database import Store
from fragvision.tabular.sheets import Values

USUAL_ROCK_FACTOR = 7.0
MEMORY, RECALLED = 0.8, 60  # each later blast leaves this much of a measurement's weight
PRIOR_BLASTS = 0.1, 0.5  # what the rock's description is worth on a site, and the site in a domain


def _text(log: Values, name: str) -> np.ndarray:
    return np.array([own.casefold() for own in log.get(name, [""] * len(log["blast"]))])


class History:
    def __init__(self, log: Values) -> None:
        dates = _text(log, "date")
        self._day = np.where(dates == "", np.nan, np.unique(dates, return_inverse=True)[1])
        # An undated blast follows the latest one that was logged before it.
        self.order = np.argsort(
            np.where(dates == "", np.fmax.accumulate(np.nan_to_num(self._day, nan=-1)), self._day),
            kind="stable",
        )
        self._place = self.order.argsort()

    def earlier(self, row: int) -> np.ndarray:
        """Those fired before it, oldest first. Two of one date know nothing of each other."""
        before = self.order[: self._place[row]]
        return np.asarray(before[self._day[before] != self._day[row]])


def _recent(surprises: np.ndarray, prior: float, prior_blasts: float) -> float:
    weights = MEMORY ** np.arange(len(latest := surprises[-RECALLED:]))[::-1]
    return float((weights @ latest + prior_blasts * prior) / (weights.sum() + prior_blasts))


def _tracked(
    log: Values, measured: np.ndarray, expected: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Before each blast: measured over expected in its domain, and from how many blasts there."""
    history, surprises = History(log), np.log(measured / expected)
    domains = np.unique(_text(log, "domain"), return_inverse=True)[1]
    factors, counts = np.ones(len(measured)), np.zeros(len(measured))
    for row in range(len(measured) * bool(np.isfinite(surprises).any())):
        known = (earlier := history.earlier(row))[np.isfinite(surprises[earlier])]
        own = domains[known] == domains[row]
        site = _recent(surprises[known[~own]], 0, PRIOR_BLASTS[0])
        prior_blasts = PRIOR_BLASTS[int((~own).any())]
        factors[row], counts[row] = (
            np.exp(_recent(surprises[known[own]], site, prior_blasts)),
            own.sum(),
        )
    return factors, counts


def with_feedback(log: Values) -> Values:
    """From a completed log with its metrics. No row's `tracked` values depend on a later row."""
    get, domains = getter(log), _text(log, "domain")
    described, latest = get("rock_factor"), dict[str, float]()
    for row in History(log).order:  # a domain keeps its last description until it has another
        if np.isnan(described[row]):
            described[row] = latest.get(domains[row], USUAL_ROCK_FACTOR)
        latest[domains[row]] = described[row]
    measured = get("p50_mm") / x50_per_rock_factor(log)
    factor, count = _tracked(log, measured, described)
    evenness, _ = _tracked(log, get("uniformity"), design_uniformity(log, described * factor))
    return log | {
        "measured_rock_factor": measured,
        "tracked_rock_factor": described * factor,
        "tracked_uniformity_factor": evenness,
        "tracked_blasts": count,
    }


def open_log(store: Store, fines_mm: float = FINES_MM, oversize_mm: float = OVERSIZE_MM) -> Values:
    """Each blast's design, completed, with its metrics and what earlier ones say of its rock."""
    if not 0 < fines_mm < oversize_mm < np.inf:
        raise InputError("the size of fines must be positive, and less than that of oversize")
    return with_feedback(with_metrics(store, complete(read_log(store)), fines_mm, oversize_mm))
