"""The answers as the model takes them: in its own box, and hashable, so that fits can be cached."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from faceserver.preference.answers import Answer, RatedPoint
from faceserver.preference.bounds import Bounds
from faceserver.preference.kernel import Array
from faceserver.preference.likelihoods import times


class AnswerEntry(NamedTuple):
    """An answer without its points."""

    size: int  # the number of points; 1 for a rating
    has_worst: bool = False
    rt: float | None = None
    level: int = 0


@dataclass(frozen=True)
class History:
    dims: int
    levels: int | None
    entries: tuple[AnswerEntry, ...]
    coordinates: bytes

    @classmethod
    def of(cls, answers: Sequence[Answer], bounds: Bounds, *, levels: int | None, use_times: bool) -> History:
        entries, points = [], [np.empty((0, bounds.dims))]
        for answer in answers:
            if isinstance(answer, RatedPoint):
                entries.append(AnswerEntry(size=1, level=answer.level))
                points.append(answer.point[None])
            else:
                timed = use_times and len(answer.points) == 2
                entries.append(AnswerEntry(len(answer.points), answer.has_worst, answer.rt if timed else None))
                points.append(answer.points)
        coordinates = bounds.scaled(np.concatenate(points)).tobytes()
        return cls(bounds.dims, levels, tuple(entries), coordinates)._without_idle_times()

    def __len__(self) -> int:
        return len(self.entries)

    @property
    def points(self) -> Array:
        """Those of every answer, one after another."""
        return np.frombuffer(self.coordinates).reshape(-1, self.dims)

    @cached_property
    def plain_pairs(self) -> bool:
        return not self.timed and all(entry.size == 2 for entry in self.entries)

    @cached_property
    def timed(self) -> bool:
        return any(entry.rt is not None for entry in self.entries)

    def without_times(self) -> History:
        if not self.timed:
            return self
        entries = (AnswerEntry(size, has_worst, None, level) for size, has_worst, _, level in self.entries)
        return replace(self, entries=tuple(entries))

    def first(self, count: int) -> History:
        """The first answers. The last one's time is left out, since a server learns it a trial later."""
        entries = list(self.entries[:count])
        if entries:
            entries[-1] = entries[-1]._replace(rt=None)
        coordinates = self.points[: sum(entry.size for entry in entries)].tobytes()
        return replace(self, entries=tuple(entries), coordinates=coordinates)._without_idle_times()

    def _without_idle_times(self) -> History:
        seconds = [entry.rt for entry in self.entries if entry.rt is not None]
        if not seconds or times.vary(np.array(seconds)):
            return self
        return self.without_times()
