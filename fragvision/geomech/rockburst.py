"""The short-term level of rockburst, from six microseismic features."""

from fragvision.tabular.columns import Column, Kind
from fragvision.tabular.regressors.table import Range, Regressor, made
from fragvision.tabular.tasks import Data, Task

LEVELS = "none", "slight", "moderate", "severe"
WORDS = {
    word: level
    for level, words in enumerate(
        [
            "none, no, no rockburst, nil",
            "slight, light, weak",
            "moderate, medium",
            "severe, strong, intense",
        ]
    )
    for word in words.split(", ")
}
PER_DAY = {"/day": 1, "/d": 1}


def _logarithm(name: str, synonyms: str, *units: str) -> Column:
    others = ", ".join(
        f"{start} {own}" for own in synonyms.split(", ") for start in ("log", "lg", "log10")
    )
    return Column(name, others, dict.fromkeys(units, 1), -5, 12)


def _clusters(data: Data) -> dict[str, float]:
    from fragvision.geomech.clusters import cluster_scores

    return cluster_scores(data)


TASK = Task(
    name="rockburst",
    targets=[
        Column(
            "level", "level, rockburst level, rockburst, grade, class", kind=Kind.WORD, words=WORDS
        )
    ],
    inputs=[
        Column(
            "n_events",
            "N, events, number of events, cumulative number of events, event count",
            {},
            0.5,
            1e5,
        ),
        _logarithm("log_energy_j", "E, energy, cumulative energy", "J"),
        _logarithm(
            "log_apparent_volume_m3", "V, volume, apparent volume, cumulative apparent volume", "m3"
        ),
        Column("event_rate_per_day", "event rate", PER_DAY, 0.001, 1e4),
        _logarithm("log_energy_rate_j_per_day", "energy rate", "J/day", "J/d"),
        _logarithm("log_apparent_volume_rate_m3_per_day", "apparent volume rate", "m3/day", "m3/d"),
    ],
    levels=LEVELS,
    models={
        "logistic": Regressor(
            "Multinomial logistic regression",
            None,
            {"C": Range(0.03, 100.0)},
            classifier=made(
                "sklearn.linear_model.LogisticRegression", lambda s: {"max_iter": 1000}
            ),
        ),
        "isomap-fcm-knn": Regressor(
            "ISOMAP, fuzzy c-means and k-nearest neighbours",
            None,
            {"neighbours": Range(1, 15), "graph": Range(5, 30)},
            classifier=made(
                "fragvision.geomech.clusters.ClusterNeighbours", lambda s: {"seed": s.seed}
            ),
        ),
    },
    default=["blend", "rf", "extra-trees", "knn", "svr", "logistic", "isomap-fcm-knn"],
    compared=["blend", "rf", "extra-trees", "knn", "svr", "logistic", "isomap-fcm-knn"],
    report=_clusters,
    caution="A predicted level is no clearance to enter a heading.",
)
