"""Everything that decides what participants meet. The first real session freezes it."""

from itertools import takewhile
from typing import Any, Self

from pydantic import BaseModel

from facecommon.geometry import largest_face_px
from faceserver.preference import ModelSpec, specification
from faceserver.settings.schema import Settings
from faceserver.settings.section import flatten

NEW_VALIDATION_RULE = "equally-familiar"
_FREE_SETTINGS = (
    "name",
    "generator",
    "allow_sampled_space",
    "prior",
    "online.url",
    "online.max_sessions",
    "online.abandon_after_min",
)
_FILES = {"generator_sha256": "the generator", "space_sha256": "the face space"}
_QUOTED_LETTERS = 70


class Method(BaseModel, defer_build=True):
    """How faces are chosen, by name. A study keeps the names that it began with through every upgrade."""

    model: ModelSpec
    validation_rule: str
    priors: dict[str, dict[str, Any]] = {}  # by task, an earlier study's `Population` as plain data

    @classmethod
    def for_new_study(cls, settings: Settings, priors: dict[str, dict[str, Any]] | None = None) -> Self:
        return cls(model=specification(settings.protocol), validation_rule=NEW_VALIDATION_RULE, priors=priors or {})


class Design(BaseModel, defer_build=True):
    settings: Settings  # with every default filled in
    written: list[str]  # the settings that the study file gave
    method: Method
    generator_sha256: str
    space_sha256: str
    dims: int
    size_px: int  # of a pair's faces; see `face_size`
    precision: str  # what "auto" came to
    device: str
    facelab_version: str

    def face_size(self, task: str) -> int:
        """A size that the study file gives holds for every task. Otherwise other formats shrink a pair's to fit."""
        display = self.settings.display
        faces = self.settings.task(task).format.faces
        if display.size_px or display.size_deg or faces == 2:
            return self.size_px
        return min(self.size_px, largest_face_px(faces, display.gap_px))

    def same_as(self, other: Design) -> bool:
        """Whether participants would meet the same, on the same kind of device."""
        ignored = {"settings", "written", "precision", "facelab_version"}
        same_settings = same_for_participants(self.settings, other.settings)
        return same_settings and self.model_dump(exclude=ignored) == other.model_dump(exclude=ignored)

    def edits_since(self, frozen: Design) -> list[str]:
        """What the researcher has changed. A default that an upgrade changed is no edit: the frozen value holds."""
        before, now = _binding(frozen.settings), _binding(self.settings)
        edits = []
        for name in dict.fromkeys(frozen.written + self.written):
            if before.get(name) != now.get(name):
                edits.append(_describe(name, before.get(name), now.get(name)))
        for field, what in _FILES.items():
            if getattr(frozen, field) != getattr(self, field):
                edits.append(f"{what} is another one (its SHA-256 was {getattr(frozen, field)})")
        for task in frozen.settings.tasks:
            if self.method.priors.get(task.name) != frozen.method.priors.get(task.name):
                edits.append(f"the prior of task {task.name} is not the one that it had")
        return edits


def same_for_participants(first: Settings, second: Settings) -> bool:
    return _binding(first) == _binding(second)


def _binding(settings: Settings) -> dict[str, Any]:
    """Without what participants never meet. Files may move, since what is in them is compared instead."""
    flat = flatten(settings.model_dump())
    return {name: value for name, value in flat.items() if name not in _FREE_SETTINGS and not name.endswith(".prior")}


def _describe(name: str, before: object, now: object) -> str:
    start = 0
    if isinstance(before, str) and isinstance(now, str):  # quote long texts from shortly before where they part
        alike = takewhile(lambda letters: letters[0] == letters[1], zip(before, now, strict=False))
        start = max(0, len(list(alike)) - _QUOTED_LETTERS // 3)
    return f"{name} was {_quoted(before, start)} and is now {_quoted(now, start)}"


def _quoted(value: object, start: int) -> str:
    if value is None:
        return "not set"
    if not isinstance(value, str):
        return repr(value)
    excerpt = value[start : start + _QUOTED_LETTERS]
    if start > 0:
        excerpt = "…" + excerpt
    if start + _QUOTED_LETTERS < len(value):
        excerpt += "…"
    return repr(excerpt)
