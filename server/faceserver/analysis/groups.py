"""People, their groups, and a group's best and worst point."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from faceserver.analysis.profiles import Profile, bounds_of, unit
from faceserver.preference import Learner
from faceserver.preference.answers import Answer
from faceserver.preference.kernel import Array
from faceserver.preference.population.looks import Answers
from faceserver.preference.search import extreme, uniform
from faceserver.preference.threads import one_thread

GROUP = "group"
EVERYONE = "Everyone"
MAX_GROUPS = 12


@dataclass(frozen=True)
class Member:
    """One person in one task."""

    key: Hashable  # the same in every task
    learner: Learner  # told their main trials, with no population prior
    group: str = ""
    numbers: Mapping[str, float] = field(default_factory=dict)  # such as their age
    labels: Mapping[str, str] = field(default_factory=dict)  # further ways to group people, such as their site
    extra: Sequence[Answer] = ()  # repeats and validation trials, which tell noise from taste as close calls cannot
    profile: Profile | None = None  # the learner's, if it is known already


@dataclass(frozen=True)
class Profiled:
    member: Member
    profile: Profile

    def label(self, column: str) -> str:
        return self.member.group if column == GROUP else self.member.labels.get(column, "")


def by_group(people: Sequence[Profiled], column: str = GROUP) -> dict[str, list[Profiled]]:
    """Nothing where there are more than MAX_GROUPS, which are unlikely to be meant as groups."""
    names = sorted({person.label(column) for person in people} - {""})
    if len(names) > MAX_GROUPS:
        return {}
    return {name: [person for person in people if person.label(column) == name] for name in names}


def similarities(maps: Array) -> Array:
    """(n, k) each person's utility at the same points -> (n, n) correlations."""
    standardised = unit(maps - maps.mean(1, keepdims=True))
    return np.asarray(standardised @ standardised.T)


def best_point(learners: Sequence[Learner]) -> Array:
    """Where the mean of their utilities, each first scaled to SD 1, is highest."""
    return _extreme_point(learners, sign=1)


def worst_point(learners: Sequence[Learner]) -> Array:
    return _extreme_point(learners, sign=-1)


@one_thread()
def _extreme_point(learners: Sequence[Learner], sign: int) -> Array:
    learners = sorted(learners, key=lambda learner: Answers.of(learner).fingerprint())  # so that sums round alike
    bounds = bounds_of(learners[0])
    points = bounds.outward(uniform(np.random.default_rng(0), 512, bounds.dims))
    shares = np.array([1 / max(learner.mean(points).std(), 1e-12) for learner in learners]) / len(learners)

    def surface(x: Array) -> tuple[Array, Array]:
        values, gradients = zip(*(learner.slope(bounds.outward(x)) for learner in learners), strict=True)
        return np.tensordot(shares, values, 1), np.tensordot(shares, gradients, 1) * bounds.unit

    return bounds.outward(extreme(surface, bounds.dims, sign))
