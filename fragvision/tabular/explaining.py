"""Why a model predicts what it does. For levels, the expected level is what is explained."""

from dataclasses import dataclass

import numpy as np

from fragvision.tabular.learner import Learner
from fragvision.tabular.model import Model
from fragvision.tabular.scoring import losses, splits
from fragvision.tabular.sheets import Values
from fragvision.tabular.tasks import THEORY, given, rows_of

ROWS, BACKGROUND = 100, 20  # explained, and compared with
SHUFFLES, ICE_POINTS, MIXTURES = 10, 25, 8


@dataclass(frozen=True, eq=False)
class Explanation:
    importance: dict[str, float]  # the held-out error with an input shuffled, over that without
    rows: np.ndarray  # which were explained
    values: Values  # their inputs
    shap: np.ndarray  # (rows, inputs)
    base: np.ndarray  # with its SHAP values, each row's prediction
    ice: dict[str, tuple[np.ndarray, np.ndarray]]  # for each number: a grid, and (rows, grid)


def _predicted(learner: Learner, inputs: Values, usual: Values) -> np.ndarray:
    """Physics is worked out afresh from the inputs, so that it is credited to them."""
    if THEORY in usual:
        derive = learner.data.task.derive
        known = {name: usual[name] for name in inputs}
        change = derive(inputs)[THEORY] / derive(known)[THEORY]
        inputs = inputs | {THEORY: usual[THEORY] * np.nan_to_num(change, nan=1)}
    return learner.predict(inputs)


def _one_number(predicted: np.ndarray) -> np.ndarray:
    return predicted @ np.arange(predicted.shape[1]) if predicted.ndim > 1 else predicted


def _importance(model: Model, rng: np.random.Generator) -> dict[str, float]:
    data, errors = model.data, dict.fromkeys(["", *model.data.inputs], 1e-300)
    for train, test in splits(data, 5, model.seed):
        learner, held = (
            Learner(data[train], model.learner.choice, model.seed),
            data[test.repeat(SHUFFLES)],
        )
        for name in errors:
            inputs = {own: held.values[own] for own in data.inputs}
            inputs |= {name: rng.choice(data.values[name], len(held))} if name else {}
            errors[name] += losses(held, _predicted(learner, inputs, held.values)).sum()
    return {name: errors[name] / errors[""] for name in data.inputs}


def explain(model: Model) -> Explanation:
    import shap

    data, rng = model.data, np.random.default_rng(model.seed)
    rows = np.sort(rng.permutation(len(data))[:ROWS])
    shown = rows_of(data.values, rows)

    def mixed(donors: np.ndarray) -> np.ndarray:
        """Each input is taken from the row that its column names, so text needs no encoding."""
        donors = donors.astype(int)
        inputs = {name: data.values[name][donors[:, n]] for n, name in enumerate(data.inputs)}
        return _one_number(_predicted(model.learner, inputs, rows_of(data.values, donors[:, 0])))

    def as_donors(chosen: np.ndarray) -> np.ndarray:
        """Equal values share a donor, so that an input which never varies gets no credit."""
        others = [np.unique(data.values[name], True, True) for name in data.inputs[1:]]
        donors = [first[which[chosen]] for _, first, which in others]
        return np.column_stack([chosen, *donors]).astype(float)

    background = as_donors(rng.permutation(len(data))[:BACKGROUND])
    explainer, count = shap.KernelExplainer(mixed, background), MIXTURES * len(data.inputs)
    np.random.seed(model.seed)  # noqa: NPY002
    shares = explainer.shap_values(as_donors(rows), nsamples=count, l1_reg=0, silent=True)
    base = np.full(len(rows), explainer.expected_value)

    ice = {}
    for name, (low, high) in model.ranges.items():
        if high > low and given(shown[name]).any():
            grid = np.linspace(low, high, ICE_POINTS)
            usual = rows_of(data.values, rows.repeat(ICE_POINTS))
            inputs = {own: usual[own] for own in data.inputs} | {name: np.tile(grid, len(rows))}
            curves = _one_number(_predicted(model.learner, inputs, usual))
            ice[name] = grid, curves.reshape(len(rows), -1)
    values = {name: shown[name] for name in data.inputs}
    return Explanation(_importance(model, rng), rows, values, shares, base, ice)
