"""Whether someone attends to only some of the components.

The learner's prior lets every component matter somewhat, so it cannot say that one does not matter at all. Here a
plainer model, with a slope and a curvature per component, is compared over the sets of components that might matter.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import comb, expit, softmax

from faceserver.analysis.dataset import Box
from faceserver.preference.kernel import Array
from faceserver.trials.trial import TrialRecord

ALL_MATTER = 0.5  # beforehand; the rest is spread evenly over the smaller numbers of components
SPREADS = (1.2, 2.4, 4.8)  # the SD of the whole utility in logits, from a noisy person to a sharp one
CURVATURE_LEAN = -0.6  # in prior SD: a component that matters more often has a best value than a worst
MAX_SEARCHED = 8  # components, whose subsets are all tried
NEWTON_STEPS, TOLERANCE = 8, 0.01


@dataclass(frozen=True, kw_only=True)
class Relevance:
    """Draws from the posterior."""

    matters: NDArray[np.bool_]  # (draws, dims)
    shares: Array  # (draws, dims) of the utility's variance


def relevance(trials: Sequence[TrialRecord], box: Box, draws: int) -> Relevance:
    contrasts, weights = _contrasts(trials, box)
    subsets = _subsets(contrasts, weights, box.dims)
    sizes = subsets.sum(axis=1)
    prior = np.where(sizes == box.dims, ALL_MATTER, (1 - ALL_MATTER) / max(box.dims - 1, 1) / comb(box.dims, sizes))

    # One model for each subset and spread. A weight is its scale times a variable with SD 1.
    masks = np.repeat(subsets / np.sqrt(2 * sizes[:, None]), 2, axis=1)
    scales = np.concatenate([spread * masks for spread in SPREADS])
    modes, precisions, evidence = _fit(contrasts, weights, scales)
    chances = softmax(evidence + np.log(np.tile(prior, len(SPREADS))))

    rng = np.random.default_rng(0)
    picked = rng.choice(len(scales), draws, p=chances)
    roots = np.linalg.cholesky(np.linalg.inv(precisions[picked]))
    variables = modes[picked] + (roots @ rng.standard_normal((draws, 2 * box.dims, 1)))[:, :, 0]
    variances = np.square(variables * scales[picked]).reshape(draws, box.dims, 2).sum(axis=2)
    return Relevance(matters=variances > 0, shares=variances / variances.sum(axis=1, keepdims=True))


def _contrasts(trials: Sequence[TrialRecord], box: Box) -> tuple[Array, Array]:
    """(n, 2 dims) a preferred face's terms minus another's, and (n,) weights, since one face is in several of them."""
    comparisons: list[tuple[Array, Sequence[float], float]] = []
    alone: list[tuple[Array, float]] = []
    for trial in trials:
        if trial.kind != "main" or trial.response is None:
            continue
        scores = trial.format.scores(trial.response)
        if len(scores) == 1:
            alone.append((trial.points[0], scores[0]))
        else:
            comparisons.append((trial.points, scores, np.sqrt(2 / len(scores))))
    for (first, first_score), (second, second_score) in itertools.pairwise(alone):
        comparisons.append((np.stack([first, second]), (first_score, second_score), np.sqrt(0.5)))

    rows, weights = [], []
    for points, ranks, weight in comparisons:
        terms = _terms(points, box)
        for higher, lower in np.argwhere(np.subtract.outer(ranks, ranks) > 0):
            rows.append(terms[higher] - terms[lower])
            weights.append(weight)
    return np.reshape(rows, (-1, 2 * box.dims)), np.array(weights)


def _terms(points: Array, box: Box) -> Array:
    """Each component's linear and square term, uncorrelated and with SD 1 over the box."""
    x = 2 * (points - box.lows) / np.subtract(box.highs, box.lows) - 1
    linear, square = np.sqrt(3) * x, np.sqrt(5) * (1.5 * x * x - 0.5)
    return np.stack([linear, square], axis=2).reshape(len(points), -1)


def _subsets(contrasts: Array, weights: Array, dims: int) -> NDArray[np.bool_]:
    """(subsets, dims) every set of the components with the clearest effects, and the set of all."""
    modes, precisions, _ = _fit(contrasts, weights, np.full((1, 2 * dims), SPREADS[1] / np.sqrt(2 * dims)))
    clarity = (np.square(modes[0]) * precisions[0].diagonal()).reshape(dims, 2).sum(axis=1)
    searched = np.argsort(-clarity)[:MAX_SEARCHED]
    subsets = np.zeros((2 ** len(searched), dims), bool)
    subsets[:, searched] = list(itertools.product([False, True], repeat=len(searched)))
    subsets[0] = True  # in place of the empty set
    return np.unique(subsets, axis=0)


def _fit(contrasts: Array, weights: Array, scales: Array) -> tuple[Array, Array, Array]:
    """Logistic regressions by Laplace's method, one per row of `scales`: modes, precisions and log evidence."""
    terms = scales.shape[1]
    lean = np.tile([0, CURVATURE_LEAN], terms // 2)
    products = (contrasts[:, :, None] * contrasts[:, None, :]).reshape(len(contrasts), terms * terms)
    modes = np.zeros(scales.shape)
    for _ in range(NEWTON_STEPS):
        chosen = expit((modes * scales) @ contrasts.T)  # (models, n)
        gradients = (weights * (1 - chosen)) @ contrasts * scales - (modes - lean)
        curvatures = ((weights * chosen * (1 - chosen)) @ products).reshape(-1, terms, terms)
        precisions = np.eye(terms) + curvatures * scales[:, :, None] * scales[:, None, :]
        steps = np.linalg.solve(precisions, gradients[:, :, None])[:, :, 0]
        modes += steps
        if np.abs(steps).max() < TOLERANCE:
            break
    log_likelihood = -np.logaddexp(0, -(modes * scales) @ contrasts.T) @ weights
    evidence = log_likelihood - 0.5 * np.square(modes - lean).sum(axis=1) - 0.5 * np.linalg.slogdet(precisions)[1]
    return modes, precisions, evidence
