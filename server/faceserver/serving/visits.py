"""Where a person stands, and whether another visit may begin."""

from datetime import date, datetime, timedelta

from facecommon import messages as m
from facecommon.messages import Refused
from facecommon.names import fill
from faceserver.serving.flow import Flow
from faceserver.storage.records import SessionRecord
from faceserver.storage.store import Store


class Visits:
    def __init__(self, store: Store, flow: Flow) -> None:
        self._store, self._flow = store, flow
        self._settings = flow.settings

    def standing(self, session: SessionRecord) -> m.Standing:
        holds = self._store.holds(session=session.id)
        state: m.State
        if session.finished and self._flow.due(session) is None:
            state = "returning" if session.visit < self._settings.visits else "finished"
        elif any(hold.state == "active" for hold in holds):
            state = "held"
        else:
            state = "paused" if holds else "new"
        return m.Standing(
            state=state,
            answered=session.answered,
            total=session.total,
            visit=session.visit,
            visits=self._settings.visits,
            language=session.person.language,
            booth=holds[-1].booth if holds else None,
            last_answer_at=f"{_local(session.last_answer_at):%Y-%m-%d %H:%M:%S}" if session.last_answer_at else None,
        )

    def check_gap(self, last: SessionRecord) -> None:
        """In calendar days, so that someone who comes back a week later but earlier in the day is not sent home."""
        if last.person.pilot or not self._settings.visit_gap_days:
            return
        earliest = _local(last.last_answer_at or last.started_at).date() + timedelta(self._settings.visit_gap_days)
        if date.today() < earliest:
            raise self.refusal("too_early", last, date=earliest)

    def refusal(self, code: m.Code, session: SessionRecord, **more: object) -> Refused:
        """Worded by the study's text of the same name, in the person's language."""
        standing = self.standing(session)
        details = standing.model_dump() | {"time": standing.last_answer_at or "–"} | more
        template = self._flow.worded(session.person.language).text[code]
        return Refused(code, fill(template, participant=session.person.participant, **details))


def _local(moment: str) -> datetime:
    return datetime.fromisoformat(moment).astimezone()
