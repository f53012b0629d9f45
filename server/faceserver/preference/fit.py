"""A named model, fitted to one person's answers."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property

import numpy as np
from scipy.special import expit

from faceserver.preference import borrowing, intervals, laplace
from faceserver.preference.history import History
from faceserver.preference.hyperparameters import MAX_SURPRISE, most_probable
from faceserver.preference.kernel import Array, Kernel
from faceserver.preference.observations import Observations
from faceserver.preference.pair_propagation import propagate_pairs
from faceserver.preference.posterior import Posterior
from faceserver.preference.priors import PRIORS
from faceserver.preference.sites import NO_SITES, Sites
from faceserver.preference.specification import ModelSpec
from faceserver.preference.surfaces import Surfaces

CHAIN_LENGTH, DRAWS = 32, 640


class Fit:
    def __init__(self, model: ModelSpec, history: History, population: borrowing.PopulationPrior | None) -> None:
        self._model, self._population = model, population
        self._plain_pairs = history.plain_pairs
        self._prior = PRIORS[model.prior](history.dims)
        self._found = most_probable(self._prior, history)
        self.data = Observations(history, self._found.habits)

    def membership(self, prior_log_odds: float = borrowing.PRIOR_LOG_ODDS) -> float:
        return float(expit(prior_log_odds + self._likeness.log_bayes_factor))

    @cached_property
    def posterior(self) -> Posterior:
        return self._posterior(self._found.u, self.membership())

    def posterior_to_choose_by(self) -> Posterior:
        if self._population is not None:
            return self._posterior(self._found.u, self.membership(borrowing.CHOOSING_LOG_ODDS)).in_single_precision()
        if self._plain_pairs:
            return self.posterior  # with the arithmetic of stored studies
        return self.posterior.in_single_precision()

    @cached_property
    def plausible(self) -> tuple[list[Surfaces], Array]:
        """Utility functions drawn with the kernel's scales drawn too, and the maximum of each."""
        rng = np.random.default_rng(0)
        rule = intervals.WIDE if self._model.wide_intervals else intervals.NARROW
        chain = list(_slice_sample(self._log_likelihood(), self._found.u, CHAIN_LENGTH, rng))
        thinning = CHAIN_LENGTH // rule.kernels
        draws, tops = [], []
        for u in chain[thinning - 1 :: thinning]:
            posterior = self._posterior(u, self.membership()).in_single_precision()
            draws.append(posterior.draw(DRAWS // rule.kernels, rng, widen=rule.widen))
            tops.append(rule.search.peaks(draws[-1], self.data.leads, rng))
        return draws, np.concatenate(tops)

    def interval(self, best: Array, level: float) -> tuple[Array, Array]:
        _, tops = self.plausible
        if self._model.wide_intervals:
            return intervals.central(tops, best, level)
        return intervals.shortest(tops, best, intervals.share_to_hold(self.posterior, level))

    @cached_property
    def _likeness(self) -> borrowing.Likeness:
        if self._population is None:
            return borrowing.Likeness(log_bayes_factor=-np.inf)
        return borrowing.likeness(self._population, self._prior.kernel(self._found.u), self.data)

    def _posterior(self, u: Array, membership: float) -> Posterior:
        kernel = self._prior.kernel(u)
        if self._population is not None:
            kernel = borrowing.blend(self._population, kernel, membership=membership, scale=self._likeness.scale)
        return Posterior(kernel, self.data, self._sites(kernel))

    def _sites(self, kernel: Kernel) -> Sites:
        if not self.data.count:
            return NO_SITES
        if self._model.inference == "laplace":
            return laplace.laplace(*self.data.prior(kernel))
        if self._plain_pairs:
            return propagate_pairs(*self.data.prior(kernel))
        return self.data.converged(kernel).sites()

    def _log_likelihood(self) -> Callable[[Array], float]:
        """The marginal likelihood of the kernel's scales, up to a constant, on the answers of the last refit."""
        data = Observations(self._found.basis, self._found.habits)
        if not data.count:
            return lambda u: 0.0

        rounded = data.in_single_precision()

        def prior(u: Array) -> tuple[Array, Array]:
            mean, covariance = rounded.prior(self._prior.kernel(u).in_single_precision())
            return mean.astype(float), np.add(covariance, covariance.T, dtype=float) / 2  # rounding spoils the symmetry

        if self._model.wide_intervals:
            return lambda u: laplace.find_mode(*prior(u), start=np.zeros(data.count)).log_marginal_likelihood

        sites = data.converged(self._prior.kernel(self._found.u))
        sites.limit_pulls()
        return lambda u: sites.log_density_under(prior(u)[1])


def _slice_sample(
    log_likelihood: Callable[[Array], float], u: Array, count: int, rng: np.random.Generator
) -> Iterator[Array]:
    """A chain under a standard normal prior, by elliptical slice sampling (Murray et al. 2010)."""

    def height(u: Array) -> float:
        if u @ u < MAX_SURPRISE**2 + len(u):
            with suppress(np.linalg.LinAlgError):
                return log_likelihood(u)
        return -np.inf

    value = height(u)
    for _ in range(count):
        other, floor = rng.standard_normal(len(u)), value - rng.exponential()
        angle = rng.uniform(0, 2 * np.pi)
        low, high = angle - 2 * np.pi, angle
        while True:
            proposal = u * np.cos(angle) + other * np.sin(angle)
            value = height(proposal)
            if value >= floor:
                break
            if angle < 0:
                low = angle
            else:
                high = angle
            angle = rng.uniform(low, high)
        u = proposal
        yield u
