"""Choosing among faces: one of a pair, the best of several, or the best and the worst."""

import itertools
import string
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from faceserver.formats.base import Format, Points, Response

if TYPE_CHECKING:
    from facecommon.messages import FormatName
    from faceserver.preference import Learner


@dataclass(frozen=True)
class Best(Format):
    """The response is the place of the best face."""

    name: ClassVar[FormatName] = "best"
    faces: int

    @property
    def places(self) -> tuple[str, ...]:
        return tuple(string.ascii_lowercase[: self.faces])

    @property
    def responses(self) -> list[Response]:
        return [(place,) for place in range(self.faces)]

    @property
    def keys(self) -> list[str]:
        return [str(place + 1) for place in range(self.faces)]

    @property
    def label(self) -> str:
        return f"best of {self.faces}"

    @property
    def typical_seconds(self) -> float:
        return 0.5 + 0.75 * self.faces

    @property
    def description(self) -> str:
        return f"saw {self.faces} faces at a time and chose one"

    @property
    def learner_options(self) -> dict[str, int]:
        return {"options": self.faces}

    def teach(self, learner: Learner, points: Points, response: Response, rt_s: float | None) -> None:
        best = response[0]
        others = [points[place] for place in range(self.faces) if place != best]
        learner.tell(points[best], *others, rt=rt_s)

    def likeliest_first(self, learner: Learner, points: Points) -> list[Response]:
        utilities = learner.mean(points)
        return sorted(self.responses, key=lambda response: -(utilities @ self.scores(response)))

    def scores(self, response: Response) -> tuple[float, ...]:
        scores = [0.0] * self.faces
        scores[response[0]] = 1.0
        return tuple(scores)

    def chosen_place(self, response: Response) -> int:
        return response[0]

    @property
    def column_meanings(self) -> dict[str, str]:
        return {"best": "The letter of the chosen face (a is first, in reading order); empty after a timeout."}

    def cells(self, response: Response) -> dict[str, str | int]:
        return {column: self.places[place] for column, place in zip(self.column_meanings, response, strict=True)}


@dataclass(frozen=True)
class Pair(Best):
    name: ClassVar[FormatName] = "pair"
    faces: int = 2

    @property
    def places(self) -> tuple[str, ...]:
        return ("left", "right")

    @property
    def keys(self) -> list[str]:
        return ["left", "right"]

    @property
    def label(self) -> str:
        return "pair"

    @property
    def description(self) -> str:
        return "saw two faces at a time and chose one"

    @property
    def column_meanings(self) -> dict[str, str]:
        return {"choice": "left or right; empty after a timeout."}


@dataclass(frozen=True)
class BestWorst(Best):
    """The response is the place of the best face, then that of the worst."""

    name: ClassVar[FormatName] = "best-worst"

    @property
    def responses(self) -> list[Response]:
        return list(itertools.permutations(range(self.faces), 2))

    @property
    def label(self) -> str:
        return f"best-worst of {self.faces}"

    @property
    def typical_seconds(self) -> float:
        return 1.5 * super().typical_seconds

    @property
    def description(self) -> str:
        return f"saw {self.faces} faces at a time and chose the best, then the worst"

    def teach(self, learner: Learner, points: Points, response: Response, rt_s: float | None) -> None:
        best, worst = response
        others = [points[place] for place in range(self.faces) if place != best]
        learner.tell(points[best], *others, worst=points[worst])

    def scores(self, response: Response) -> tuple[float, ...]:
        scores = list(super().scores(response))
        scores[response[1]] = -1.0
        return tuple(scores)

    @property
    def column_meanings(self) -> dict[str, str]:
        return super().column_meanings | {"worst": "The letter of the face chosen as the worst; empty after a timeout."}
