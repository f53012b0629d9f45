"""One trial on the screen: fixation, faces, response, and what was measured on the way."""

import math
from dataclasses import dataclass, field

from faceclient.artist import Picture
from faceclient.controls import CLICK, Press, now
from faceclient.fit import grids
from faceclient.formats import VIEWS, Target, View
from faceclient.prompts import Prompts
from faceclient.trial import Trial
from facecommon.messages import Conditions, Presentation
from facecommon.names import fill

CALM_AFTER_S = 2.0  # a shorter wait just prolongs the fixation
CALM_REDRAW_S = 1.0
TOO_SLOW_S = 1.0


@dataclass
class Showing:
    """One appearance of a trial's faces."""

    fixated_at: float
    onset: float
    hidden_at: float | None = None  # if the exposure ran out
    picks: list[int] = field(default_factory=list)
    presses: list[Press] = field(default_factory=list)
    timed_out: bool = False
    escaped: bool = False


class TrialRunner:
    def __init__(self, prompts: Prompts, presentation: Presentation) -> None:
        self._prompts, self._presentation = prompts, presentation
        self._screen, self._controls, self._artist = prompts.screen, prompts.screen.controls, prompts.screen.artist
        self._cross, self._progress = self._screen.layer(), self._screen.layer()
        self._faces, self._surroundings = self._screen.layer(), self._screen.layer()
        self._half_frame_s = self._screen.refresh.frame_s / 2
        self._fixated_at: float | None = None  # None while anything but the cross is up
        self._answered_at: float | None = None
        self._calm_shown_at = -math.inf

    def start_afresh(self) -> None:
        """After anything else has been on the screen."""
        self._fixated_at = self._answered_at = None

    def run(self, trial: Trial) -> None:
        """Leaves the cross up, so that the next faces arrive during their fixation."""
        view = VIEWS[trial.response](trial, self._artist, grids(self._presentation)[trial.task])
        self._load(trial, view)
        waited_s = None if self._answered_at is None else now() - self._answered_at
        if trial.message:
            self._fixated_at = None
            self._prompts.choose(trial.message, self._prompts.texts["carry_on"], ("space",))

        showing, shown_twice = self._show(view), False
        while showing.escaped:
            self._prompts.confirm_quit()
            self._surroundings.load(view.surroundings([]))
            showing, shown_twice = self._show(view), True
        conditions = self._conditions(showing, waited_s=waited_s, shown_twice=shown_twice)

        if showing.timed_out:
            self._time_out(trial, conditions)
            self._fixated_at = self._answered_at = self._fixate()
        else:
            self._fixated_at = self._answered_at = self._fixate()
            view.answer(showing.picks, showing.presses[0].time - showing.onset, conditions)

    def while_waiting(self, seconds: float, trouble: str | None) -> None:
        """Keeps the window alive while the server is slow or away."""
        overdue = seconds > CALM_AFTER_S and now() > self._calm_shown_at + CALM_REDRAW_S
        if self._prompts.escaped() or overdue:
            self._fixated_at = None
            texts = self._prompts.texts
            hint = fill(texts["trouble"], cause=trouble) if trouble else ""
            self._calm_shown_at = self._screen.show_text(texts["waiting"], hint)

    def _load(self, trial: Trial, view: View) -> None:
        """The slow part, ahead of the onset."""
        placed = zip(trial.faces, view.grid.places(), strict=True)
        self._faces.load([Picture(face, left=box.left, bottom=box.bottom) for face, box in placed])
        self._surroundings.load(view.surroundings([]))
        self._cross.load([self._artist.cross(view.grid)])
        if self._presentation.progress:
            self._progress.load([self._artist.progress((trial.position - 1) / trial.total, view.grid)])

    def _fixate(self) -> float:
        return self._screen.show(self._cross, self._progress)

    def _hold_fixation(self) -> float:
        """Returns when the next flip will end the fixation, with the time at which it began."""
        start = self._fixate() if self._fixated_at is None else self._fixated_at
        self._fixated_at = None
        while now() < start + self._presentation.fixation_s - self._half_frame_s:
            if self._prompts.escaped():
                start = self._fixate()
        return start

    def _show(self, view: View) -> Showing:
        fixated_at = self._hold_fixation()
        onset = self._screen.show(self._surroundings, self._faces, self._progress)
        showing = Showing(fixated_at=fixated_at, onset=onset)
        self._controls.forget_clicks()
        targets = view.targets([])
        self._controls.allow_pointer(any(target.boxes for target in targets))
        while targets:
            press = self._next_press(showing, targets)
            if press is None:
                showing.timed_out = True
                break
            target = _target_of(press, targets)
            if target is None:
                showing.escaped = True
                break
            showing.picks.append(target.number)
            showing.presses.append(press)
            targets = view.targets(showing.picks)
            if targets:
                self._surroundings.load(view.surroundings(showing.picks))
                self._redraw(faces=showing.hidden_at is None)
        self._controls.allow_pointer(False)
        return showing

    def _next_press(self, showing: Showing, targets: list[Target]) -> Press | None:
        """Escape or a pick, unless the deadline comes first. Takes the faces away when their time is up."""

        def wanted(press: Press) -> bool:
            return press.key == "escape" or _target_of(press, targets) is not None

        deadline = showing.onset + (self._presentation.deadline_s or math.inf)
        hide_at = showing.onset + (self._presentation.exposure_s or math.inf) - self._half_frame_s
        press = None
        if showing.hidden_at is None and hide_at < deadline:
            press = self._prompts.press(wanted, since=showing.onset, until=hide_at)
            if press is None:
                showing.hidden_at = self._redraw(faces=False)
        if press is None:
            press = self._prompts.press(wanted, since=showing.onset, until=deadline)
        if press is not None and press.time > deadline and press.key != "escape":
            return None
        return press

    def _redraw(self, *, faces: bool) -> float:
        if faces:
            return self._screen.show(self._surroundings, self._faces, self._progress)
        return self._screen.show(self._surroundings, self._progress)

    def _conditions(self, showing: Showing, *, waited_s: float | None, shown_twice: bool) -> Conditions:
        return Conditions(
            fixation_s=showing.onset - showing.fixated_at,
            exposure_s=None if showing.hidden_at is None else showing.hidden_at - showing.onset,
            wait_s=waited_s,
            shown_twice=shown_twice,
            interrupted=self._controls.was_away_since(showing.onset),
            mouse=any(press.key == CLICK for press in showing.presses),
            refresh_hz=self._screen.refresh.hz,
            keyboard=self._controls.backend,
        )

    def _time_out(self, trial: Trial, conditions: Conditions) -> None:
        shown_at = self._screen.show_text(self._prompts.texts["too_slow"])
        trial.timeout(conditions)
        while now() < shown_at + TOO_SLOW_S:
            self._prompts.escaped()


def _target_of(press: Press, targets: list[Target]) -> Target | None:
    for target in targets:
        if press.key in target.keys:
            return target
        if press.spot is not None and any(box.holds(*press.spot) for box in target.boxes):
            return target
    return None
