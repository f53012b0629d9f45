"""The session rules. No sockets, threads or files: a request goes in, the store changes, a reply comes out.

Any request may come again. A rule therefore recognises work that it has already done, and refuses before it writes.
"""

from dataclasses import dataclass, replace

import structlog

from facecommon import __version__
from facecommon import messages as m
from facecommon.messages import Refused
from faceserver.serving.admission import Admit
from faceserver.serving.enrolment import Enrolment
from faceserver.serving.flow import Flow
from faceserver.serving.presentation import message, presentation
from faceserver.serving.principal import Principal
from faceserver.serving.visits import Visits
from faceserver.settings.schema import Settings
from faceserver.storage.records import Hold, SessionRecord
from faceserver.storage.store import Store
from faceserver.trials.schedule import Slot
from faceserver.trials.trial import TrialRecord

log = structlog.get_logger()

_BEHIND = (
    "The server knows less of this session than the booth does: it was probably restored from an older backup. "
    "Start it on the newest copy of the study. If there is none, enter the ID again to go on from what it has."
)


@dataclass(frozen=True)
class Turn:
    """A session at the moment when its holder may be sent the next trial."""

    session: SessionRecord
    hold: Hold
    slot: Slot


class Rules:
    def __init__(self, store: Store, design_id: int, name: str, admit: Admit) -> None:
        self._store, self._design_id, self._name = store, design_id, name
        self.design = store.designs()[design_id]
        self._settings = self.design.settings
        self._study_id = store.study_id
        self.presentation = presentation(self.design)
        self.flow = Flow(self._settings)
        self.visits = Visits(store, self.flow)
        self.enrolment = Enrolment(store, design_id, self.flow, admit)

    def hello(self, booth: Principal) -> m.Welcome:
        return m.Welcome(
            study=self._study_id,
            name=self._name,
            booth=booth.name,
            facelab_version=__version__,
            presentation=self.presentation,
        )

    def look_up(self, request: m.LookUp) -> m.Standing:
        self.check_study(request.study)
        session = self.enrolment.latest_session(request.participant, pilot=request.pilot)
        if session is None:
            newcomer = self.enrolment.newcomer(request.participant, pilot=request.pilot)
            return m.Standing(
                state="new",
                answered=0,
                total=self._settings.session_length,
                visit=1,
                visits=self._settings.visits,
                language=self.flow.listed_language(newcomer.participant, newcomer.about),
            )
        return self.visits.standing(session)

    def open(self, booth: Principal, request: m.Open) -> m.Standing | m.Page:
        """A page means that the newcomer must reply to it first, and that nothing was stored."""
        self.check_study(request.study)
        with self._store.transaction():
            repeated = self.reopened(booth, request)
            if repeated:
                return repeated
            latest = self.enrolment.latest_session(request.participant, pilot=request.pilot)
            if latest:
                return self.grant(booth, self._continue(latest, request), request.token)
            newcomer = self.enrolment.newcomer(request.participant, pilot=request.pilot)
            session = self.enrolment.enrol(newcomer, request.replies, pilot=request.pilot)
            if isinstance(session, m.Page):
                return session
            return self.grant(booth, session, request.token)

    def reopened(self, principal: Principal, request: m.Open | m.Join) -> m.Standing | None:
        """The reply, if this request has been carried out before."""
        if self._store.holds(token=request.token) or self._store.was_withdrawn(request.token):
            return self.visits.standing(self.held(principal, request)[0])
        return None

    def grant(self, principal: Principal, session: SessionRecord, token: str) -> m.Standing:
        self._store.add_hold(session, token, principal.name, principal.key)
        log.info("session opened", session=session.id, booth=principal.name, answered=session.answered)
        return self.visits.standing(session)

    def turn(self, principal: Principal, request: m.Next) -> Turn | m.Page | m.Done:
        session, hold = self.held(principal, request)
        if request.position > session.answered + 1:
            raise Refused("server_behind", _BEHIND)
        if request.position <= session.answered:
            raise Refused("stale", f"Trial {request.position} has already been answered.")
        page = self.flow.due(session)
        if page:
            return page
        slot = self._store.slot(session.id, request.position)
        return Turn(session, hold, slot) if slot else m.Done()

    def commit(self, turn: Turn, trial: TrialRecord) -> m.Faces:
        """Stores the trial that is about to be sent."""
        with self._store.transaction():
            sent = self._store.trial(turn.session.id, trial.position)
            if sent is None or sent.faces_id != trial.faces_id:
                self._store.put_trial(turn.session.id, replace(trial, hold=turn.hold.id, shown_twice=False))
            elif sent.hold != turn.hold.id:
                self._store.put_trial(turn.session.id, replace(trial, hold=turn.hold.id, shown_twice=True))
        worded = self.flow.worded(turn.session.person.language)
        task = worded.task(trial.task)
        return m.Faces(
            faces_id=trial.faces_id,
            position=trial.position,
            trial=trial.trial,
            task=trial.task,
            kind=trial.kind,
            question=task.question,
            worst_question=task.worst_question or None,
            labels=task.labels,
            message=self._message(turn, worded),
            points=trial.points.tolist(),
        )

    def answer(self, principal: Principal, request: m.Answer) -> m.Done:
        if (request.response is None) != (request.rt_s is None):
            raise Refused("malformed", "A response needs a response time, and a timeout has none.")
        response = None if request.response is None else tuple(request.response)
        with self._store.transaction():
            session, _ = self.held(principal, request)
            trial = self._store.trial(session.id, request.position)
            if trial is None:
                raise Refused("server_behind", _BEHIND)
            if trial.faces_id != request.faces_id:
                raise Refused("conflict", f"This answer is to other faces than the server's trial {trial.position}.")
            if response is not None and response not in trial.format.responses:
                raise Refused("malformed", f"{request.response} is no response to this {trial.format.name} trial.")
            if trial.answered_at:
                if trial.response != response:
                    raise Refused("conflict", f"Trial {trial.position} already has another answer.")
                return m.Done()
            self._store.put_answer(session.id, request)
        if request.position == session.total:
            log.info("session finished", session=session.id, booth=principal.name)
        return m.Done()

    def page_reply(self, principal: Principal, request: m.PageReply) -> m.Done:
        with self._store.transaction():
            session, _ = self.held(principal, request)
            self.flow.record(self._store, session, request)
        return m.Done()

    def leave(self, principal: Principal, request: m.Leave) -> int | None:
        """Returns the number of the session, if this principal still held it."""
        with self._store.transaction():
            if self._store.was_withdrawn(request.token):
                return None
            hold = self._hold(principal, request)
            self._store.release(hold)
        return hold.session if hold.state == "active" else None

    def check_study(self, study_id: str) -> None:
        if study_id != self._study_id:
            raise Refused(
                "other_study",
                f"The server is now running another study ({self._name}), so nothing was stored. "
                "Start it on the first study again, then resume the session.",
            )

    def _hold(self, principal: Principal, request: m.InSession | m.Open | m.Join) -> Hold:
        self.check_study(request.study)
        holds = self._store.holds(token=request.token)
        if not holds and self._store.was_withdrawn(request.token):
            raise Refused("withdrawn", self._settings.text["withdrawn"])
        if not holds:
            raise Refused("server_behind", _BEHIND)
        if holds[0].booth_key != principal.key:
            raise Refused("not_yours", "This session was opened by another booth.")
        return holds[0]

    def held(self, principal: Principal, request: m.InSession | m.Open | m.Join) -> tuple[SessionRecord, Hold]:
        hold = self._hold(principal, request)
        (session,) = self._store.sessions(id=hold.session)
        if hold.state == "taken_over":
            raise self.visits.refusal("taken_over", session)
        if hold.state == "left":
            raise Refused("stale", "This booth has left the session. Open it again to carry on.")
        if session.person.design != self._design_id:
            raise Refused("other_study", "The study's settings changed during this pilot session. Start a new one.")
        return session, hold

    def _continue(self, latest: SessionRecord, request: m.Open) -> SessionRecord:
        """The session that someone who is enrolled goes on with."""
        state = self.visits.standing(latest).state
        if state == "finished" or (state == "held" and not request.take_over):
            raise self.visits.refusal(state, latest)
        if state != "returning":
            return latest
        self.visits.check_gap(latest)
        if not request.new_visit:
            raise self.visits.refusal("returning", latest)
        return self.enrolment.next_visit(latest)

    def _message(self, turn: Turn, worded: Settings) -> str | None:
        slot, opening = turn.slot, self._opening(turn)
        if opening is None:
            return None
        before = self._store.slot(turn.session.id, slot.position - 1)
        ended = worded.task(before.task) if before and before.task != slot.task else None
        return message(worded, worded.task(slot.task), opening, practice=slot.kind == "practice", after=ended)

    def _opening(self, turn: Turn) -> str | None:
        """The name of the text that comes before the trial."""
        position, limit = turn.slot.position, self._settings.timing.pause_after
        if position == turn.hold.first_position:
            return "instructions"
        if turn.slot.opening:
            return turn.slot.opening
        recent = self._store.trials(turn.session.id, position - limit, position - 1)
        if len(recent) == limit and all(trial.response is None for trial in recent):
            return "pause"
        return None
