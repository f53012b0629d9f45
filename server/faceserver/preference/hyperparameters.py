"""The kernel and the habits that best explain a person's answers."""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from faceserver.preference import laplace
from faceserver.preference.history import History
from faceserver.preference.kernel import Array, Kernel, single
from faceserver.preference.likelihoods.base import HABITS, TIME_HABITS
from faceserver.preference.observations import Observations
from faceserver.preference.priors import KernelPrior

# Refits happen at these numbers of answers and start from the prior, so their result depends on the answers alone.
REFIT_PAIRS_AT = (*range(10, 101, 10), 125, 150, 200, 300, 500)
REFIT_OTHERS_AT = (10, 15, 20, 30, 40, 50, 70, 100, 140, 200, 300, 500)
REFIT_TIMES_AT = (6, 10, 15, 20, 30, 50, 80, 140, 300)
MAX_REFIT_POINTS = 600  # beyond this, more answers say little more of the kernel, and take long
MAX_SURPRISE = 9.0  # in SD of the prior; kernels beyond it are too extreme to compute with
RPROP_STEPS, RPROP_STRIDE, RPROP_REACH = 10, 0.35, 3.5


class Hyperparameters(NamedTuple):
    u: Array  # of the kernel's prior
    habits: Array
    basis: History  # the answers that u rests on


def most_probable(prior: KernelPrior, history: History) -> Hyperparameters:
    """Times have no say in the kernel: with real people's, it came out too sure of itself."""
    untimed = history.without_times()
    if untimed.plain_pairs:
        found = _refit(prior, untimed.first(_last_refit(REFIT_PAIRS_AT, len(history))))
    else:
        affordable = int((np.cumsum([entry.size for entry in history.entries]) <= MAX_REFIT_POINTS).sum())
        # Without the latest answer, so that one refit serves every answer that look-ahead prepares for.
        found = _refit(prior, untimed.first(max(_last_refit(REFIT_OTHERS_AT, affordable) - 1, 0)))
    if not history.timed:
        return found
    timing = _refit_times(prior, history.first(_last_refit(REFIT_TIMES_AT, len(history))))
    return found._replace(habits=found.habits + timing)


def _last_refit(schedule: tuple[int, ...], answers: int) -> int:
    return max((count for count in schedule if count <= answers), default=0)


@lru_cache(maxsize=1024)
def _refit(prior: KernelPrior, history: History) -> Hyperparameters:
    u, habits = np.zeros(prior.size), np.zeros(HABITS)
    if not history:
        return Hyperparameters(u, habits, history)
    if history.plain_pairs:
        u = _by_laplace(prior, Observations(history))
    else:
        u, habits = _by_propagation(prior, Observations(history))
    return Hyperparameters(u, habits, history)


@lru_cache(maxsize=1024)
def _refit_times(prior: KernelPrior, history: History) -> Array:
    """The habits that concern times, and zeros for the others."""
    if not history.timed:
        return np.zeros(HABITS)
    u, other_habits, _ = most_probable(prior, history.without_times())
    sites = Observations(history, other_habits).started(prior.kernel(u))
    about_times = np.isin(np.arange(HABITS), TIME_HABITS)

    def gradient(timing: Array) -> Array:
        sites.sweep(other_habits + timing)
        return np.where(about_times, sites.gradient_by_habits(other_habits + timing), 0.0)

    return _rprop(gradient, size=HABITS)


def _by_laplace(prior: KernelPrior, data: Observations) -> Array:
    weights = np.zeros(data.count)

    def loss(u: Array) -> tuple[float, Array]:
        nonlocal weights
        if u @ u < MAX_SURPRISE**2:
            with suppress(np.linalg.LinAlgError):
                value, gradient, weights = marginal_likelihood(prior.kernel(u), data, weights)
                return float(0.5 * u @ u) - value, u - gradient @ prior.loadings
        return float(0.5 * u @ u) + 2 * data.count, u  # a line search overshot; worse than guessing sends it back

    found = minimize(loss, np.zeros(prior.size), jac=True, method="L-BFGS-B", options={"maxiter": 25, "gtol": 0.1})
    return found.x


def marginal_likelihood(kernel: Kernel, data: Observations, start: Array) -> tuple[float, Array, Array]:
    """Laplace's log marginal likelihood of pairs, its gradient by the kernel's log scales, and the mode's weights."""
    rbf = kernel.rbf(data.points, data.points)
    mean, covariance = data.prior(kernel, rbf)
    mode = laplace.find_mode(mean, covariance, start)
    gradient = gradient_by_scales(kernel, data, rbf, laplace.gradient_by_covariance(mode, covariance))
    return mode.log_marginal_likelihood, gradient, mode.weights


def _by_propagation(prior: KernelPrior, data: Observations) -> tuple[Array, Array]:
    sites = data.started(prior.kernel(np.zeros(prior.size)))
    data = data.in_single_precision()  # a rough gradient will do

    def gradient(position: Array) -> Array:
        u, habits = np.split(position, [prior.size])
        kernel = prior.kernel(u).in_single_precision()
        rbf = kernel.rbf(data.points, data.points)
        sites.mean, sites.covariance = data.prior(kernel, rbf)
        sites.sweep(habits)
        by_scales = gradient_by_scales(kernel, data, rbf, single(sites.gradient_by_covariance()))
        return np.concatenate([by_scales @ prior.loadings, sites.gradient_by_habits(habits)])

    u, habits = np.split(_rprop(gradient, size=prior.size + HABITS), [prior.size])
    return u, habits


def _rprop(likelihood_gradient: Callable[[Array], Array], *, size: int) -> Array:
    """The mode under a standard normal prior. A rough gradient will do, so the sites need only one sweep per step."""
    position, previous, stride = np.zeros(size), np.zeros(size), np.full(size, RPROP_STRIDE)
    for _ in range(RPROP_STEPS):
        gradient = likelihood_gradient(position) - position
        stride *= np.where(gradient * previous < 0, 0.5, 1.2)
        # The prior's curvature is 1, so the top is hardly ever farther away than the slope is steep.
        position = (position + gradient.clip(-stride, stride)).clip(-RPROP_REACH, RPROP_REACH)
        previous = gradient
    return position


def gradient_by_scales(kernel: Kernel, data: Observations, rbf: Array, by_covariance: Array) -> Array:
    """From a gradient by the contrasts' covariance to one by log(lengthscales, amplitude, trend SDs)."""
    by_rbf = np.multiply(data.at_points(data.at_points(by_covariance).T), rbf, order="C")
    x, totals = data.points / kernel.lengthscales, by_rbf.sum(1)
    by_lengthscale = 2 * (totals @ (x * x) - (x * (by_rbf @ x)).sum(0))
    by_trend = 2 * kernel.trend_variance * (data.trend * (by_covariance @ data.trend)).sum(0)
    return np.concatenate([by_lengthscale, [2 * totals.sum()], by_trend])
