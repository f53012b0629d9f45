"""Takes out of the tables whatever says who took part, or when and where."""

import re
import secrets
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from facecommon.errors import FacelabError
from facecommon.names import folded, suggestion
from faceserver.analysis.dataset import Records
from faceserver.export import codebook
from faceserver.export.described import described_columns
from faceserver.export.sheet import Sheet
from faceserver.files.outputs import STUDY_PREFIX
from faceserver.files.tables import column_name
from faceserver.storage.records import Person

FEWEST_ALIKE = 3  # with two, each knows the other's row
MAX_LABEL_LETTERS = 40
_SHORTEST_TELLING_ID = 3  # a shorter one turns up in a cell by chance

_MEANINGS = {
    "participant": "A random code, made for this data set alone.",
    "study_id": "A random code that tells this data set from any other.",
}
_LETTERS = "bcdfghjkmnpqrstvwxz"  # no digits and no vowels, so a code is neither a number nor a word
_REVEALING = {
    "an e-mail or web address": re.compile(r"\S@\S|://|www\."),
    "a time of day": re.compile(r"\d:\d\d|\d\s?[ap]m\b|\d時"),
    "a telephone or other long number": re.compile(r"(?<![.,\d])(\d[ ()/-]{0,2}){7}"),
    "free text": re.compile(rf"\n|.{{{MAX_LABEL_LETTERS + 1}}}"),
}


@dataclass(frozen=True)
class Disguise:
    """New IDs and session numbers in a random order. They are kept nowhere, so nobody can undo them."""

    codes: dict[str, str]  # by participant
    numbers: dict[int, int]  # by session
    study: str

    @classmethod
    def of(cls, sessions: Sheet) -> Disguise:
        participants = {str(row["participant"]) for row in sessions.rows}
        keys = {folded(participant) for participant in participants}
        codes: dict[str, str] = {}
        for participant in participants:
            codes[participant] = _new_code(keys, codes.values())
        ordered = sorted(sessions.rows, key=lambda row: (codes[str(row["participant"])], row["visit"]))
        numbers = {int(str(row["session"])): number for number, row in enumerate(ordered, 1)}
        return cls(codes, numbers, STUDY_PREFIX + _new_code(keys, ()) + _new_code(keys, ()))

    def applied(self, sheet: Sheet, kept: Collection[str]) -> Sheet:
        """`kept` names the columns about people that stay."""
        withheld = {*codebook.PRIVATE, *sheet.typed} - set(kept)
        columns = {
            name: _MEANINGS.get(name, meaning) for name, meaning in sheet.columns.items() if name not in withheld
        }
        rows = []
        for row in sheet.rows:
            disguised = row | {
                "participant": self.codes[str(row["participant"])],
                "session": self.numbers[int(str(row["session"]))],
                "study_id": self.study,
            }
            rows.append({name: disguised.get(name) for name in columns})
        rows.sort(key=lambda row: int(str(row["session"])))
        return Sheet(sheet.name, columns, rows, typed=[name for name in sheet.typed if name in columns])


def _new_code(keys: Collection[str], taken: Collection[str]) -> str:
    while True:
        code = "".join(secrets.choice(_LETTERS) for _ in range(8))
        if code not in taken and not any(key in code for key in keys if len(key) > 1):
            return code


def checked_columns(named: Sequence[str], records: Records) -> list[str]:
    """The columns about people that the researcher names, as the table spells them."""
    described = described_columns(records)
    known = {column_name(name): name for name in described}
    columns = []
    for name in named:
        column = known.get(column_name(name))
        if column is None:
            stored = ", ".join(described) or "none"
            raise FacelabError(
                f"No column {name} is stored with the participants (there are: {stored}).{suggestion(name, known)}"
            )
        if described[column].written_by == "participant":
            raise FacelabError(f"{column} is free text, which open data never holds.")
        if described[column].written_by == "anyone":
            for session in records.sessions:
                _refuse_revealing(column, described[column].cells[session.id] or "", session.person)
        columns.append(column)
    return list(dict.fromkeys(columns))


def _refuse_revealing(column: str, cell: str, person: Person) -> None:
    cell = folded(cell)
    found = [what for what, pattern in _REVEALING.items() if pattern.search(cell)]
    own_id = person.key.rpartition(":")[2]  # without a panel's name
    if len(own_id) >= _SHORTEST_TELLING_ID and own_id in cell:
        found.append("their ID")
    if found:
        raise FacelabError(
            f"The column {column} cannot go into open data: for {person.participant} it holds {found[0]}. "
            "Leave it out, or put a coarser column into the list and run `faceserver correct`."
        )


def singled_out(sessions: Sheet, columns: Sequence[str]) -> dict[str, int]:
    """The people whose values, taken together, few others share; each with how many have those values."""
    values = {str(row["participant"]): tuple(row.get(column) or "" for column in columns) for row in sessions.rows}
    counts = Counter(values.values())
    if len(counts) == 1:
        return {}
    return {participant: counts[cells] for participant, cells in values.items() if counts[cells] < FEWEST_ALIKE}
