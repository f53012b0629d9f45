"""All the statistics over a study's people."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from faceserver.analysis.comparisons import Comparison, compare, corrected
from faceserver.analysis.contrasts import contrasts
from faceserver.analysis.groups import Member, Profiled, best_point, by_group
from faceserver.analysis.profiles import profile
from faceserver.analysis.taste import Taste, taste
from faceserver.parallel import started
from faceserver.preference.kernel import Array
from faceserver.preference.threads import one_thread

__all__ = ["Comparison", "Member", "Statistics", "Taste", "comparisons", "profiled", "started_statistics"]


@dataclass(frozen=True, kw_only=True)
class Statistics:
    tastes: dict[str, Taste]
    comparisons: list[Comparison]


@contextmanager
def started_statistics(tasks: Mapping[str, Sequence[Member]]) -> Iterator[Callable[[], Statistics]]:
    """No number depends on the order of the people, or on their keys. Tasks without people are left out."""
    people = {task: profiled(members) for task, members in tasks.items() if members}
    with started(taste, list(people.values()), "Modelling the population") as tastes:
        yield lambda: _statistics(people, dict(zip(people, tastes(), strict=True)))


def _statistics(people: Mapping[str, Sequence[Profiled]], tastes: dict[str, Taste]) -> Statistics:
    best_points = {}
    for task, result in tastes.items():
        for side, group in zip([people[task], *by_group(people[task]).values()], result.groups, strict=True):
            best_points[_identity(side)] = group.best
    return Statistics(tastes=tastes, comparisons=comparisons(people, best_points))


@one_thread()
def profiled(members: Sequence[Member]) -> list[Profiled]:
    if len({member.key for member in members}) < len(members):
        raise ValueError("someone is in one task twice")
    people = [Profiled(member, member.profile or profile(member.learner)) for member in members]
    return sorted(people, key=lambda person: person.profile.key)


@one_thread()
def comparisons(tasks: Mapping[str, Sequence[Profiled]], best_points: dict[frozenset[int], Array]) -> list[Comparison]:
    """`best_points` holds those that were found already, since one side may be in many contrasts."""
    questions = contrasts(tasks)
    family_sizes = Counter((contrast.kind, contrast.column) for contrast in questions)
    results = []
    for contrast in questions:
        for _, side in contrast.sides:
            if _identity(side) not in best_points:
                best_points[_identity(side)] = best_point([person.member.learner for person in side])
        points = [best_points[_identity(side)] for _, side in contrast.sides]
        dims = next(iter(tasks.values()))[0].member.learner.dims
        results.append(compare(contrast, points, dims=dims, family_size=family_sizes[contrast.kind, contrast.column]))
    return corrected(results)


def _identity(side: Sequence[Profiled]) -> frozenset[int]:
    return frozenset(map(id, side))
