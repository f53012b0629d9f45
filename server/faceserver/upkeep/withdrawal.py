"""Erasing a person, also while the server runs, and checking that they are gone."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from facecommon.errors import FacelabError
from facecommon.names import folded
from faceserver.files.copies import Source, copies_of, forget_copy, no_copying
from faceserver.files.inherited import REPORT_LIST
from faceserver.files.marks import files_under, marks_in
from faceserver.files.outputs import Output
from faceserver.files.scratch import UNFINISHED, clear_abandoned
from faceserver.storage.records import Person
from faceserver.storage.store import Store
from faceserver.study.folder import Study
from faceserver.study.roster import find_roster, lookalikes, read_roster, remove_from_roster
from faceserver.upkeep.tracing import Trace, trace

_REPORT_KINDS = ("report", "demo faces")
_PARTIAL_FILE = re.compile(r"\.[0-9a-f]{16}\.partial")


@dataclass(kw_only=True)
class Holdings:
    """What a study holds under one ID."""

    sessions: int  # pilots included
    answers: int
    listed: bool
    similar: list[str]  # other IDs: the same number to a spreadsheet, or this one after a panel's name


@dataclass(kw_only=True)
class Withdrawal:
    """What was done and checked, and what is left."""

    sessions: int = 0
    from_panel: bool = False  # and so not expected in the list
    roster: Path | None = None
    row_removed: bool = False
    similar_rows: list[str] = field(default_factory=list)  # left in the list, though one may be theirs
    deleted_reports: list[Path] = field(default_factory=list)
    kept_files: list[Path] = field(default_factory=list)  # the user's own, in places where the person was
    mistyped_by: list[str] = field(default_factory=list)  # who first took part under this ID by mistake
    copies: list[Trace] = field(default_factory=list)


def holdings(study: Study, participant: str) -> Holdings:
    key = folded(participant)
    roster = study.roster() or {}
    with study.snapshot() as store:
        people = store.people()
        sessions = [session for session in store.sessions() if session.person.key == key]
    names = {other: row["participant"] for other, row in roster.items()}
    names |= {person.key: person.participant for person in people}
    on_panels = [other for other in names if other.partition(":")[2] == key]
    return Holdings(
        sessions=len(sessions),
        answers=sum(session.answered for session in sessions),
        listed=key in roster,
        similar=[names[other] for other in lookalikes(key, names) + on_panels],
    )


def remains(study: Study, participant: str) -> Withdrawal:
    """For an ID that the study does not have: where it still appears. Changes nothing."""
    key = folded(participant)
    with study.snapshot() as store:
        copies = [found for found in trace(study, store, key) if found.holding != "unknown"]
        return Withdrawal(mistyped_by=_mistyped_by(store, key), copies=copies)


def withdraw(study: Study, participant: str) -> Withdrawal:
    key = folded(participant)
    study.roster()  # if it cannot be read, it cannot be cleaned: stop before anything is half done
    with no_copying(study.folder), study.store() as store:
        _clear_unfinished(study, store)
        result = Withdrawal(copies=trace(study, store, key), mistyped_by=_mistyped_by(store, key))
        for folder in (study.report_folder, study.pilot_report_folder):
            _delete_report(study, store, folder, result)
            _delete_report(study, store, folder.with_name(f"{folder.name}-joined"), result)
        _clean_roster(study, key, result)
        # The database goes last: as long as it has the person, an interrupted withdrawal can be run again.
        with store.transaction():
            for person in store.people(key=key):
                result.from_panel = _came_by_panel(store, person)
                result.sessions += _delete(store, person)
        store.compact()
        if store.people(key=key):
            raise FacelabError("A booth has just begun a new session under this ID. End it, and withdraw again.")
        result.kept_files += _copies_by_hand(study, store, result)
    return result


def _came_by_panel(store: Store, person: Person) -> bool:
    return any(link.panel for session in store.sessions(person=person.id) for link in store.links(id=session.link))


def _delete(store: Store, person: Person) -> int:
    """Only the numbers of their sessions stay, so that the methods can count withdrawals."""
    numbers = [str(session.id) for session in store.sessions(person=person.id)]
    detail = f"session {', '.join(numbers)}"
    if person.pilot:
        detail += " (pilot)"
    store.delete(person)
    store.add_event(None, "withdrawn", detail)
    return len(numbers)


def _mistyped_by(store: Store, key: str) -> list[str]:
    mistakes = {event.person for event in store.events() if event.what == "renamed" and folded(event.detail) == key}
    return [person.participant for person in store.people() if person.id in mistakes and person.key != key]


def _clear_unfinished(study: Study, store: Store) -> None:
    """What killed commands have left half written."""
    for copy in copies_of(store.study_id, study.folder):
        if copy.kind == UNFINISHED:
            clear_abandoned(copy.path.parent)
            if copy.path.parent.is_dir() and not copy.path.exists():
                forget_copy(Source(store.study_id, (), study.folder), UNFINISHED, copy.path)
    for path in study.folder.iterdir():
        if _PARTIAL_FILE.fullmatch(path.name):
            path.unlink(missing_ok=True)


def _delete_report(study: Study, store: Store, folder: Path, result: Withdrawal) -> None:
    """A report can be written again, so it goes unless the register shows that the person is not in it."""
    place = folder.resolve()
    registered = {copy.kind for copy in copies_of(store.study_id, study.folder) if copy.path == place}
    holding = {found.kind for found in result.copies if found.path == place}
    touched = False
    for kind in _REPORT_KINDS:
        output = Output(folder=folder, kind=kind, names=["index.html"])
        earlier = output.earlier()
        if kind in registered and kind not in holding:
            continue
        result.copies = [found for found in result.copies if (found.kind, found.path) != (kind, place)]
        if earlier is None:
            touched = touched or kind == "report"  # the user's notes may be all that is left of one
            continue
        if earlier.studies and store.study_id not in earlier.studies:
            continue
        touched = True
        if earlier.present(folder) != earlier.changed(folder) and folder not in result.deleted_reports:
            result.deleted_reports.append(folder)
        if not output.remove():
            forget_copy(Source(store.study_id, (), study.folder), kind, folder)

    if touched and folder.is_dir():
        others = {name for mark in marks_in(folder) if mark.kind not in _REPORT_KINDS for name in mark.files}
        names = [name for name in files_under(folder) if name not in others and not name.startswith(".facelab-")]
        result.kept_files += [folder / name for name in names]


def _clean_roster(study: Study, key: str, result: Withdrawal) -> None:
    path = find_roster(study.folder)
    if path is None:
        return
    before = read_roster(path)
    result.roster = path
    result.row_removed = remove_from_roster(path, key)
    after = read_roster(path)
    if after.keys() != before.keys() - {key}:
        raise FacelabError(f"{path} changed while it was being cleaned. Check it, and withdraw again.")
    if not result.row_removed:
        result.similar_rows = [after[other]["participant"] for other in lookalikes(key, after)]


def _copies_by_hand(study: Study, store: Store, result: Withdrawal) -> list[Path]:
    """Such as "participants (old).csv", study.sqlite.bak and a renamed report, if they lie in the study's folder."""
    cleaned = {study.store_path, study.store_path.with_name(f"{study.store_path.name}-journal"), result.roster}
    known = {copy.path for copy in copies_of(store.study_id, study.folder)} | {found.path for found in result.copies}
    known |= {path.parent.resolve() for path in result.kept_files}
    found = []
    for path in sorted(study.folder.iterdir()):
        if path in cleaned or path.resolve() in known:
            continue
        if path.is_file():
            is_copy = "participant" in folded(path.name) or ".sqlite" in folded(path.name)
        else:
            is_copy = _holds_results(path, store.study_id)
        if is_copy:
            found.append(path)
    return found


def _holds_results(folder: Path, study_id: str) -> bool:
    try:
        if any(study_id in mark.studies and mark.present(folder) for mark in marks_in(folder)):
            return True
        return any((folder / name).exists() for name in (REPORT_LIST, "study.sqlite", "trials.csv"))
    except OSError:
        return False
