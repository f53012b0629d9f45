from abc import ABC, abstractmethod
from dataclasses import dataclass

from faceclient.artist import Artist, Picture
from faceclient.trial import Trial
from facecommon.geometry import Grid, Rectangle
from facecommon.messages import Conditions


@dataclass(frozen=True)
class Target:
    """A face or a level, and the ways to pick it."""

    number: int  # from 0
    keys: tuple[str, ...]
    boxes: tuple[Rectangle, ...] = ()


def with_keypad(key: str) -> tuple[str, ...]:
    return (key, f"num_{key}") if key.isdigit() else (key,)


class View(ABC):
    """One trial in its format. A response is a list of picks, each the number of a target."""

    def __init__(self, trial: Trial, artist: Artist, grid: Grid) -> None:
        self.trial, self.artist, self.grid = trial, artist, grid
        self.keys = trial.layout.keys

    @abstractmethod
    def targets(self, picks: list[int]) -> list[Target]:
        """What may be picked next. Nothing, once the response is whole."""

    @abstractmethod
    def surroundings(self, picks: list[int]) -> list[Picture]:
        """All but the faces, which are drawn over it."""

    def answer(self, picks: list[int], rt: float, conditions: Conditions) -> None:
        self.trial.answer(picks[0], rt, conditions)
