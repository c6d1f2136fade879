"""A model as JSON: its rows and its settings, from which it is fitted again when it is loaded.

So a file holds nothing that could run, and does not depend on how a library stores its objects.
"""

import json
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np

from fragvision.errors import InputError
from fragvision.tabular.learner import Choice, Learner
from fragvision.tabular.model import Model
from fragvision.tabular.regressors.table import find_regressor
from fragvision.tabular.tasks import LIMIT_ROWS, Data, Task, rows_of

FORMAT_VERSION = 1
CHECKED_ROWS, DRIFT = 200, 0.02  # of the target's spread


def _plain(values: np.ndarray) -> list[object]:
    return [None if value != value else value for value in values.tolist()]


def _fitted(learner: Learner) -> np.ndarray:
    return learner.predict(rows_of(learner.data.values, slice(CHECKED_ROWS)))


def save_model(model: Model, path: Path) -> None:
    data, learner = model.data, model.learner
    contents = {
        "format_version": FORMAT_VERSION,
        "task": data.task.name,
        "target": data.target,
        "inputs": data.inputs,
        "model": learner.choice.model,
        "params": dict(learner.choice.params),
        "seed": model.seed,
        "equation": model.equation,
        "frozen": learner.frozen,
        "scores": {k: v for k, v in model.scores.items() if v == v},
        "baseline": {k: v for k, v in model.baseline.items() if v == v},
        "values": {name: _plain(own) for name, own in data.values.items()},
        "groups": data.groups.tolist(),
        "residuals": model.residuals.tolist(),
        "fitted": _fitted(learner).tolist(),
    }
    path.write_text(json.dumps(contents, allow_nan=False) + "\n")


def load_model(path: Path, tasks: Mapping[str, Task], warn: Callable[[str], None]) -> Model:
    try:
        saved = json.loads(path.read_bytes())
        if saved["format_version"] != FORMAT_VERSION:
            raise ValueError(f"format {saved['format_version']} needs a later fragvision")
        task, choice = tasks[saved["task"]], Choice(saved["model"], saved["params"])
        space = find_regressor(choice.model, task.models).space
        if not all(space[name].holds(value) for name, value in choice.params.items()):
            raise ValueError("a setting is out of range")
        if len(saved["groups"]) > LIMIT_ROWS:
            raise ValueError("too many rows")
        values = {
            name: np.array(own, object if isinstance(own[0], str) else float)
            for name, own in saved["values"].items()
        }
        inputs, groups = tuple(saved["inputs"]), np.array(saved["groups"], int)
        data = Data(task=task, target=saved["target"], inputs=inputs, values=values, groups=groups)
        learner = Learner(data, choice, seed := int(saved["seed"]), saved["frozen"])
        drift = np.abs(_fitted(learner) - saved["fitted"]).max()
        model = Model(
            learner=learner,
            seed=seed,
            residuals=np.array(saved["residuals"], float),
            scores=dict(saved["scores"]),
            baseline=dict(saved["baseline"]),
        )
    except (AttributeError, IndexError, KeyError, RecursionError, TypeError, ValueError) as error:
        raise InputError(f"{path}: not a model from fragvision model fit ({error})") from error
    if drift > DRIFT * (data.y.std() or 1):
        warn(f"{path}: with these libraries its predictions move by up to {drift:.3g}")
    return model
