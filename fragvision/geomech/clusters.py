"""ISOMAP, fuzzy c-means and distance-weighted neighbours, as Kamran et al. (2022) join them."""

import warnings
from typing import Self

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from sklearn.cluster import kmeans_plusplus
from sklearn.manifold import Isomap
from sklearn.metrics import silhouette_score
from sklearn.model_selection import KFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from fragvision.tabular.learner import Encoder
from fragvision.tabular.regressors.table import Form
from fragvision.tabular.tasks import Data

DIMENSIONS, CLUSTERS, STARTS, ROUNDS = 3, 4, 5, 100


def fuzzy_c_means(points: np.ndarray, seed: int) -> np.ndarray:
    """(N, CLUSTERS) memberships, with a fuzziness of 2."""
    tried = []
    for start in range(STARTS):
        centres = kmeans_plusplus(points, CLUSTERS, random_state=STARTS * seed + start)[0]
        for _ in range(ROUNDS):
            squares = cdist(points, centres, "sqeuclidean") + 1e-12
            members = 1 / squares / (1 / squares).sum(axis=1, keepdims=True)
            centres = members.T**2 @ points / (members**2).sum(axis=0)[:, None]
        tried.append(((members**2 * squares).sum(), members))
    return np.asarray(min(tried, key=lambda own: own[0])[1])


class ClusterNeighbours:
    """The neighbours vote for a cluster, and each cluster for the levels that were seen in it."""

    def __init__(self, neighbours: int = 5, graph: int = 10, seed: int = 0) -> None:
        self.neighbours, self.graph, self.seed = neighbours, graph, seed

    def fit(self, x: np.ndarray, y: np.ndarray) -> Self:
        options = {"n_neighbors": min(self.graph, len(x) - 1), "eigen_solver": "dense"}
        self._map = Isomap(n_components=DIMENSIONS, **options)
        self.points = self._map.fit_transform(x)
        self.clusters = np.unique(
            fuzzy_c_means(self.points, self.seed).argmax(axis=1), return_inverse=True
        )[1]
        self.voter = KNeighborsClassifier(min(self.neighbours, len(x)), weights="distance")
        self.voter.fit(self.points, self.clusters)
        self.classes_ = np.unique(y)
        self.seen = np.eye(self.clusters.max() + 1)[self.clusters].T @ (y[:, None] == self.classes_)
        return self

    def predict_proba(self, x: np.ndarray) -> np.ndarray:
        shares = self.seen / self.seen.sum(axis=1, keepdims=True)
        return np.asarray(self.voter.predict_proba(self._map.transform(x)) @ shares)


def cluster_scores(data: Data) -> dict[str, float]:
    """With the map and the clusters made from all the rows, as in that paper."""
    if len(data) < 20:
        return {}
    with warnings.catch_warnings(action="ignore"):  # of a graph in pieces, which it joins
        found = ClusterNeighbours().fit(Encoder(data, Form.SCALED)(data.values), data.y)
    folds = KFold(5, shuffle=True, random_state=0)
    return {
        "silhouette of the four clusters": float(silhouette_score(found.points, found.clusters)),
        "agreement of the neighbours with those clusters": float(
            cross_val_score(found.voter, found.points, found.clusters, cv=folds).mean()
        ),
        "agreement of those clusters with the observed levels": float(
            found.seen[linear_sum_assignment(found.seen, maximize=True)].sum() / len(data)
        ),
    }
