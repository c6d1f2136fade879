"""The strength or yield stress of cemented paste backfill, and the least cement that gives one."""

import numpy as np

from fragvision.errors import InputError
from fragvision.geomech.columns import UCS
from fragvision.geomech.mix_law import CEMENT, MixLaw
from fragvision.settings import check_positive
from fragvision.tabular import columns as u
from fragvision.tabular.columns import Column, Kind
from fragvision.tabular.learner import natural, working
from fragvision.tabular.model import Model
from fragvision.tabular.regressors.table import BOOSTING, Regressor
from fragvision.tabular.sheets import Values
from fragvision.tabular.tasks import Task, rows_of

MIXES, NEARBY = 80, 40
OXIDES = "SiO2", "CaO", "Al2O3", "Fe2O3", "MgO", "SO3", "K2O", "Na2O"

TASK = Task(
    name="backfill",
    targets=[
        Column("ucs_mpa", f"{UCS.synonyms}, strength", u.MEGAPASCALS, 0, 60),
        Column("yield_stress_pa", "YS, yield stress, tau y, tau 0", u.PASCALS, 0, 20_000),
    ],
    inputs=[
        Column(
            CEMENT,
            "c/t, CTR, c/t ratio, cement to tailings, cement to tailings ratio, cement/tailings",
            {},
            0.005,
            1,
        ),
        Column(
            "solids_pct",
            "Cw, solids, solid content, solids content, solids concentration, concentration",
            u.PERCENT,
            30,
            95,
        ),
        Column(
            "curing_days",
            "age, curing, curing age, curing time, curing period",
            u.DAYS,
            0.001,
            3650,
        ),
        Column("gs", "Gs, specific gravity, SG", {}, 1.5, 6),
        Column("d10_um", "D10", u.MICROMETRES, 0.2, 2000),
        Column("d50_um", "D50", u.MICROMETRES, 1, 10_000),
        Column("cu", "Cu, coefficient of uniformity, uniformity coefficient", {}, 1, 1000),
        Column("cc", "Cc, coefficient of curvature, curvature coefficient", {}, 0.01, 50),
        *(Column(f"{oxide.lower()}_pct", oxide, u.PERCENT, 0, 100) for oxide in OXIDES),
        Column(
            "curing_temp_c", "temperature, curing temperature, curing temp", u.CELSIUS, -20, 100
        ),
        Column("cement_type", "cement type, cement grade, binder, binder type", kind=Kind.TEXT),
    ],
    others=[Column("tailings", "tailings, tailings id, tailings type", kind=Kind.TEXT)],
    models={
        "mix-law": Regressor(
            "Boosting, leaning on the mix alone for new tailings", MixLaw, BOOSTING
        )
    },
    default=["mix-law"],
    compared=["boosting", "xgboost", "rf", "tree", "knn", "svr", "mars", "gpr"],
    offset=0.1,
    rising=[CEMENT],  # but not age: sulphides can attack the cement
    group="tailings",
    folds=10,
)


def _margin(model: Model, target: float, confidence: float) -> float:
    """Errors may be larger around the target than overall, so the wider of the two is taken."""
    data, residuals = model.data, model.residuals
    predicted = np.resize(working(data, data.y), len(residuals)) - residuals
    nearest = np.abs(predicted - working(data, np.array(target))).argsort()
    around = residuals[nearest[: max(len(residuals) // 4, NEARBY)]]
    return max(model.half_width(2 * confidence - 1), -float(np.quantile(around, 1 - confidence)))


def least_cement(model: Model, mixes: Values, target: float, confidence: float) -> Values:
    """For each mix, the least ratio at and above which it reaches the target with this chance.

    Only ratios within those that were fitted are tried. Where none will do, it is NaN.
    """
    check_positive(target, "the target", "its own unit")
    if model.data.task is not TASK or not np.ptp(model.ranges.get(CEMENT, [0])):
        raise InputError(f"this needs a backfill model that was fitted to more than one {CEMENT}")
    if not 0.5 < confidence < 1:
        raise InputError(f"the confidence must be between 0.5 and 1, not {confidence:g}")
    mixes, fitted = model.completed(mixes, free=CEMENT), model.data.values[CEMENT]
    # Trees step halfway between fitted ratios, so they are asked only at those.
    ratios = np.unique(np.nanquantile(fitted, np.linspace(0, 1, MIXES), method="nearest"))
    count, finer = len(mixes[CEMENT]), np.geomspace(ratios[0], ratios[-1], 5 * MIXES)
    tried = rows_of(mixes, np.arange(count).repeat(len(ratios))) | {CEMENT: np.tile(ratios, count)}
    logs = working(model.data, model.learner.predict(tried)).reshape(count, -1)
    logs = np.array([np.interp(np.log(finer), np.log(ratios), own) for own in logs])
    sure = natural(model.data, logs - _margin(model, target, confidence))
    enough = np.logical_and.accumulate((sure >= target)[:, ::-1], axis=1)[:, ::-1]
    at = np.where(enough[:, -1], enough.argmax(axis=1), -1)
    warnings = model.warnings(mixes | {CEMENT: finer[at]})
    extremes = {0: "no leaner mix was fitted", -1: "even the richest fitted mix falls short"}
    for row in np.flatnonzero(at <= 0):
        warnings[row] = "; ".join(filter(None, [extremes[at[row]], warnings[row]]))
    return {
        f"least_{CEMENT}": np.where(at >= 0, finer[at], np.nan),
        "prediction": natural(model.data, logs[np.arange(count), at]),
        "assured": sure[np.arange(count), at],
        "warning": warnings,
    }
