"""What an earlier study's people say of a new person, as far as that person turns out to be like them."""

from typing import NamedTuple, Protocol

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from numpy.typing import ArrayLike
from scipy.special import logsumexp, softmax

from faceserver.preference.kernel import Array, Kernel
from faceserver.preference.observations import Observations

PRIOR_LOG_ODDS = 5.0  # that a person belongs to the population
# Points are chosen with more doubt. Those that suit only a member would waste a stranger's trials, and not expose them.
CHOOSING_LOG_ODDS = 0.0
OWN_SHARE = 0.1  # even a member has this much of the usual prior's SD, for what the population's trend leaves out
MAX_SCALE_SD = 0.2  # a scale is never negative, so only a modest spread of it passes for Gaussian
SCALES = 3  # nodes of the quadrature over a member's scale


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


class Likeness(NamedTuple):
    log_bayes_factor: float  # for being one of the population, against being a stranger
    scale: float = 1.0  # of the person's utility, if they are a member


def likeness(population: PopulationPrior, own: Kernel, data: Observations) -> Likeness:
    """`own` has been fitted to the person, so a member's scale is too. Or strong opinions would make a stranger."""
    if not data.count:
        return Likeness(log_bayes_factor=0.0)

    def evidence(kernel: Kernel) -> float:
        return data.converged(kernel).log_marginal_likelihood(data.habits)

    scores, weights = hermegauss(SCALES)
    log_scales = population.consistency_sd * scores
    as_member = np.log(weights / weights.sum())
    as_member += [evidence(blend(population, own, membership=1.0, scale=scale)) for scale in np.exp(log_scales)]
    return Likeness(
        log_bayes_factor=float(logsumexp(as_member)) - evidence(own),
        scale=float(np.exp(softmax(as_member) @ log_scales)),
    )


def blend(population: PopulationPrior, own: Kernel, *, membership: float, scale: float) -> Kernel:
    """The kernel with the mean and covariance of the mixture of a member's prior and a stranger's."""
    mean = scale * population.trend_mean
    gap = mean - own.trend_mean
    of_member = scale**2 * population.trend_covariance
    of_member += min(population.consistency_sd, MAX_SCALE_SD) ** 2 * np.outer(mean, mean)
    variances, axes = np.linalg.eigh(membership * (of_member + (1 - membership) * np.outer(gap, gap)))
    kept_variance = 1 - membership + membership * OWN_SHARE**2
    return Kernel(
        lengthscales=own.lengthscales,
        amplitude=own.amplitude * np.sqrt(kept_variance),
        trend_mean=own.trend_mean + membership * gap,
        trend_variance=own.trend_variance * kept_variance,
        # The symmetric root, unlike the axes, does not flip with the last bit.
        trend_factor=axes * np.sqrt(variances.clip(0)) @ axes.T,
        charm_variance=membership * scale**2 * population.charm_variance,
    )
