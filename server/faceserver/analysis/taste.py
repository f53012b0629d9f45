"""What people share and how they differ in one task, with the noise in their answers taken out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from faceserver.analysis.estimates import UNKNOWN, Interval, jackknife_variance, margin, unknown
from faceserver.analysis.groups import EVERYONE, Profiled, best_point, by_group, worst_point
from faceserver.analysis.permutation import ProfileRows, effect_on_best
from faceserver.analysis.profiles import bounds_of
from faceserver.preference.kernel import Array
from faceserver.preference.population.looks import Answers, basis_for
from faceserver.preference.population.sampler import sample

MIN_PEOPLE = 3
MOST_DRAWS, FEWEST_DRAWS = 150, 50
DRAWN_PEOPLE = 4500  # a mean over more people varies less from draw to draw
# Nobody's taste quite comes from the model. These are the SDs of the errors that this causes with simulated people.
SHARE_MISFIT = 0.06
LOG_SCATTER_MISFIT = 0.1


@dataclass(frozen=True, kw_only=True)
class Group:
    name: str
    people: int
    best: Array
    worst: Array
    mean_ideal: Interval[Array]  # the mean of its people's best points
    scatter: Interval[Array]  # the SD of their true best points


@dataclass(frozen=True, kw_only=True)
class Taste:
    """The three shares of the variance in true utility add up to 1."""

    people: int
    shared: Interval[float]
    group: Interval[float] | None  # None without groups
    person: Interval[float]
    groups: list[Group]  # everyone first

    @property
    def beholder(self) -> Interval[float]:
        """Hönekopp's (2006) index."""
        return _complement(self.shared)


def taste(people: Sequence[Profiled]) -> Taste:
    groups = by_group(people)
    belongs = np.array([[person.member.group == name for person in people] for name in groups], bool)
    belongs = belongs.reshape(len(groups), len(people))
    has_groups = len(groups) > 1

    ideals = np.full((2, len(people), people[0].member.learner.dims), np.nan)
    shared = within = group = UNKNOWN
    if len(people) >= MIN_PEOPLE:
        utilities, ideals = plausible_people(people, belongs if has_groups else belongs[:0])
        shared, within, group = shares(utilities, belongs)

    summaries = [_group(EVERYONE, people, ideals)]
    summaries += [_group(name, groups[name], ideals[:, rows]) for name, rows in zip(groups, belongs, strict=True)]
    return Taste(
        people=len(people),
        shared=shared,
        group=group if has_groups else None,
        person=_complement(within if has_groups else shared),
        groups=summaries,
    )


def plausible_people(people: Sequence[Profiled], belongs: NDArray[np.bool_]) -> tuple[Array, Array]:
    """Draws of everyone's true utility, and the ideals of their mean and of each draw.

    The utilities are (draws, n, ·), in such terms that the product of two is their correlation.
    """
    answers = [Answers.of(person.member.learner, person.member.extra) for person in people]
    basis = basis_for(answers)
    count = min(max(DRAWN_PEOPLE // len(people), FEWEST_DRAWS), MOST_DRAWS)
    draws = sample(answers, basis, count, covariates=(belongs - belongs.mean(1, keepdims=True)).T)
    weights = np.array([draw.weights for draw in draws])
    utilities = np.concatenate([weights @ np.linalg.cholesky(basis.metric), [draw.details for draw in draws]], axis=2)
    spreads = np.linalg.norm(utilities, axis=2, keepdims=True).clip(1e-12)
    weights /= spreads
    ideals = np.array([basis.ideals(one) for one in [weights.mean(0), *weights]])
    return utilities / spreads, ideals


def shares(utilities: Array, belongs: NDArray[np.bool_]) -> tuple[Interval[float], Interval[float], Interval[float]]:
    """The mean correlation between two people, that between two of one group, and what the group adds."""
    with_all = _agreement(utilities)
    with_group = with_all.copy()  # for those who have no group, or are alone in theirs
    for rows in belongs:
        if rows.sum() > 1:
            with_group[:, rows] = _agreement(utilities[:, rows])
    shared = _share(with_all, SHARE_MISFIT)
    added = _share(with_group - with_all, SHARE_MISFIT / 3)
    within = _share(with_group, SHARE_MISFIT)
    total = min(shared.estimate + added.estimate, 1)
    return shared, Interval(total, min(within.low, total), max(within.high, total)), added


def _agreement(utilities: Array) -> Array:
    """(draws, n) each person's mean correlation with the others."""
    others = utilities.sum(1, keepdims=True) - utilities
    return np.asarray((utilities * others).sum(2) / (utilities.shape[1] - 1))


def _share(agreements: Array, misfit: float) -> Interval[float]:
    """The interval allows for what the answers leave open, for the choice of people, and for the model's misfit."""
    count = agreements.shape[1]
    left_out = (agreements.sum(1) - 2 * agreements.T) / (count - 2)  # each correlation belongs to two people
    draws = agreements.mean(1)
    half_width = margin(draws.var() + jackknife_variance(left_out).mean() + misfit**2, count - 1)
    estimate = np.clip(draws.mean(), 0, 1)
    return Interval(float(estimate), float(max(estimate - half_width, 0)), float(min(estimate + half_width, 1)))


def _complement(share: Interval[float]) -> Interval[float]:
    return Interval(1 - share.estimate, 1 - share.high, 1 - share.low)


def _group(name: str, people: Sequence[Profiled], ideals: Array) -> Group:
    learners = [person.member.learner for person in people]
    bounds = bounds_of(learners[0])
    centre, spread = unknown(bounds.dims), unknown(bounds.dims)
    if len(people) >= MIN_PEOPLE:
        mean = effect_on_best(ProfileRows.of([person.profile for person in people]))
        centre = Interval(*map(bounds.outward, (mean.estimate, mean.low, mean.high)))
        spread = scatter(ideals * bounds.unit)
    return Group(
        name=name,
        people=len(people),
        best=best_point(learners),
        worst=worst_point(learners),
        mean_ideal=centre,
        scatter=spread,
    )


def scatter(ideals: Array) -> Interval[Array]:
    """(1 + draws, n, d) the ideals of the mean utilities and of the draws -> their true SD over people.

    The means' scatter too little, since they are drawn towards each other. The draws' scatter too much, since a maximum
    moves far with whatever the answers leave open. With simulated people the truth lies about midway.
    """
    count = ideals.shape[1]
    sds = ideals.std(1, ddof=1)
    of_means, of_draws = sds[0], sds[1:]
    estimate = (of_means + np.median(of_draws, axis=0)) / 2
    # The log of an SD of n values has a variance of about 1 / 2(n − 1).
    factor = np.exp(margin(0.5 / (count - 1) + LOG_SCATTER_MISFIT**2, count - 1))
    low, high = np.quantile(of_draws, [0.05, 0.95], axis=0)
    low = np.minimum(low, of_means)
    below = np.hypot(estimate - low, estimate - estimate / factor)
    above = np.hypot(high - estimate, estimate * factor - estimate)
    return Interval(estimate, (estimate - below).clip(0), estimate + above)
