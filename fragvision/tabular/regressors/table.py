"""Every model by name, with the settings that a tuner may search. Libraries load on first use."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from importlib import import_module
from typing import Any

from fragvision.errors import InputError
from fragvision.extras import needs_extra
from fragvision.tabular.regressors.blend import Blend, Levels


class Form(Enum):
    RAW = auto()  # in the table's own units, so that its equation can be used as it is
    POWER = auto()  # logarithms of both sides
    SCALED = auto()  # standardised logarithms, less what physics predicts


@dataclass(frozen=True)
class Setting:
    seed: int
    rows: int
    inputs: tuple[str, ...]  # that each column comes from
    rising: tuple[int, ...]  # 1 for each input with which the target cannot fall


@dataclass(frozen=True)
class Range:
    """Searched evenly in its logarithm. Whole limits make it whole."""

    low: float
    high: float

    def at(self, share: float) -> float:
        value = self.low * (self.high / self.low) ** float(share)
        return round(value) if isinstance(self.low, int) else float(f"{value:.3g}")

    def holds(self, value: Any) -> bool:
        return isinstance(value, type(self.low)) and self.low <= value <= self.high


Build = Callable[..., Any]  # from a `Setting`, and any of the settings in its space


@dataclass(frozen=True)
class Regressor:
    title: str
    build: Build | None
    space: Mapping[str, Range] = field(default_factory=dict)
    form: Form = Form.SCALED
    classifier: Build | None = None  # else levels are regressed as numbers
    least_rows: int = 4  # with fewer it predicts the mean

    @property
    def written(self) -> bool:
        """Whether it has an equation to show."""
        return self.form is not Form.SCALED and bool(self.space)


def made(path: str, usual: Callable[[Setting], dict[str, Any]] = lambda s: {}) -> Build:
    module, _, name = path.replace("~", __package__ or "").rpartition(".")

    def build(setting: Setting, **params: Any) -> Any:
        with needs_extra("models"):
            return getattr(import_module(module), name)(**usual(setting) | params)

    return build


def _seeded(setting: Setting) -> dict[str, Any]:
    return {"random_state": setting.seed}


def _neighbours(kind: str) -> Build:
    def build(setting: Setting, n_neighbors: int = 5) -> Any:
        options = {"n_neighbors": min(n_neighbors, setting.rows), "weights": "distance"}
        return made(f"sklearn.neighbors.KNeighbors{kind}")(setting, **options)

    return build


def _network(setting: Setting, neurons: int = 8, alpha: float = 1.0) -> Any:
    options = {"activation": "tanh", "solver": "lbfgs", "max_iter": 300, "alpha": alpha}
    build = made("sklearn.neural_network.MLPRegressor", _seeded)
    return build(setting, hidden_layer_sizes=[neurons], **options)


def built(name: str, setting: Setting, **params: Any) -> Any:
    build = REGRESSORS[name].build
    assert build
    return build(setting, **params)


def _blend(setting: Setting, **params: Any) -> Blend:
    smooth = [built(name, setting) for name in ("svr", "ann", "extra-trees")]
    return Blend([*smooth, built("xgboost", setting, **params)])


def _blend_of_levels(setting: Setting, **params: Any) -> Blend:
    trees = REGRESSORS["extra-trees"].classifier
    assert trees
    smooth = [Levels(built(name, setting)) for name in ("svr", "ann")]
    return Blend([*smooth, trees(setting), Levels(built("xgboost", setting, **params))])


def _forest(title: str, kind: str) -> Regressor:
    return Regressor(
        title,
        made(f"sklearn.ensemble.{kind}Regressor", _seeded),
        {
            "max_features": Range(0.2, 1.0),
            "min_samples_leaf": Range(1, 8),
            "max_depth": Range(3, 24),
        },
        classifier=made(f"sklearn.ensemble.{kind}Classifier", _seeded),
    )


BOOSTED = {"n_estimators": 300, "learning_rate": 0.06, "max_depth": 4, "subsample": 0.7}
BOOSTING = {
    "n_estimators": Range(50, 500),
    "learning_rate": Range(0.02, 0.3),
    "max_depth": Range(2, 7),
    "subsample": Range(0.5, 1.0),
}
EVOLUTION = {"mutation": Range(0.02, 0.2), "parsimony": Range(0.1, 3.0)}
QUIET = {"verbose": False, "allow_writing_files": False, "thread_count": 1}

REGRESSORS = {
    "mean": Regressor(
        "The mean or the commonest level, as a baseline",
        made("~.linear.Mean"),
        form=Form.RAW,
        classifier=made("sklearn.dummy.DummyClassifier"),
    ),
    "linear": Regressor(
        "Linear regression", made("~.linear.Linear"), {"ridge": Range(1e-4, 30.0)}, Form.RAW
    ),
    "power-law": Regressor(
        "Power law", made("~.linear.Linear"), {"ridge": Range(1e-4, 30.0)}, Form.POWER
    ),
    "stepwise": Regressor(
        "Stepwise regression", made("~.linear.Stepwise"), {"enter": Range(0.001, 0.3)}, Form.RAW
    ),
    "mars": Regressor(
        "MARS",
        made("~.mars.Mars"),
        {"terms": Range(5, 41), "degree": Range(1, 2), "penalty": Range(1.0, 8.0)},
    ),
    "knn": Regressor(
        "k-nearest neighbours",
        _neighbours("Regressor"),
        {"n_neighbors": Range(1, 25)},
        classifier=_neighbours("Classifier"),
    ),
    "svr": Regressor(
        "Support vector regression",
        made("sklearn.svm.SVR", lambda s: {"C": 3.0, "gamma": 0.3 / len(s.inputs)}),
        {"C": Range(0.1, 100.0), "gamma": Range(0.003, 1.0), "epsilon": Range(0.01, 0.5)},
    ),
    "gpr": Regressor(
        "Gaussian process",
        made("~.gaussian.GaussianProcess", _seeded),
        {"length": Range(0.5, 30.0), "noise": Range(0.003, 1.0), "trend": Range(0.001, 1.0)},
    ),
    "ann": Regressor(
        "Back-propagation network", _network, {"neurons": Range(2, 32), "alpha": Range(0.01, 10.0)}
    ),
    "rbf": Regressor(
        "Radial basis function network",
        made("~.networks.RadialBasis", _seeded),
        {"centres": Range(3, 120), "width": Range(0.5, 8.0), "ridge": Range(1e-4, 1.0)},
    ),
    "mamdani": Regressor(
        "Mamdani fuzzy system",
        made("~.fuzzy.Mamdani"),
        {"sets": Range(3, 11), "overlap": Range(0.3, 1.2)},
    ),
    "anfis": Regressor(
        "ANFIS",
        made("~.networks.Anfis", _seeded),
        {"rules": Range(2, 12), "width": Range(0.7, 4.0), "ridge": Range(0.01, 10.0)},
    ),
    "tree": Regressor(
        "Regression tree",
        made("sklearn.tree.DecisionTreeRegressor", _seeded),
        {"max_depth": Range(2, 20), "min_samples_leaf": Range(1, 12)},
        classifier=made("sklearn.tree.DecisionTreeClassifier", _seeded),
    ),
    "rf": _forest("Random forest", "RandomForest"),
    "extra-trees": _forest("Extremely randomised trees", "ExtraTrees"),
    "boosting": Regressor(
        "Gradient boosting",
        made("sklearn.ensemble.GradientBoostingRegressor", lambda s: BOOSTED | _seeded(s)),
        BOOSTING,
    ),
    "xgboost": Regressor(
        "XGBoost",
        made(
            "xgboost.XGBRegressor",
            lambda s: BOOSTED | _seeded(s) | {"monotone_constraints": s.rising, "n_jobs": 1},
        ),
        BOOSTING,
    ),
    "catboost": Regressor(
        "CatBoost",
        made("catboost.CatBoostRegressor", lambda s: BOOSTED | _seeded(s) | QUIET),
        BOOSTING,
    ),
    "gp": Regressor(
        "Genetic programming", made("~.evolution.TreeProgramming", _seeded), EVOLUTION, Form.RAW
    ),
    "gep": Regressor(
        "Gene expression programming",
        made("~.evolution.GeneExpression", _seeded),
        EVOLUTION,
        Form.RAW,
    ),
    "blend": Regressor(
        "The mean of svr, ann, extra-trees and xgboost",
        _blend,
        BOOSTING,
        classifier=_blend_of_levels,
        least_rows=8,
    ),
}


def find_regressor(name: str, own: Mapping[str, Regressor]) -> Regressor:
    known = REGRESSORS | dict(own)
    if name not in known:
        raise InputError(f"no model {name!r}; choose from {', '.join(known)}")
    return known[name]
