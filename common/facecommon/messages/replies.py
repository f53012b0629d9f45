"""What the server replies."""

import unicodedata
from typing import Literal

from pydantic import Field

from facecommon.messages.base import MAX_TEXT_LETTERS, Message
from facecommon.messages.refusals import Refusal

_LARGEST_NUMBER = 1e15

Side = Literal["left", "right"]
FormatName = Literal["pair", "best", "best-worst", "rating"]
State = Literal["new", "paused", "held", "returning", "finished"]
Kind = Literal["practice", "main", "repeat", "validation", "catch"]


class Layout(Message):
    """How a booth shows the trials of one task."""

    response: FormatName
    faces: int
    size_px: int
    keys: list[str]  # one for each place, or for each level of a rating


class Presentation(Message):
    """How a booth shows this study."""

    layouts: dict[str, Layout]  # by task
    size_px: int  # of a pair's faces
    gap_px: int
    screen_width_px: int | None  # set when the size is in degrees, which holds on one kind of monitor only
    background: str
    progress: bool
    fixation_s: float
    exposure_s: float | None
    deadline_s: float | None
    keys: dict[Side, str]  # for pairs
    texts: dict[str, str]  # in the operator's language
    translations: dict[str, dict[str, str]] = Field(default_factory=dict)  # the same, by language
    characters: str  # all that the study will show, for choosing a font


class Welcome(Message):
    type: Literal["welcome"] = "welcome"
    study: str
    name: str
    booth: str
    facelab_version: str
    presentation: Presentation


class Greeting(Message):
    type: Literal["greeting"] = "greeting"
    study: str
    presentation: Presentation
    smallest_px: int  # of a face, in CSS pixels
    language: str | None


class Waiting(Message):
    """The server is full. Nothing was stored; ask again in a few seconds."""

    type: Literal["waiting"] = "waiting"
    place: int


class Completion(Message):
    """A browser's session is over."""

    type: Literal["completion"] = "completion"
    code: str | None
    redirect: str | None


class Standing(Message):
    """Where a participant's session stands."""

    type: Literal["standing"] = "standing"
    state: State
    answered: int
    total: int
    visit: int  # the latest, from 1
    visits: int
    language: str | None  # None until it is chosen
    booth: str | None = None
    last_answer_at: str | None = None  # in the server's time zone


class Faces(Message):
    """A trial. One image frame for each face follows, in reading order."""

    type: Literal["faces"] = "faces"
    faces_id: str
    position: int
    trial: int
    task: str
    kind: Kind
    question: str
    worst_question: str | None  # for best-worst
    labels: list[str]  # for a rating, one for each level
    message: str | None
    points: list[list[float]]


class Page(Message):
    """Something to read, or a question."""

    type: Literal["page"] = "page"
    name: str
    kind: Literal["read", "choice", "number", "text"]
    language: str
    text: str
    options: list[str] = Field(default_factory=list)
    minimum: float | None = None
    maximum: float | None = None
    max_length: int = MAX_TEXT_LETTERS
    optional: bool = False

    def check(self, value: object) -> None:
        """A reply is None (read, or skipped), an option's index, a number or a text. Raises ValueError otherwise."""
        if value is None and (self.optional or self.kind == "read"):
            return
        if self.kind == "read":
            raise ValueError("this page takes None")
        if self.kind == "choice" and not (type(value) is int and 0 <= value < len(self.options)):
            raise ValueError(f"this page takes the index of an option, from 0 to {len(self.options) - 1}")
        if self.kind == "number":
            self._check_number(value)
        if self.kind == "text" and not (isinstance(value, str) and len(value) <= self.max_length and _is_line(value)):
            raise ValueError(f"this page takes one line of at most {self.max_length} characters")

    def _check_number(self, value: object) -> None:
        low = -_LARGEST_NUMBER if self.minimum is None else self.minimum
        high = _LARGEST_NUMBER if self.maximum is None else self.maximum
        if isinstance(value, bool) or not isinstance(value, int | float) or not low <= value <= high:
            raise ValueError(f"this page takes a number from {low:g} to {high:g}")


def _is_line(text: str) -> bool:
    return not any(unicodedata.category(letter) in ("Cc", "Cs", "Zl", "Zp") for letter in text)


class Done(Message):
    """The request was carried out and stored. To `Next`: the session is over. To `Sample`: image frames follow."""

    type: Literal["done"] = "done"


Reply = Welcome | Greeting | Waiting | Standing | Faces | Page | Completion | Done | Refusal
