"""Finding the highest points of surfaces inside the box."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize

from faceserver.preference.kernel import EDGE, Array
from faceserver.preference.posterior import Posterior

Objective = Callable[[Array], tuple[Array, Array]]
MISFIT = 1.1  # widens the draws behind intervals, since nobody's taste quite comes from the prior


def uniform(rng: np.random.Generator, count: int, dims: int) -> Array:
    return rng.uniform(-EDGE, EDGE, (count, dims))


def climb(objective: Objective, x: Array, steps: int) -> tuple[Array, Array]:
    """Takes every row of `x` uphill at once, by Rprop: each coordinate's stride grows until its slope turns."""
    stride, previous = np.full(x.shape, 0.4), np.zeros(x.shape)
    for _ in range(steps):
        direction = np.sign(objective(x)[1])
        stride *= np.where(direction * previous < 0, 0.5, np.where(np.abs(x) < EDGE, 1.1, 1.0))
        x, previous = (x + stride * direction).clip(-EDGE, EDGE), direction
    return x, objective(x)[0]


def highest(objective: Objective, pool: Array, heights: Array) -> Array:
    """The global maximum: climbs from the best of `pool`, and polishes the winner."""
    peaks, values = climb(objective, pool[np.argsort(-heights, kind="stable")[:24]], 25)

    def loss(x: Array) -> tuple[float, Array]:
        value, gradient = objective(x[None])
        return -value[0], -gradient[0]

    bounds = [(-EDGE, EDGE)] * pool.shape[1]
    return minimize(loss, peaks[values.argmax()], jac=True, method="L-BFGS-B", bounds=bounds).x


def extreme(surface: Objective, dims: int, sign: int = 1) -> Array:
    """Where one surface is highest, or with sign -1 lowest. The same surface always gives the same point."""

    def signed(x: Array) -> tuple[Array, Array]:
        values, gradients = surface(x)
        return sign * values, sign * gradients

    spread = uniform(np.random.default_rng(0), 512, dims)
    pool = np.concatenate([np.zeros((1, dims)), spread, EDGE * np.sign(spread[:128])])
    return highest(signed, pool, signed(pool)[0])


def plausible_peaks(posterior: Posterior, count: int, rng: np.random.Generator, *, thorough: bool = False) -> Array:
    """The maxima of `count` draws from the posterior: (count, d).

    A quick search, which misses some distant peaks, chooses pairs just as well. Intervals need them all.
    """
    draws = posterior.draw(count, rng, MISFIT if thorough else 1.0)
    spread = uniform(rng, 1024 if thorough else 128, posterior.dims)
    winners = posterior.data.points[: posterior.data.count][-64:]
    pool = np.concatenate([winners, spread, *([(2 * spread).clip(-EDGE, EDGE)] if thorough else [])])
    return climb(draws, pool[draws.table(pool).argmax(1)], 20 if thorough else 8)[0]
