"""What every response format must be able to say."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from facecommon.messages import FormatName
    from faceserver.preference import Learner

Points = NDArray[np.float64]  # (faces, dims), in the order of their places on the screen
Response = tuple[int, ...]  # places counted from 0, or a level counted from 1


class Format(ABC):
    name: ClassVar[FormatName]
    faces: int

    @property
    @abstractmethod
    def places(self) -> tuple[str, ...]:
        """Each face's name in files."""

    @property
    @abstractmethod
    def responses(self) -> list[Response]:
        """Every valid response."""

    @property
    @abstractmethod
    def keys(self) -> list[str]:
        """The default key for each place or level."""

    @property
    @abstractmethod
    def label(self) -> str:
        """A short name for legends."""

    @property
    @abstractmethod
    def typical_seconds(self) -> float:
        """How long an answer is assumed to take when a study is planned. It is a guess, not a measurement."""

    @property
    @abstractmethod
    def description(self) -> str:
        """Completes "Participants …" in the methods."""

    @property
    @abstractmethod
    def learner_options(self) -> dict[str, int]:
        """The arguments that make a `Learner` ask for this format's faces."""

    @abstractmethod
    def teach(self, learner: Learner, points: Points, response: Response, rt_s: float | None) -> None:
        """Turns a response into the learner's observations."""

    @abstractmethod
    def likeliest_first(self, learner: Learner, points: Points) -> list[Response]:
        """`responses`, in the order in which look-ahead should prepare for them."""

    @abstractmethod
    def scores(self, response: Response) -> tuple[float, ...]:
        """For each place, a number that is higher the more its face was liked."""

    @abstractmethod
    def chosen_place(self, response: Response) -> int | None:
        """Where the face that was liked best stood, if the format has more than one."""

    @property
    @abstractmethod
    def column_meanings(self) -> dict[str, str]:
        """The columns in which files hold a response."""

    @abstractmethod
    def cells(self, response: Response) -> dict[str, str | int]:
        """A response in those columns."""

    def balanced_places(self, count: int, rng: np.random.Generator) -> list[int]:
        """`count` places in random order, each as often as any other."""
        shuffled = rng.permutation(count)
        first = rng.integers(self.faces)
        return [int(number + first) % self.faces for number in shuffled]

    def moved(self, place: int, steps: int) -> int:
        """The place that lies `steps` further on, going round."""
        return (place + steps) % self.faces

    @property
    def repeat_steps(self) -> int:
        """How far every face moves in a repeat, so that none stands where it stood."""
        return self.faces // 2
