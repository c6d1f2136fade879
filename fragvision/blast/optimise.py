"""The next design: least backbreak and cost, with the sizes in specification."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from scipy.spatial import KDTree
from scipy.stats import qmc

from fragvision.blast.columns import MEASURED
from fragvision.blast.design import capacity_kg_m, getter, lacking, predicted_sizes, scaled
from fragvision.blast.feedback import History, with_feedback
from fragvision.blast.forecast import Forecaster
from fragvision.blast.ranking import front, topsis
from fragvision.errors import InputError
from fragvision.settings import (
    COST_HOLE,
    COST_KG,
    COST_METRE,
    FINES_MM,
    MOST_OVERSIZE_PCT,
    OVERSIZE_MM,
    check_positive,
)
from fragvision.tabular.sheets import Values
from fragvision.tabular.tasks import THEORY, rows_of

STEPS = {"burden_m": 0.1, "spacing_m": 0.1, "stemming_m": 0.1, "charge_kg": 1.0}  # as crews work
CRITERIA = {
    "backbreak": "backbreak_m",
    "cost": "cost_per_m3",
    "p80": "kuz_ram_p80_mm",
    "oversize": "kuz_ram_oversize_pct",
}
SHOWN = {  # of each design, with short titles
    "burden_m": "Burden",
    "spacing_m": "Spacing",
    "stemming_m": "Stemming",
    "charge_kg": "kg",
    "powder_factor_kg_m3": "kg/m3",
    "backbreak_m": "Backbreak",
    "backbreak_low_m": "from",
    "backbreak_high_m": "to",
    "kuz_ram_p80_mm": "P80",
    "kuz_ram_oversize_pct": "Over %",
    "cost_per_m3": "Cost/m3",
}
CONFINEMENT = "burden_m", "stemming_m"
LEAST_SURVEYS = 8  # before backbreak may choose those two
NEAR = 0.15  # a design is within this share of one logged blast, in each of its parts
TRIED, ROUNDS = 2**14, 4


@dataclass(frozen=True, kw_only=True)
class Brief:
    p80_mm: float
    oversize_pct: float = MOST_OVERSIZE_PCT
    oversize_mm: float = OVERSIZE_MM
    bounds: Mapping[str, tuple[float, float]] = field(default_factory=dict)  # by STEPS
    delay_charge_kg: float | None = None  # else the most in the log
    per_metre: float = COST_METRE
    per_kg: float = COST_KG
    per_hole: float = COST_HOLE
    weights: Mapping[str, float] = field(default_factory=lambda: {"backbreak": 0.5, "cost": 0.5})

    def __post_init__(self) -> None:
        check_positive(self.p80_mm, "the largest P80", "mm")
        if not min(self.per_metre, self.per_kg, self.per_hole, self.oversize_pct) >= 0:
            raise InputError("costs and the share of oversize cannot be negative")
        for name, (low, high) in self.bounds.items():
            if not 0 < low <= high < np.inf:
                raise InputError(f"{name}: give a positive least value, and then the greatest")


@dataclass(frozen=True, eq=False)
class TradeOff:
    front: Values  # from the best by TOPSIS
    current: Values
    basis: str
    notes: list[str]


class Search:
    def __init__(self, log: Values, row: int, brief: Brief) -> None:
        if np.isnan([getter(log)(name)[row] for name in (*STEPS, "bench_height_m", THEORY)]).any():
            raise lacking(rows_of(log, [row]), [*STEPS, "bench_height_m"])
        self.brief, self.forecaster, self.notes = brief, Forecaster.of(log, row), []
        self.base, earlier = self.forecaster.design, History(log).earlier(row)
        get = getter(rows_of(log, np.r_[earlier, row]))
        near = np.log(np.column_stack([get(name) for name in (*STEPS, "powder_factor_kg_m3")]))
        self.free = self.forecaster.surveys >= LEAST_SURVEYS
        surveyed = ~np.isnan(get("backbreak_m")[:-1])
        near = near[np.isfinite(near).all(axis=1) & (np.r_[surveyed, False] | (not self.free))]
        if not len(near):
            raise InputError("no surveyed blast has a whole design to stay near")
        self._near = KDTree(near)
        self._most_kg_m = np.nanmax(get("charge_kg") / get("charge_length_m"))
        self._most_delay_kg = brief.delay_charge_kg or np.nanmax(
            get("delay_charge_kg", get("charge_kg"))
        )
        self.ends = np.exp([near.min(axis=0)[:4] - NEAR, near.max(axis=0)[:4] + NEAR])
        for n, name in enumerate(STEPS):
            if name in CONFINEMENT and not self.free:
                self.ends[:, n] = self.base[name][0]
            self.ends[:, n] = np.clip(self.ends[:, n], *brief.bounds.get(name, (0, np.inf)))
        if not self.free:
            self.notes.append(
                f"With fewer than {LEAST_SURVEYS} surveys, nothing tells how confinement affects "
                "backbreak, so burden and stemming are held."
            )
        if "hole_diameter_mm" not in self.base:
            self.notes.append(
                "The hole's diameter is unknown, so the limits that go by it are not checked."
            )

    def designs(self, points: np.ndarray) -> Values:
        ratios = points / [self.base[name][0] for name in STEPS]
        own = scaled(
            self.base,
            **dict(zip(("burden", "spacing", "stemming", "charge"), ratios.T, strict=True)),
        )
        own |= dict(zip(STEPS, points.T, strict=True)) | predicted_sizes(
            own, FINES_MM, self.brief.oversize_mm
        )
        per_hole = (
            self.brief.per_metre * own["hole_length_m"] + self.brief.per_kg * own["charge_kg"]
        )
        volume = own["burden_m"] * own["spacing_m"] * own["bench_height_m"]
        # A logged powder factor may not quite match its own charge and pattern.
        own["powder_factor_kg_m3"] = own["charge_kg"] / volume
        return own | {"cost_per_m3": (per_hole + self.brief.per_hole) / volume}

    def rules(self, designs: Values) -> dict[str, np.ndarray]:
        """Which designs keep to each. A limit on what the log does not hold cannot be broken."""
        get, brief = getter(designs), self.brief
        burden, spacing, stemming, charge = map(get, STEPS)
        hole_m, slack = get("hole_diameter_mm", 0) / 1000, 1 + 1e-9
        full_kg_m = capacity_kg_m(get("hole_diameter_mm"), get("explosive_density_t_m3"))
        own = np.log([burden, spacing, stemming, charge, get("powder_factor_kg_m3")]).T
        return {
            "stemming of 0.7 burdens or more": stemming * slack >= 0.7 * burden,
            "stemming of 20 hole diameters or more": stemming * slack >= 20 * hole_m,
            "stemming of half the hole or less": stemming <= get("hole_length_m") / 2 * slack,
            "a burden of 20 hole diameters or more": burden * slack >= 20 * hole_m,
            "spacing of 1 to 2 burdens": (spacing * slack >= burden)
            & (spacing <= 2 * burden * slack),
            "a stiffness ratio of 2 or more": get("stiffness_ratio") * slack >= 2,
            "a charge that fits its hole": charge
            <= np.where(np.isnan(full_kg_m), self._most_kg_m, full_kg_m)
            * get("charge_length_m")
            * slack,
            f"at most {self._most_delay_kg:g} kg on a delay": get("delay_charge_kg", charge)
            <= self._most_delay_kg * slack,
            f"a design within {NEAR:.0%} of a logged one": self._near.query(own, p=np.inf)[0]
            <= NEAR,
            f"a P80 of at most {brief.p80_mm:g} mm": get("kuz_ram_p80_mm") <= brief.p80_mm,
            f"at most {brief.oversize_pct:g}% of oversize": get("kuz_ram_oversize_pct")
            <= brief.oversize_pct,
        }

    def judged(self, designs: Values) -> Values:
        found = self.forecaster.predicted(designs)
        names = {"prediction": "backbreak_m", "low": "backbreak_low_m", "high": "backbreak_high_m"}
        return designs | {names.get(name, name): own for name, own in found.items()}

    def allowed(self, points: np.ndarray) -> np.ndarray:
        steps = np.minimum(list(STEPS.values()), self.ends[1] / 20)
        points = np.unique(np.clip((points / steps).round() * steps, *self.ends).round(6), axis=0)
        kept = np.ones(len(points), bool)
        for rule, keeps in self.rules(self.designs(points)).items():
            if not (kept := kept & keeps).any():
                raise InputError(f"no design within the bounds and the other limits has {rule}")
        return np.asarray(points[kept])

    def costs(self, designs: Values) -> np.ndarray:
        return np.column_stack([designs[CRITERIA[name]] for name in self.brief.weights])


def optimise(log: Values, row: int, brief: Brief) -> TradeOff:
    """Around one blast of the log, whose bench, holes, explosive and rock stay as they are."""
    if not np.isnan(getter(log)("backbreak_m")[row]) or not np.isnan(log["p50_mm"][row]):
        log, row = _again(log, row), len(log["blast"])
    search, rng = Search(log, row, brief), np.random.default_rng(0)
    low, span = search.ends[0], np.ptp(search.ends, axis=0)
    points = low + span * qmc.Sobol(len(STEPS), rng=rng).random(TRIED)
    for _ in range(ROUNDS):
        points = search.allowed(points)
        designs = search.judged(search.designs(points))
        best = front(search.costs(designs))
        around = rng.choice(points[best], TRIED // 4) * rng.normal(
            1, 0.03, (TRIED // 4, len(STEPS))
        )
        points = np.r_[points[best], around]
    designs = rows_of(designs, best)
    designs["closeness"] = topsis(search.costs(designs), np.array(list(brief.weights.values())))
    current = search.judged(search.designs(np.array([[search.base[name][0] for name in STEPS]])))
    notes = search.notes + [
        f"The present design does not have {rule}."
        for rule, kept in search.rules(current).items()
        if not kept[0]
    ]
    if not search.base["tracked_blasts"][0]:
        notes.append("No blast in this domain has been measured, so the sizes are Kuz-Ram's guess.")
    ranked = rows_of(designs, np.argsort(-designs["closeness"], kind="stable"))
    return TradeOff(ranked, current, search.forecaster.basis, notes)


def _again(log: Values, row: int) -> Values:
    """A blast that has been fired stands for its like to come, which learns from the whole log."""
    longer = rows_of(log, np.r_[np.arange(len(log["blast"])), row])
    for name in {"date", "backbreak_m", *(column.name for column in MEASURED)} & set(longer):
        longer[name][-1] = "" if name == "date" else np.nan
    return with_feedback(longer)
