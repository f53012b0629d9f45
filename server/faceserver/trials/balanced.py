"""Validation trials in which no face is more familiar than its rivals.

Most set a new face that the model expects to be liked against new faces that it does not, all equally close to what
was seen before. The others show a panel: the person's ideal, the average face, and a decoy that is as far from the
average as the ideal is. The panel's faces come again, but only against faces that were shown as often.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from faceserver.preference import Learner
from faceserver.preference.box import EDGE
from faceserver.preference.kernel import Array
from faceserver.trials.familiarity import LOOK_ALIKE, closeness, distances, showings
from faceserver.trials.roles import AVERAGE, DECOY, DISLIKED, IDEAL, LIKED, SPARE
from faceserver.trials.trial import TrialRecord

CANDIDATES = 300
LEAST_LIKED = 24  # of the seen faces, near which disliked ones are sought
MAX_RADIUS = 1.65  # in root mean square of the coordinates, as in the main trials
TOLERANCE = 0.06  # a mismatch in closeness that costs as much as one SD of utility
EDGE_WEIGHTS = np.array([0.5, 0.3])[:, None, None]  # for each measure of closeness
CAUTION = 1.5  # in posterior SD, so that faces are picked of which the model is sure
TRIALS_PER_PANEL = 6

# Two faces at a time, the panel needs a spare face, so that the decoy has been seen when it meets the ideal.
_PANEL_IN_PAIRS = ((0, 1), (2, 3), (0, 2), (1, 3))


@dataclass(frozen=True)
class _Contest:
    """Faces that are each other's rivals: one trial, or as many trials as faces where each is rated alone."""

    members: tuple[int, ...]  # of the panel; none for new faces
    size: int
    favours_liked: bool = False  # which way any mismatch that remains should lean


def balanced_trial(
    learner: Learner, *, faces: int, count: int, earlier: Sequence[TrialRecord], seed: int
) -> tuple[Array, tuple[str, ...]]:
    """The points (faces, dims) of the next of `count` trials, and their roles. `seed` holds for the whole block."""
    block = [trial for trial in earlier if trial.kind == "validation"]
    block_start = len(earlier) - len(block)
    contests = _contests(faces, count)
    firsts = np.cumsum([0, *(contest.size // faces for contest in contests)])
    number = int(np.searchsorted(firsts, len(block), side="right")) - 1
    contest, first = contests[number], int(firsts[number])

    rng = np.random.default_rng([seed, number])
    seen = _points_of(earlier[:block_start], learner.dims)
    ideal = _ideal(learner, block, seen, seed)
    if contest.members:
        points, roles = _panel(ideal, max(faces, 4), seen, seed)
        members = list(contest.members)
    else:
        seen = _points_of(earlier[: block_start + first], learner.dims)
        points, roles = _new_faces(learner, ideal, contest, seen, rng)
        members = list(range(contest.size))

    start = (len(block) - first) * faces
    chosen = rng.permutation(members)[start : start + faces]
    return points[chosen], tuple(roles[member] for member in chosen)


def _contests(faces: int, count: int) -> list[_Contest]:
    """The block in order. The panel opens it, before other validation faces can make one member more familiar."""
    panel: Sequence[tuple[int, ...]]
    if faces == 2:
        rounds = max(1, count // (2 * TRIALS_PER_PANEL))
        panel = (_PANEL_IN_PAIRS * rounds)[:-1]  # the last would only even out the showings for a further round
    else:
        rounds = max(1, count // TRIALS_PER_PANEL)
        panel = [tuple(range(max(faces, 3)))] * rounds
    contests = [_Contest(members=members, size=len(members)) for members in panel]
    size = max(faces, 2)
    for number in range(1, count + 1):
        contests.append(_Contest(members=(), size=size, favours_liked=number % size == 0))
    return contests


def _new_faces(
    learner: Learner, ideal: Array, contest: _Contest, seen: Array, rng: np.random.Generator
) -> tuple[Array, list[str]]:
    """The liked face and its rivals that are furthest apart in utility, among those that are equally familiar."""
    pool = _unseen(_candidates(learner, ideal, seen, rng), seen)
    low, high = _utility_range(learner, pool)
    familiarity = closeness(pool, seen).T
    lead = familiarity[:, :, None] - familiarity[:, None, :]  # (measure, liked, rival)
    if not contest.favours_liked:
        lead = -lead
    # A lead for the wrong side costs more, so that over the block a liked face has the edge as often as any.
    mismatch = np.where(lead >= 0, EDGE_WEIGHTS * lead, TOLERANCE - lead).max(axis=0)
    cost = high[None, :] + np.square(mismatch / TOLERANCE)
    np.fill_diagonal(cost, np.inf)

    rivals = np.argpartition(cost, contest.size - 1, axis=1)[:, : contest.size - 1]
    gap = low - np.take_along_axis(cost, rivals, axis=1).mean(axis=1)
    liked = int(gap.argmax())
    roles = [LIKED] + [DISLIKED for _ in rivals[liked]]
    return pool[[liked, *rivals[liked]]], roles


def far_apart(learner: Learner, count: int, earlier: Sequence[TrialRecord], rng: np.random.Generator) -> Array:
    """The most surely liked of some new faces, then the `count` most surely disliked, however familiar they are."""
    seen = _points_of(earlier, learner.dims)
    pool = _unseen(_candidates(learner, learner.best(), seen, rng), seen)
    low, high = _utility_range(learner, pool)
    return pool[[low.argmax(), *np.argsort(high)[:count]]]


def _ideal(learner: Learner, block: Sequence[TrialRecord], seen: Array, seed: int) -> Array:
    """Once it has been shown it stays, although the last main trial's time may still move the model."""
    for trial in block:
        if IDEAL in trial.roles:
            return np.asarray(trial.points[trial.roles.index(IDEAL)])
    return _nearest_unseen(learner.best(), seen, np.random.default_rng(seed))


def _panel(ideal: Array, size: int, seen: Array, seed: int) -> tuple[Array, list[str]]:
    """The ideal, the average face, and decoys that are as close to the seen faces as the ideal is."""
    rng = np.random.default_rng(seed)
    average = _nearest_unseen(np.zeros(len(ideal)), seen, rng)
    candidates = _unseen(_turned(ideal, rng), seen)
    mismatch = np.abs(closeness(candidates, seen) - closeness(ideal[None], seen)).max(axis=1)

    points, roles = [ideal, average], [IDEAL, AVERAGE]
    while len(points) < size:
        look_alikes = showings(candidates, np.array(points), LOOK_ALIKE)
        points.append(candidates[np.lexsort([mismatch, look_alikes])[0]])
        roles.append(SPARE if DECOY in roles else DECOY)
    return np.array(points), roles


def _nearest_unseen(point: Array, seen: Array, rng: np.random.Generator) -> Array:
    """The point itself, unless a look-alike was shown: then the nearest of those around it that have the fewest."""
    steps = np.linspace(0, 1.2 * LOOK_ALIKE, CANDIDATES)
    around = (point + steps[:, None] * _directions(CANDIDATES, len(point), rng)).clip(-EDGE, EDGE)
    return np.asarray(around[showings(around, seen, LOOK_ALIKE).argmin()])


def _turned(ideal: Array, rng: np.random.Generator) -> Array:
    """Other ideals: as far from the average face as this one, in the box, and at least 60° away from it."""
    dims = len(ideal)
    shuffled = rng.permuted(np.tile(ideal, (2 * CANDIDATES, 1)), axis=1) * rng.choice([-1, 1], (2 * CANDIDATES, dims))
    radius = np.sqrt(np.mean(np.square(ideal)))
    turned = radius * _directions(4 * CANDIDATES, dims, rng)
    points = np.vstack([-ideal, shuffled, turned[np.abs(turned).max(axis=1) <= EDGE]])
    return np.asarray(points[points @ ideal <= 0.5 * (ideal @ ideal)])


def _candidates(learner: Learner, best: Array, seen: Array, rng: np.random.Generator) -> Array:
    """Points around the best, and points downhill of the least liked faces seen, which are as close to one of those."""
    half = CANDIDATES // 2
    around_best = best + rng.uniform(0.1, 1.3, (half, 1)) * _directions(half, learner.dims, rng)

    starts = seen if len(seen) else rng.uniform(-EDGE, EDGE, (half, learner.dims))
    utilities, slopes = learner.slope(starts)
    picked = rng.choice(np.argsort(utilities)[:LEAST_LIKED], half)
    downhill = _unit(0.8 * _directions(half, learner.dims, rng) - _unit(slopes[picked]))
    below_seen = starts[picked] + rng.uniform(0.3, 1.0, (half, 1)) * downhill

    points = np.vstack([around_best, below_seen]).clip(-EDGE, EDGE)
    return np.asarray(points / np.maximum(_radii(points) / MAX_RADIUS, 1))


def _unseen(points: Array, seen: Array) -> Array:
    """Those without a look-alike among the seen faces. In few dimensions, where all have one, the farthest fifth."""
    if len(seen) == 0:
        return points
    nearest = distances(points, seen).min(axis=1)
    return np.asarray(points[nearest >= min(LOOK_ALIKE, np.quantile(nearest, 0.8))])


def _utility_range(learner: Learner, points: Array) -> tuple[Array, Array]:
    """Cautious bounds below and above the posterior mean, in units of the mean's SD over the points."""
    mean, variance = learner.predict(points)
    margin = CAUTION * np.sqrt(variance)
    scale = max(mean.std(), 1e-9)
    return (mean - margin) / scale, (mean + margin) / scale


def _directions(count: int, dims: int, rng: np.random.Generator) -> Array:
    return _unit(rng.standard_normal((count, dims)))


def _unit(rows: Array) -> Array:
    return np.asarray(rows / _radii(rows).clip(1e-12))


def _radii(rows: Array) -> Array:
    """(n, 1) each row's root mean square."""
    return np.asarray(np.sqrt(np.mean(np.square(rows), axis=1, keepdims=True)))


def _points_of(trials: Sequence[TrialRecord], dims: int) -> Array:
    return np.vstack([np.empty((0, dims)), *(trial.points for trial in trials)])
