"""What booths and browsers ask."""

from typing import Annotated, Literal

from pydantic import Field

from facecommon.messages.base import Message, PageValue

Label = Annotated[str, Field(max_length=256)]
Token = Annotated[str, Field(min_length=16, max_length=64)]
Seconds = Annotated[float, Field(ge=0, le=1e7)]
Parameters = Annotated[dict[Label, Label], Field(max_length=32)]
Pixels = Annotated[float, Field(ge=0, le=1e5)]
Position = Annotated[int, Field(ge=1, le=10**6)]


class Conditions(Message):
    """What a booth measured about one trial."""

    fixation_s: Seconds | None = None
    exposure_s: Seconds | None = None
    wait_s: Seconds | None = None
    shown_twice: bool = False
    interrupted: bool = False  # the window lost the focus
    mouse: bool = False
    refresh_hz: Annotated[float, Field(gt=0, le=1e5)] | None = None
    keyboard: Label | None = None
    # From browsers, which scale faces to the window.
    face_css_px: Pixels | None = None
    face_device_px: Pixels | None = None
    left_full_screen: bool = False


class Hello(Message):
    type: Literal["hello"] = "hello"


class Sample(Message):
    """Asks for the faces of the study's largest trial, which belong to no session."""

    type: Literal["sample"] = "sample"


class LookUp(Message):
    type: Literal["look_up"] = "look_up"
    study: Label
    participant: Label
    pilot: bool


class Open(Message):
    type: Literal["open"] = "open"
    study: Label
    participant: Label
    pilot: bool
    token: Token
    take_over: bool
    new_visit: bool = False
    replies: dict[Label, PageValue] = Field(default_factory=dict)  # to the pages before enrolment, by their names


class Greet(Message):
    """A browser's `Hello`."""

    type: Literal["greet"] = "greet"
    link: Label
    parameters: Parameters  # the rest of the link's query


class Join(Message):
    """A browser's `Open`."""

    type: Literal["join"] = "join"
    study: Label
    link: Label
    parameters: Parameters
    token: Token
    new_visit: bool = False
    replies: dict[Label, PageValue] = Field(default_factory=dict)


class Ping(Message):
    """Keeps a browser's seat while its participant reads."""

    type: Literal["ping"] = "ping"


class InSession(Message):
    study: Label
    token: Token


class Next(InSession):
    type: Literal["next"] = "next"
    position: Position


class Answer(InSession):
    type: Literal["answer"] = "answer"
    position: Position
    faces_id: Label
    response: Annotated[list[int], Field(max_length=8)] | None  # places from 0, or a level from 1; None for a timeout
    rt_s: Seconds | None
    conditions: Conditions = Conditions()


class PageReply(InSession):
    type: Literal["page_reply"] = "page_reply"
    page: Label
    value: PageValue


class Leave(InSession):
    type: Literal["leave"] = "leave"


BoothRequest = Hello | Sample | LookUp | Open | Next | Answer | PageReply | Leave
BrowserRequest = Greet | Join | Ping | Next | Answer | PageReply | Leave
Request = BoothRequest | BrowserRequest
