"""The terms in which people's utilities are compared: polynomials that are orthonormal over the box.

The variance of a utility over the box is then the squared length of its weights, and the correlation of two utilities
is the cosine between their weights.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, permutations

import numpy as np
from numpy.typing import NDArray

from faceserver.preference.box import EDGE
from faceserver.preference.kernel import Array, axis_pairs

LINEAR, SQUARE, CUBIC, CROSS, STIMULUS = range(5)
MAX_STIMULI = 128  # that get a term each
MAX_DIMS_WITH_CROSS_TERMS = 12  # beyond it there are more of them than a session can tell apart
MAX_DIMS_WITH_DETAILS = 10  # where there are 210
# The variance that each kind of term has over the box, before it is scaled to 1.
RAW_VARIANCES = np.array([EDGE**2 / 3, 4 * EDGE**4 / 45, 4 * EDGE**6 / 175, EDGE**4 / 9])

_STEPS = np.linspace(-EDGE, EDGE, 81)
_SWEEPS = 3


def _along_axis(x: Array) -> Array:
    """(...) -> (3, ...) Legendre's first three polynomials, with variance 1."""
    raw = np.stack([x, x * x - EDGE**2 / 3, x * (x * x - 0.6 * EDGE**2)], axis=-1)
    return np.moveaxis(raw / np.sqrt(RAW_VARIANCES[:CROSS]), -1, 0)


@dataclass(frozen=True, eq=False)
class Basis:
    """Linear, square, cubic and cross terms, in the order of `kernel.features`, and then one for each of `stimuli`.

    Where everyone judges the same few stimuli, each has a charm of its own that no smooth function explains. Without
    a term for that, the polynomial bends to fit it.
    """

    dims: int
    common_stimuli: Array | None = None  # (s, d) all that were shown, if people had them in common

    @cached_property
    def stimuli(self) -> Array:
        if self.common_stimuli is None or len(self.common_stimuli) > MAX_STIMULI:
            return np.empty((0, self.dims))
        return self.common_stimuli

    @cached_property
    def metric(self) -> Array:
        """(q, q) a utility's variance is weights · metric · weights: over the box, or else over the common stimuli.

        Terms may cancel at those stimuli and be large in between, where no answer says anything of them.
        """
        identity = np.eye(len(self.kinds))
        if self.common_stimuli is None:
            return identity
        return np.asarray(np.cov(self.terms(self.common_stimuli).T, bias=True) + 1e-6 * identity)

    def spreads(self, weights: Array) -> Array:
        """(..., q) -> (..., 1) each utility's SD."""
        return np.asarray(np.sqrt((weights @ self.metric * weights).sum(-1, keepdims=True)))

    @property
    def polynomials(self) -> int:
        return 3 * self.dims + len(self.pairs[0])

    @cached_property
    def pairs(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        if self.dims > MAX_DIMS_WITH_CROSS_TERMS:
            return axis_pairs(1)
        return axis_pairs(self.dims)

    @cached_property
    def kinds(self) -> NDArray[np.intp]:
        """(q,) the kind of each term."""
        counts = [self.dims, self.dims, self.dims, len(self.pairs[0]), len(self.stimuli)]
        return np.repeat([LINEAR, SQUARE, CUBIC, CROSS, STIMULUS], counts)

    @cached_property
    def axes(self) -> NDArray[np.intp]:
        """(q,) the axis of each term, or `dims` for a term that has no single one."""
        return np.where(self.kinds >= CROSS, self.dims, np.arange(len(self.kinds)) % self.dims)

    def terms(self, x: Array) -> Array:
        """(n, d) -> (n, q)"""
        linear, square, cubic = _along_axis(x)
        first, second = self.pairs
        is_stimulus = (x[:, None] == self.stimuli).all(2)
        stimulus = is_stimulus * np.sqrt(len(self.stimuli))
        return np.concatenate([linear, square, cubic, linear[:, first] * linear[:, second], stimulus], axis=1)

    def terms_and_details(self, x: Array) -> Array:
        """(n, d) -> (n, q + r), with the terms of degree three that mix components. Common stimuli need none."""
        has_details = self.common_stimuli is None and self.dims <= MAX_DIMS_WITH_DETAILS
        axes = range(self.dims if has_details else 0)
        linear, square, _ = _along_axis(x.T)
        details = [square[i] * linear[j] for i, j in permutations(axes, 2)]
        details += [linear[i] * linear[j] * linear[k] for i, j, k in combinations(axes, 3)]
        return np.column_stack([self.terms(x), *details])

    def ideals(self, weights: Array) -> Array:
        """(n, q) -> (n, d) where each utility is highest, found one axis at a time."""
        d = self.dims
        first, second = self.pairs
        cross = np.zeros((len(weights), d, d))
        cross[:, first, second] = cross[:, second, first] = weights[:, 3 * d : self.polynomials]
        steps = _along_axis(_STEPS)
        linear = np.zeros((len(weights), d))
        for _ in range(_SWEEPS):
            for axis in range(d):
                own = weights[:, axis : 3 * d : d].copy()
                own[:, LINEAR] += np.einsum("nd,nd->n", cross[:, axis], linear)
                linear[:, axis] = steps[LINEAR, (own @ steps).argmax(1)]
        return np.asarray(linear * np.sqrt(RAW_VARIANCES[LINEAR]))
