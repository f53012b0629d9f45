"""How strongly each person's taste acts on their answers: overall (consistency) and per component (relevance).

Consistency is the SD of a person's utility, in units of their noise. Its prior is centred on a typical
value and not on the sample's own. Adaptive pairs are close calls, which "nobody has any taste" explains nearly as well
as the truth does, so a model that is free to choose slides towards that and takes people's differences for noise.
Only where everyone saw the same stimuli, which no answer can have chosen, is the centre left free.
"""

import numpy as np
from numpy.typing import NDArray

from faceserver.preference.kernel import Array
from faceserver.preference.population.basis import Basis
from faceserver.preference.population.draws import from_grid, standard_deviation

TYPICAL_CONSISTENCY = 1.35
# Both are log-normal over people. For each SD: the prior's guess, and how many values' worth of belief it carries.
CONSISTENCY_SD, CONSISTENCY_BELIEF = 0.55, 10
RELEVANCE_SD, RELEVANCE_BELIEF = 0.4, 2
_LOG_CONSISTENCIES = np.linspace(-4, 2.5, 131)  # beside the typical one
_STANDARD_SCORES = np.linspace(-3.5, 3.5, 29)
_LOG_STRETCHES = np.linspace(-0.3, 0.3, 13)


class Gains:
    """With g the gains of one person's axes, their log likelihood is pull · g − g · cost · g / 2."""

    def __init__(self, people: int, basis: Basis, seen: NDArray[np.bool_]) -> None:
        """Terms that are not `seen` in any answer, such as the square of a yes-or-no feature, get no gain."""
        # (d + 1, q) which terms each relevance scales. The last row has all the others, and its relevance stays 1.
        self._terms_of_axis = np.equal.outer(np.arange(basis.dims + 1), basis.axes) * seen.astype(float)
        self._relevances = np.ones((people, basis.dims + 1))
        self._scales = np.ones((people, 1))
        self._free_centre, self._typical = basis.common_stimuli is not None, TYPICAL_CONSISTENCY
        self._metric = basis.metric
        self.consistency_sd, self.relevance_sd = CONSISTENCY_SD, RELEVANCE_SD

    def of_terms(self) -> Array:
        """(n, q) what each person's taste is multiplied by."""
        return np.asarray(self._scales * self._relevances @ self._terms_of_axis)

    def overall(self) -> Array:
        """(n,) the gain of the terms that have no single axis."""
        return self._scales[:, 0]

    def prior_as_looks(self, weights: Array) -> tuple[Array, Array]:
        """The prior on each person's consistency as one more look, linear near `weights`: (n, q) terms, (n, 1) value.

        This approximation keeps every draw of tastes Gaussian.
        """
        directions = weights @ self._metric
        variances = (directions * weights).sum(1, keepdims=True)
        values = 1 - self._log_consistency(variances)
        return directions / variances / self.consistency_sd, values / self.consistency_sd

    def draw(self, tastes: Array, shifts: Array, precisions: Array, rng: np.random.Generator) -> None:
        parts = tastes[:, None, :] * self._terms_of_axis  # (n, d + 1, q)
        pulls = (parts @ shifts[:, :, None])[:, :, 0]
        costs = parts @ precisions @ parts.mT
        covariances = parts @ self._metric @ parts.mT
        self._draw_scales(pulls, costs, covariances, rng)
        squares = self._scales[:, :, None] ** 2
        scaled = pulls * self._scales, costs * squares, covariances * squares
        self._draw_relevances(*scaled, rng)
        self._stretch_relevances(*scaled, rng)

    def _log_consistency(self, variances: Array) -> Array:
        return np.asarray(0.5 * np.log(variances / self._typical**2))

    def _log_prior(self, variances: Array) -> Array:
        return np.asarray(-0.5 * (self._log_consistency(variances) / self.consistency_sd) ** 2)

    def _draw_scales(self, pulls: Array, costs: Array, covariances: Array, rng: np.random.Generator) -> None:
        typical_scales = self._typical / np.sqrt(_quadratic(self._relevances[:, None], covariances))
        gains, factors = typical_scales * self._relevances, np.exp(_LOG_CONSISTENCIES)
        log_density = np.outer((pulls * gains).sum(1), factors)
        log_density -= 0.5 * np.outer(np.einsum("ni,nij,nj->n", gains, costs, gains), factors**2)
        log_density -= 0.5 * (_LOG_CONSISTENCIES / self.consistency_sd) ** 2
        log_consistencies = from_grid(_LOG_CONSISTENCIES, log_density, rng)
        self._scales = typical_scales * np.exp(log_consistencies)[:, None]
        self.consistency_sd = standard_deviation(log_consistencies, CONSISTENCY_SD, CONSISTENCY_BELIEF, rng)
        if self._free_centre:
            # The typical value counts as one more person, which keeps the centre finite.
            values = np.append(log_consistencies, np.log(TYPICAL_CONSISTENCY / self._typical))
            self._typical *= np.exp(rng.normal(values.mean(), self.consistency_sd / np.sqrt(len(values))))

    def _draw_relevances(self, pulls: Array, costs: Array, covariances: Array, rng: np.random.Generator) -> None:
        relevances, tried = self._relevances, np.exp(self.relevance_sd * _STANDARD_SCORES)
        for axis in range(relevances.shape[1] - 1):
            relevances[:, axis] = 0  # so that the sums below are over the other axes
            pull = pulls[:, axis] - (costs[:, axis] * relevances).sum(1)
            with_others = (covariances[:, axis] * relevances).sum(1, keepdims=True)
            variances = _quadratic(relevances[:, None], covariances)
            variances = variances + (2 * with_others + covariances[:, axis, axis, None] * tried) * tried
            log_density = (pull[:, None] - 0.5 * costs[:, axis, axis, None] * tried) * tried
            log_density += self._log_prior(variances)
            scores = from_grid(_STANDARD_SCORES, log_density - 0.5 * _STANDARD_SCORES**2, rng)
            relevances[:, axis] = np.exp(self.relevance_sd * scores)
        self.relevance_sd = standard_deviation(np.log(relevances[:, :-1]), RELEVANCE_SD, RELEVANCE_BELIEF, rng)

    def _stretch_relevances(self, pulls: Array, costs: Array, covariances: Array, rng: np.random.Generator) -> None:
        """Moves their SD and all of them together, which gets further where the answers say little about each."""
        # The present value may lie anywhere in the window, or the move would not be reversible.
        log_stretches = _LOG_STRETCHES - _LOG_STRETCHES[rng.integers(len(_LOG_STRETCHES))]
        stretches = np.exp(log_stretches)
        tried = np.exp(np.log(self._relevances)[:, None, :] * stretches[:, None])  # (n, stretches, d + 1)
        log_density = ((pulls[:, None, :] - 0.5 * tried @ costs) * tried).sum((0, 2))
        log_density += self._log_prior(_quadratic(tried, covariances)).sum(0)
        log_density -= RELEVANCE_BELIEF * (log_stretches + 0.5 * (RELEVANCE_SD / (self.relevance_sd * stretches)) ** 2)
        chosen = (log_density + rng.gumbel(size=len(stretches))).argmax()
        self.relevance_sd *= stretches[chosen]
        self._relevances = tried[:, chosen]


def _quadratic(gains: Array, forms: Array) -> Array:
    """(n, k, d + 1), (n, d + 1, d + 1) -> (n, k)"""
    return np.asarray((gains @ forms * gains).sum(2))
