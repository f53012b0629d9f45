"""Rating one face on a scale."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from faceserver.formats.base import Format, Points, Response

if TYPE_CHECKING:
    from facecommon.messages import FormatName
    from faceserver.preference import Learner


@dataclass(frozen=True)
class Rating(Format):
    """The response is a level, from 1 to `levels`."""

    name: ClassVar[FormatName] = "rating"
    levels: int
    faces: int = 1

    @property
    def places(self) -> tuple[str, ...]:
        return ("x",)

    @property
    def responses(self) -> list[Response]:
        return [(level,) for level in range(1, self.levels + 1)]

    @property
    def keys(self) -> list[str]:
        return [str(level) for (level,) in self.responses]

    @property
    def label(self) -> str:
        return f"rating on {self.levels} levels"

    @property
    def typical_seconds(self) -> float:
        return 2.0

    @property
    def description(self) -> str:
        return f"saw one face at a time and rated it on {self.levels} levels"

    @property
    def learner_options(self) -> dict[str, int]:
        return {"levels": self.levels}

    def teach(self, learner: Learner, points: Points, response: Response, rt_s: float | None) -> None:
        learner.tell_rating(points[0], response[0])

    def likeliest_first(self, learner: Learner, points: Points) -> list[Response]:
        chances = learner.level_probabilities(points)[0]
        return sorted(self.responses, key=lambda response: -chances[response[0] - 1])

    def scores(self, response: Response) -> tuple[float, ...]:
        return (float(response[0]),)

    def chosen_place(self, response: Response) -> None:
        return None

    @property
    def column_meanings(self) -> dict[str, str]:
        return {"rating": "The level that was chosen, from 1; empty after a timeout."}

    def cells(self, response: Response) -> dict[str, str | int]:
        return {"rating": response[0]}
