"""Finding people, storing new ones, and starting their sessions."""

from collections.abc import Mapping

from facecommon import messages as m
from facecommon.errors import FacelabError
from facecommon.messages import Refused
from facecommon.names import checked, folded
from faceserver.serving.admission import Admit, Newcomer
from faceserver.serving.flow import Flow
from faceserver.settings.schema import Settings
from faceserver.storage.records import Origin, Person, SessionRecord
from faceserver.storage.store import Store
from faceserver.trials.schedule import derive_seed, next_task_order, schedule


class Enrolment:
    def __init__(self, store: Store, design_id: int, flow: Flow, admit: Admit) -> None:
        self._store, self._design_id, self._flow, self._admit = store, design_id, flow, admit

    def latest_session(self, participant: str, *, pilot: bool) -> SessionRecord | None:
        people = self._store.people(key=folded(participant), pilot=pilot, design=self._design_id)
        return self._store.sessions(person=people[0].id)[-1] if people else None

    def newcomer(self, participant: str, *, pilot: bool, listed: bool = True) -> Newcomer:
        """Checks that someone may start. People from a panel are not `listed`."""
        try:
            participant = checked(participant)
        except FacelabError as error:
            raise Refused("bad_id", str(error)) from None
        if pilot:
            return Newcomer(participant)
        return self._admit(participant, first=self._store.frozen_design() is None, listed=listed)

    def enrol(
        self, newcomer: Newcomer, replies: Mapping[str, m.PageValue], *, pilot: bool, origin: Origin | None = None
    ) -> SessionRecord | m.Page:
        """A page means that the newcomer must reply to it first, and that nothing was stored."""
        entry = self._flow.entry(self._flow.listed_language(newcomer.participant, newcomer.about), replies)
        if isinstance(entry, m.Page):
            return entry
        person = self._store.add_person(
            newcomer.participant,
            pilot=pilot,
            design=self._design_id,
            about=newcomer.about,
            language=entry.language,
            consent_version=entry.consent_version,
        )
        return start_session(self._store, self._flow.settings, person, visit=1, origin=origin)

    def next_visit(self, last: SessionRecord, origin: Origin | None = None) -> SessionRecord:
        return start_session(self._store, self._flow.settings, last.person, visit=last.visit + 1, origin=origin)


def start_session(
    store: Store, settings: Settings, person: Person, visit: int, origin: Origin | None = None
) -> SessionRecord:
    seed = derive_seed(settings.seed, person.key, person.pilot)
    while store.has_seed(seed):  # an earlier visit has it, or someone who once had the ID by mistake
        seed = derive_seed(seed)
    tasks = [task.name for task in settings.tasks]
    task_order = next_task_order(tasks, _orders_of_peers(store, person, visit) if len(tasks) > 1 else [])
    slots = schedule(settings, seed, task_order, online=origin is not None)
    return store.add_session(person, visit=visit, seed=seed, slots=slots, origin=origin)


def _orders_of_peers(store: Store, person: Person, visit: int) -> list[tuple[str, ...]]:
    """Task orders are balanced within each group."""

    def stratum(someone: Person) -> tuple[str, bool, int]:
        return folded(someone.about.get("group", "")), someone.pilot, someone.design

    return [other.task_order for other in store.sessions(visit=visit) if stratum(other.person) == stratum(person)]
