"""Why the server would not carry out a request: as a reply, and as an exception."""

from typing import Literal

from facecommon.errors import FacelabError
from facecommon.messages.base import Message

Code = Literal[
    "malformed", "too_large", "wrong_version", "not_enrolled", "other_study", "bad_id", "pilots_only", "held",
    "returning", "too_early", "declined", "bad_link", "link_closed", "link_used", "full",
    "finished", "taken_over", "withdrawn", "not_yours", "server_behind", "stale", "conflict", "busy", "unavailable",
]  # fmt: skip
RETRY_CODES: tuple[Code, ...] = ("busy", "unavailable")


class Refusal(Message):
    type: Literal["refusal"] = "refusal"
    code: Code
    message: str


class Refused(FacelabError):
    """The server would not carry out a request, and stored nothing."""

    def __init__(self, code: Code, message: str) -> None:
        super().__init__(message)
        self.code = code

    @property
    def reply(self) -> Refusal:
        return Refusal(code=self.code, message=str(self))
