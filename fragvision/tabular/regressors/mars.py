"""Multivariate adaptive regression splines: grow pairs of hinges, and prune by cross-validation."""

from typing import Self

import numpy as np

KNOTS = 15  # tried on each input
NOVEL = 0.05  # of a hinge: with less that is new, its weight would be huge and cancel others
LEAST_ROWS = 3  # on which a hinge must be active

Term = tuple[tuple[int, float, int], ...]  # a product of hinges: an input, a knot and a side


def _basis(x: np.ndarray, term: Term) -> np.ndarray:
    hinges = [np.maximum(side * (x[:, n] - knot), 0) for n, knot, side in term]
    return np.asarray(np.prod([np.ones(len(x)), *hinges], axis=0))


class Mars:
    def __init__(self, terms: int = 21, degree: int = 2, penalty: float = 3.0) -> None:
        self.most, self.degree, self.penalty = terms, degree, penalty

    def fit(self, x: np.ndarray, y: np.ndarray) -> Self:
        self.terms: list[Term] = [()]
        while len(self.terms) < min(self.most, len(y) // 2) and (pair := self._best_pair(x, y)):
            self.terms += pair
        design, kept, tried = self._design(x), list(range(len(self.terms))), []
        while kept:
            inverse = np.linalg.pinv(design[:, kept].T @ design[:, kept], hermitian=True)
            weights = inverse @ design[:, kept].T @ y
            free = len(y) - len(kept) - self.penalty * (len(kept) - 1) / 2
            misfit = ((y - design[:, kept] @ weights) ** 2).sum()
            tried.append((misfit / free**2 if free > 0 else np.inf, len(kept), [*kept], weights))
            worth = weights**2 / np.maximum(inverse.diagonal(), 1e-300)
            kept.pop(1 + int(worth[1:].argmin()) if len(kept) > 1 else 0)
        *_, kept, self._weights = min(tried, key=lambda own: own[:2])
        self.terms, self._most = [self.terms[n] for n in kept], design[:, kept].max(axis=0)
        return self

    def _design(self, x: np.ndarray) -> np.ndarray:
        return np.column_stack([_basis(x, term) for term in self.terms])

    def _best_pair(self, x: np.ndarray, y: np.ndarray) -> list[Term]:
        """The hinges on either side of the knot that takes most from the squared error."""
        known = np.linalg.qr(self._design(x))[0]
        left, best, pair = y - known @ (known.T @ y), 1e-3 * y.var() * len(y), []
        for parent in (term for term in self.terms if len(term) < self.degree):
            base = _basis(x, parent)
            for n in set(range(x.shape[1])) - {own for own, _, _ in parent}:
                shares = np.linspace(0, 0.9, KNOTS)
                knots = np.unique(np.quantile(x[base > 0, n], shares, method="nearest"))
                sides = np.array([1, -1])[:, None, None] * (x[:, n] - knots[:, None])
                hinges = base * np.maximum(sides, 0)
                hinges *= ((hinges > 0).sum(axis=2) >= LEAST_ROWS)[..., None]
                fresh, sizes = hinges - hinges @ known @ known.T, np.linalg.norm(hinges, axis=2)
                for side in (0, 1):
                    fresh[side] -= side * (fresh[0] * fresh[1]).sum(axis=1)[:, None] * fresh[0]
                    length = np.linalg.norm(fresh[side], axis=1)
                    fresh[side] /= np.where(length > NOVEL * sizes[side], length, np.inf)[:, None]
                gains = ((fresh @ left) ** 2).sum(axis=0)
                if gains.max() > best:
                    best, at = gains.max(), int(gains.argmax())
                    used = [s for s, own in zip((1, -1), fresh[:, at], strict=True) if own.any()]
                    pair = [(*parent, (n, float(knots[at]), side)) for side in used]
        return pair

    def predict(self, x: np.ndarray) -> np.ndarray:
        """A hinge that rests on a few rows can be steep, so each is level beyond its rows."""
        return np.asarray(np.minimum(self._design(x), self._most) @ self._weights)
