"""The columns that describe people: those of the participant list, and the answers to questions."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from faceserver.analysis.columns import known_of
from faceserver.analysis.dataset import Records
from faceserver.export import codebook
from faceserver.files.tables import column_name
from faceserver.settings.pages import Question


@dataclass(frozen=True, kw_only=True)
class Described:
    meaning: str
    cells: dict[int, str | None]  # by session
    written_by: Literal["anyone", "participant", "study"] = "anyone"  # whose words it holds


def described_columns(records: Records) -> dict[str, Described]:
    """A name that both the list and a question have gives three columns: the report's value, and each source's."""
    listed = dict.fromkeys(name for person in records.people for name in person.about)
    asked = {}
    for question in records.design.settings.questions:
        as_listed = column_name(question.name)
        asked[as_listed if as_listed in listed else question.name] = question
    names = [*(listed | asked)]
    columns: dict[str, Described] = {}

    def add(name: str, prefix: str, column: Described) -> None:
        if name in codebook.SESSIONS or name in columns:
            name = _unused(name, prefix, [*codebook.SESSIONS, *names, *columns])
        columns[name] = column

    for name in names:
        if name in listed and name in asked:
            add(name, "merged_", _merged(records, asked[name]))
        if name in listed:
            add(name, "listed_", _listed(records, name))
        if name in asked:
            add(name, "answer_", _answered(records, asked[name]))
    return columns


def _unused(name: str, prefix: str, taken: Collection[str]) -> str:
    while name in taken:
        name = prefix + name
    return name


def _listed(records: Records, name: str) -> Described:
    return Described(
        meaning="From the participant list, as stored at enrolment or corrected since.",
        cells={session.id: session.person.about.get(name) for session in records.sessions},
    )


def _answered(records: Records, question: Question) -> Described:
    meaning = f"The answer to “{question.text}”; empty if it was skipped or not reached."
    cells = {session.id: session.person.answers.get(question.name) for session in records.sessions}
    if question.type == "choice":
        return Described(meaning=f"{meaning} One of: {'; '.join(question.options)}.", cells=cells, written_by="study")
    if question.type == "text":
        return Described(meaning=meaning, cells=cells, written_by="participant")
    return Described(meaning=meaning, cells=cells)


def _merged(records: Records, question: Question) -> Described:
    column = column_name(question.name)
    return Described(
        meaning="As the report takes it: from the participant list, or else from the question of this name.",
        cells={session.id: known_of(session.person).get(column) for session in records.sessions},
        written_by="participant" if question.type == "text" else "anyone",
    )
