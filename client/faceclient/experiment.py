"""The booth as participants meet it: ID, instructions, fixation, the pair, thanks, and the next person."""

import math
from contextlib import closing, suppress

from faceclient.keyboard import Keyboard, now, open_device
from faceclient.prompts import Prompts, Quit
from faceclient.screen import Screen
from faceclient.session import Booth, Session, Trial
from facecommon.errors import FacelabError
from facecommon.messages import Conditions, Refused, Side
from facecommon.names import fill

CALM_AFTER_S = 2.0  # a shorter wait just prolongs the fixation
TOO_SLOW_S = 1.0
LAST_SCREEN_S = 4.0  # with --participant, nobody may be there to close the window
_ABOUT_THE_ID = ("bad_id", "pilots_only", "finished", "held")


def run(booth: Booth, participant: str | None, *, pilot: bool, windowed: bool, screen_number: int = 0) -> None:
    """Runs one participant if given; otherwise one after another, until the operator quits."""
    if participant:
        booth.look_up(participant, pilot=pilot)  # a mistyped ID needs no window
    device = open_device()
    with suppress(Quit):
        while True:
            show = booth.welcome.presentation
            with closing(Screen(show, windowed=windowed, number=screen_number)) as screen:
                experiment = Experiment(booth, screen, Keyboard(device, screen.window), pilot)
                if participant:
                    return experiment.run_one(participant)
                experiment.run_until_study_changes()
    return None


class Experiment:
    def __init__(self, booth: Booth, screen: Screen, keyboard: Keyboard, pilot: bool) -> None:
        self._booth, self._screen, self._keyboard, self._pilot = booth, screen, keyboard, pilot
        self._show = booth.welcome.presentation
        self._texts = self._show.texts
        self._sides: dict[str, Side] = {key: side for side, key in self._show.keys.items()}
        self._prompts = Prompts(screen, keyboard, self._texts)
        self._frame_s = min(1 / screen.refresh_hz, 1 / 50)
        self._fixated_at: float | None = None  # None while anything but the cross is up
        self._calm_shown_at = -math.inf
        booth.while_waiting(self._while_waiting)

    def run_one(self, participant: str) -> None:
        try:
            if session := self._open(participant):
                self._run_session(session)
                self._prompts.choose(self._texts["thanks"], "", ("return",), seconds=LAST_SCREEN_S)
            else:
                raise FacelabError(self._texts["different_person"])
        except Refused as refusal:
            self._stopped(refusal, LAST_SCREEN_S)
            raise

    def run_until_study_changes(self) -> None:
        """Between participants the server may be restarted with other settings; the window then opens anew."""
        notice, welcome = "", self._booth.welcome
        label = "\n\n".join([welcome.name, *[self._texts["pilot"]] * self._pilot, self._texts["enter_id"]])
        while True:
            participant = self._prompts.line(f"{notice}\n\n{label}".strip(), self._texts["enter_id_hint"])
            session = None
            try:
                if self._booth.refresh() != welcome:
                    return
                session = self._open(participant)
                notice = "" if session else self._texts["different_person"]
                if session:
                    self._run_session(session)
                    self._prompts.choose(self._texts["thanks"], self._texts["thanks_hint"], ("return",))
            except FacelabError as error:
                if session or (isinstance(error, Refused) and error.code not in _ABOUT_THE_ID):
                    self._stopped(error, math.inf)
                    raise
                notice = str(error)

    def _stopped(self, error: FacelabError, seconds: float) -> None:
        text = f"{self._texts['stopped']}\n\n{error}"
        self._prompts.choose(text, self._texts["stopped_hint"], ("return", "escape"), seconds=seconds)

    def _open(self, participant: str) -> Session | None:
        """None if the operator says that the ID belongs to someone else."""
        standing = self._booth.look_up(participant, pilot=self._pilot)
        if standing.state in ("paused", "held"):
            details = fill(self._texts["details"], time=standing.last_answer_at or "–", **standing.model_dump())
            template = self._texts["take_over" if standing.state == "held" else "resume"]
            text = fill(template, participant=participant, details=details)
            if self._prompts.choose(text, self._texts["resume_hint"], ("return", "n")) == "n":
                return None
        return self._booth.session(participant, take_over=standing.state == "held", pilot=self._pilot)

    def _run_session(self, session: Session) -> None:
        answered_at = None
        for trial in session:
            self._screen.set_progress((trial.position - 1) / trial.total)
            self._screen.load(trial.left, trial.right, trial.question)
            waited = answered_at and now() - answered_at
            if trial.message:
                self._fixated_at = None
                self._prompts.choose(trial.message, self._texts["carry_on"], ("space",))
            answered_at = self._run_trial(trial, waited)

    def _run_trial(self, trial: Trial, waited: float | None) -> float:
        """Returns the time from which the participant waits for the next pair."""
        shown_twice = False
        while True:
            fixated_at = self._hold_fixation()
            onset = self._screen.pair()
            key, rt = self._response(onset)
            if key != "escape":
                break
            self._prompts.confirm_quit()
            shown_twice = True
        conditions = Conditions(
            fixation_s=onset - fixated_at,
            wait_s=waited,
            shown_twice=shown_twice,
            refresh_hz=self._screen.refresh_hz,
            keyboard=self._keyboard.backend,
        )
        if key is None:
            shown = self._screen.page(self._texts["too_slow"])
            trial.timeout(conditions)
            while now() < shown + TOO_SLOW_S:
                self._prompts.escaped()
        self._fixated_at = start = self._screen.fixation()
        if key is not None:
            trial.answer(self._sides[key], rt, conditions)
        return start

    def _hold_fixation(self) -> float:
        """Returns when the next flip will end the fixation, with the time at which it began."""
        start, self._fixated_at = self._fixated_at or self._screen.fixation(), None
        while now() < start + self._show.fixation_s - self._frame_s / 2:
            if self._prompts.escaped():
                start = self._screen.fixation()
        return start

    def _response(self, onset: float) -> tuple[str | None, float]:
        keys, deadline = {*self._sides, "escape"}, onset + (self._show.deadline_s or math.inf)
        hide_at = onset + (self._show.exposure_s or math.inf) - self._frame_s / 2
        press = self._prompts.press(keys, onset, min(hide_at, deadline))
        if press is None and hide_at < deadline:
            self._screen.question_only()
            press = self._prompts.press(keys, onset, deadline)
        return (press.key, press.time - onset) if press and press.time <= deadline else (None, 0.0)

    def _while_waiting(self, seconds: float) -> None:
        if self._prompts.escaped() or (seconds > CALM_AFTER_S and now() > self._calm_shown_at + 1):
            self._fixated_at = None
            self._calm_shown_at = self._screen.page(self._texts["waiting"])
