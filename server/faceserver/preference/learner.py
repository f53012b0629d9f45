"""Ask what to show, tell what was answered, read off what was learned."""

import math
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from faceserver.preference.answers import Answer, Choice, RatedPoint
from faceserver.preference.borrowing import PopulationPrior
from faceserver.preference.bounds import Bounds
from faceserver.preference.box import EDGE
from faceserver.preference.choice import informative_points
from faceserver.preference.estimates import Estimates, whole
from faceserver.preference.fit import Fit
from faceserver.preference.history import History
from faceserver.preference.improvement import paper_pair
from faceserver.preference.kernel import Array
from faceserver.preference.observations import Observations
from faceserver.preference.search import uniform
from faceserver.preference.specification import (
    MAX_ANSWERS,
    MAX_CONTRASTS,
    MAX_DIMS,
    MAX_LEVELS,
    MAX_OPTIONS,
    MAX_TOLD_OPTIONS,
    MIN_LEVELS,
    ModelSpec,
    random_trials,
    specification,
)
from faceserver.preference.surfaces import MeanWeights
from faceserver.preference.threads import one_thread


class Learner(Estimates):
    """One person's preferences over points in a box.

    All that it returns is a function of the arguments here and of what it was told, in order. Utilities are in units
    of the noise in one comparison: a difference of 1 is chosen 84% of the time.
    """

    def __init__(
        self,
        dims: int = 8,
        bounds: tuple[ArrayLike, ArrayLike] = (-EDGE, EDGE),
        protocol: str = "adaptive",
        seed: int = 0,
        *,
        trials: int = 100,
        options: int | None = None,
        levels: int | None = None,
        prior: PopulationPrior | None = None,
        model: ModelSpec | None = None,
    ) -> None:
        """`ask` returns `options` points: by default two, or one if there are `levels` to rate it on.

        `trials` is the planned number, from which the paper's protocols take their share of random pairs.
        `model` replaces the protocol's, which takes the points for faces only if the bounds are ±2.
        """
        self.dims, self.protocol = whole(dims, "dims", 1, MAX_DIMS), protocol
        self._seed = whole(seed, "seed", 0)
        self._bounds = Bounds(self.dims, bounds)
        self.lows, self.highs = self._bounds.lows, self._bounds.highs
        default = specification(protocol, faces=self._bounds.equal([-EDGE] * self.dims, [EDGE] * self.dims))
        self.model = model or default
        self.model.check()
        self._random_trials = random_trials(protocol, whole(trials, "trials", 1))

        self.levels = None if levels is None else whole(levels, "levels", MIN_LEVELS, MAX_LEVELS)
        if options is not None:
            self.options = whole(options, "options", 2, MAX_OPTIONS)
        elif levels is not None:
            self.options = 1
        else:
            self.options = 2
        if self.options > 2 or levels is not None:
            self._refuse_in_papers_model("takes only pairs")
        if prior is not None:
            self._check_prior(prior)
        self._population = prior

        self._answers: list[Answer] = []
        self._contrasts = 0
        self._trial = 0
        self._fitted: Fit | None = None
        self._recalled = None
        self._asked: Array | None = None

    @property
    def answers(self) -> tuple[Answer, ...]:
        """All that was told, in order."""
        return tuple(self._answers)

    @one_thread()
    def ask(self) -> tuple[Array, ...]:
        """Points to show, in random order; the same ones until the next answer or `skip`."""
        if self._asked is None:
            rng = np.random.default_rng([self._seed, self._trial])
            if self._trial < self._random_trials:
                self._asked = uniform(rng, self.options, self.dims)
            elif self.model.choice_rule == "informative":
                self._asked = rng.permutation(informative_points(self._fit.posterior_to_choose_by(), self.options, rng))
            else:
                self._asked = rng.permutation(paper_pair(self._posterior, rng))
        return tuple(self._bounds.outward(self._asked))

    def tell(
        self,
        winner: ArrayLike,
        loser: ArrayLike,
        *losers: ArrayLike,
        rt: float | None = None,
        worst: ArrayLike | None = None,
    ) -> None:
        """A choice among any points, asked for or not. Each call counts as a trial.

        `rt` is the response time in seconds, which counts for pairs. `worst` is the loser that was picked as the worst.
        """
        points = self._bounds.separate_points((winner, loser, *losers), names=("winner", "loser"))
        if losers:
            self._refuse_in_papers_model("takes only pairs")
            whole(len(points), "the number of points", 2, MAX_TOLD_OPTIONS)
        if worst is not None:
            points = self._with_worst_last(points, worst)
        choice = Choice(_read_only(points), has_worst=worst is not None and len(points) > 2, rt=_seconds(rt))
        self._record([choice], contrasts=len(points) - 1)

    def tell_many(self, winners: ArrayLike, losers: ArrayLike) -> None:
        """`tell` for each row of two (n, dims) arrays."""
        won, lost = self._bounds.checked(winners, "winners"), self._bounds.checked(losers, "losers")
        if len(won) != len(lost):
            raise ValueError(f"there are {len(won)} winners and {len(lost)} losers")
        pairs = _read_only(np.stack([won, lost], axis=1))
        self._record([Choice(pair) for pair in pairs], contrasts=len(pairs))

    def tell_rating(self, point: ArrayLike, level: int) -> None:
        """A rating of any point, from 1 to `levels`. Each call counts as a trial."""
        level = whole(level, "level", 1, self._scale_levels())
        self._record([RatedPoint(_read_only(self._bounds.one_point(point, "point")), level)], contrasts=1)

    def skip(self) -> None:
        """Counts a trial that got no answer, and moves on to other points."""
        self._trial += 1
        self._asked = None

    def recall(self, weights: MeanWeights) -> None:
        """Takes the `mean_weights` of a learner that was made and told the same.

        Until the next answer, `mean`, `slope`, `best` and `worst` then need no fit.
        """
        self._recalled = weights.around(Observations(self._history).points)

    @property
    def _history(self) -> History:
        return History.of(self._answers, self._bounds, levels=self.levels, use_times=self.model.uses_times)

    @property
    def _fit(self) -> Fit:
        if self._fitted is None:
            self._fitted = Fit(self.model, self._history, self._population)
        return self._fitted

    def _record(self, answers: list[Answer], contrasts: int) -> None:
        if len(self._answers) + len(answers) > MAX_ANSWERS:
            raise ValueError(f"a learner takes at most {MAX_ANSWERS} answers")
        if self._contrasts + contrasts > MAX_CONTRASTS:
            raise ValueError(f"a learner takes at most {MAX_CONTRASTS} losers and ratings in all")
        if answers:
            self._answers += answers
            self._contrasts += contrasts
            self._trial += len(answers)
            self._fitted = self._recalled = self._asked = None

    def _with_worst_last(self, points: Array, worst: ArrayLike) -> Array:
        is_worst = (points[1:] == self._bounds.one_point(worst, "worst")).all(1)
        if not is_worst.any():
            raise ValueError("worst must be one of the losers")
        place = 1 + int(is_worst.argmax())
        return np.concatenate([points[:place], points[place + 1 :], points[place : place + 1]])

    def _check_prior(self, prior: PopulationPrior) -> None:
        self._refuse_in_papers_model("takes no prior from a population")
        if not hasattr(prior, "trend_covariance"):
            raise ValueError(f"prior must be a Population, not {type(prior).__name__}")
        if not self._bounds.equal(prior.lows, prior.highs):
            raise ValueError("the prior's population has other dimensions or bounds than this learner")

    def _refuse_in_papers_model(self, reason: str) -> None:
        if self.model.inference == "laplace" or self.model.choice_rule == "expected-improvement":
            raise ValueError(f"the paper's model {reason}; use the protocol 'adaptive'")


def _seconds(rt: float | None) -> float | None:
    if rt is None:
        return None
    if not (isinstance(rt, Real) and math.isfinite(rt) and rt >= 0):
        raise ValueError(f"rt must be a number of seconds or None, not {rt!r}")
    return float(rt) if rt > 0 else None  # programs write 0 for a time that they did not measure


def _read_only(points: ArrayLike) -> Array:
    array = np.asarray(points, float)
    array.flags.writeable = False
    return array
