"""What an earlier study's people say of a new person, as far as that person turns out to be like them."""

from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from faceserver.preference.kernel import Array, Kernel
from faceserver.preference.observations import Observations

PRIOR_LOG_ODDS = 5.0  # that a person belongs to the population
# Points are chosen with more doubt. Those that suit only a member would waste a stranger's trials, and not expose them.
CHOOSING_LOG_ODDS = 0.0
OWN_SHARE = 0.1  # even a member has this much of the usual prior's SD, for what the population's trend leaves out
MAX_SCALE_SD = 0.2  # a scale is never negative, so only a modest spread of it passes for Gaussian


class PopulationPrior(Protocol):
    """A member's utility is scale × features(x) @ weights. The weights are Gaussian, and the scale log-normal."""

    @property
    def lows(self) -> ArrayLike: ...
    @property
    def highs(self) -> ArrayLike: ...
    @property
    def trend_mean(self) -> Array: ...
    @property
    def trend_covariance(self) -> Array: ...
    @property
    def consistency_sd(self) -> float: ...
    @property
    def charm_variance(self) -> float: ...


def log_bayes_factor(population: PopulationPrior, own: Kernel, data: Observations) -> float:
    """For the person being one of the population, against being a stranger of whom only `own` is known."""
    if not data.count:
        return 0.0
    as_member = data.converged(blend(population, own, membership=1.0)).log_marginal_likelihood(data.habits)
    as_stranger = data.converged(own).log_marginal_likelihood(data.habits)
    return as_member - as_stranger


def blend(population: PopulationPrior, own: Kernel, membership: float) -> Kernel:
    """The kernel with the mean and covariance of the mixture of a member's prior and a stranger's."""
    mean, gap = population.trend_mean, population.trend_mean - own.trend_mean
    of_member = population.trend_covariance + min(population.consistency_sd, MAX_SCALE_SD) ** 2 * np.outer(mean, mean)
    variances, axes = np.linalg.eigh(membership * (of_member + (1 - membership) * np.outer(gap, gap)))
    kept_variance = 1 - membership + membership * OWN_SHARE**2
    return Kernel(
        lengthscales=own.lengthscales,
        amplitude=own.amplitude * np.sqrt(kept_variance),
        trend_mean=own.trend_mean + membership * gap,
        trend_variance=own.trend_variance * kept_variance,
        # The symmetric root, unlike the axes, does not flip with the last bit.
        trend_factor=axes * np.sqrt(variances.clip(0)) @ axes.T,
        charm_variance=membership * population.charm_variance,
    )
