"""The details of the common taste: the terms of degree three that mix components.

Nobody's own answers can tell their weights, but everyone's together can. Left out, a detail that all share would bend
each person's other terms in another way, according to the faces that they saw, and pass for individual taste.
"""

import numpy as np

from faceserver.preference.kernel import Array
from faceserver.preference.population.draws import gaussian
from faceserver.preference.population.looks import Looks

SIZE_SD = 0.3  # the prior on the SD that all details together give the common taste


class Details:
    """A person's weights on them are `weights` times that person's strength."""

    def __init__(self, looks: Looks) -> None:
        self._cross, self._precisions = looks.cross_precisions, looks.detail_precisions
        self.weights: Array = np.zeros(self._cross.shape[2])
        self._size_sd = self._size = SIZE_SD / np.sqrt(max(len(self.weights), 1))

    def draw(self, shifts: Array, others: Array, strengths: Array, rng: np.random.Generator) -> Array:
        """Takes (n, q + r) shifts and the (n, q) other weights. Returns the (n, q) shifts that are left for those."""
        count = len(self.weights)
        if not count:
            return shifts
        shift = strengths @ (shifts[:, -count:] - (others[:, None] @ self._cross)[:, 0])
        precision = np.tensordot(strengths**2, self._precisions, 1)
        # In units of their size, which is then the coefficient of a linear model, and can leave 0 again.
        standard = gaussian(np.eye(count) + self._size**2 * precision, self._size * shift, rng.standard_normal(count))
        curvature = standard @ precision @ standard + 1 / self._size_sd**2
        self._size = rng.normal(standard @ shift / curvature, curvature**-0.5)
        self.weights = self._size * standard
        return np.asarray(shifts[:, :-count] - strengths[:, None] * (self._cross @ self.weights))
