"""The booth's side of facelab. Importing this loads no PsychoPy, so a lab's own script can use `connect` too."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from faceclient.connection import Unreachable
    from faceclient.session import Booth, Session, Trial, connect
    from facecommon.errors import FacelabError
    from facecommon.messages import Refused

__all__ = ["Booth", "FacelabError", "Refused", "Session", "Trial", "Unreachable", "connect"]


def __getattr__(name: str) -> Any:
    """Loaded on first use, which keeps `faceclient --help` quick."""
    if name not in __all__:
        raise AttributeError(name)
    from faceclient import session

    return getattr(session, name)
