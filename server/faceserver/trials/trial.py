"""A trial: some faces, and the response to them."""

import hashlib
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from faceserver.formats import Format, Response
from faceserver.formats.base import Points

if TYPE_CHECKING:
    from facecommon.messages import Kind

# What chose a trial's faces, where neither the model's choice rule nor the validation rule did.
RANDOM = "random"
REPEAT = "repeat"
CATCH = "catch"
FALLBACK = "fallback"  # random faces, standing in for some that could not be chosen or drawn


@dataclass(frozen=True, eq=False, kw_only=True)
class TrialRecord:
    position: int  # in the session, from 1
    task: str
    trial: int  # in the task, from 1
    kind: Kind
    format: Format
    points: Points
    chosen_by: str = RANDOM
    roles: tuple[str, ...] = ()  # in validation, what each face stands for
    best_place: int | None = None  # of the model's favourite; None where the faces do not depend on the model
    repeat_of: int | None = None  # a trial number in the same task
    likeliest: tuple[Response, ...] = ()  # for look-ahead; not stored
    thumbnails: tuple[bytes, ...] = field(default=(), repr=False)
    hold: int | None = None  # that it was last sent to
    answered_at: str | None = None
    response: Response | None = None  # None before the answer, and after a timeout
    rt_s: float | None = None
    # As in the messages' `Conditions`.
    shown_twice: bool = False
    interrupted: bool = False
    mouse: bool = False
    fixation_s: float | None = None
    exposure_s: float | None = None
    wait_s: float | None = None
    refresh_hz: float | None = None
    keyboard: str | None = None
    face_css_px: float | None = None
    face_device_px: float | None = None
    left_full_screen: bool = False

    @property
    def faces_id(self) -> str:
        return hashlib.sha256(self.points.tobytes()).hexdigest()[:16]

    @property
    def fallback(self) -> bool:
        return self.chosen_by == FALLBACK

    @property
    def decision_time_s(self) -> float | None:
        """The response time, unless it measures something other than one look at the faces."""
        if self.shown_twice or self.interrupted or self.left_full_screen:
            return None
        return self.rt_s
