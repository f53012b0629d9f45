"""Every message between the server and a booth or browser. docs/protocol.md describes the exchange."""

from facecommon.messages.base import Message, PageValue
from facecommon.messages.refusals import RETRY_CODES, Code, Refusal, Refused
from facecommon.messages.replies import (
    Completion,
    Done,
    Faces,
    FormatName,
    Greeting,
    Kind,
    Layout,
    Page,
    Presentation,
    Reply,
    Side,
    Standing,
    State,
    Waiting,
    Welcome,
)
from facecommon.messages.requests import (
    Answer,
    BoothRequest,
    BrowserRequest,
    Conditions,
    Greet,
    Hello,
    InSession,
    Join,
    Leave,
    LookUp,
    Next,
    Open,
    PageReply,
    Ping,
    Request,
    Sample,
)

__all__ = [
    "RETRY_CODES", "Answer", "BoothRequest", "BrowserRequest", "Code", "Completion", "Conditions", "Done", "Faces",
    "FormatName", "Greet", "Greeting", "Hello", "InSession", "Join", "Kind", "Layout", "Leave", "LookUp", "Message",
    "Next", "Open", "Page", "PageReply", "PageValue", "Ping", "Presentation", "Refusal", "Refused", "Reply", "Request",
    "Sample", "Side", "Standing", "State", "Waiting", "Welcome",
]  # fmt: skip
