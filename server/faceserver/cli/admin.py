"""Commands for looking after a study's data. All work while it is served."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from facecommon.errors import FacelabError
from facecommon.names import folded
from faceserver.cli.common import HERE, Folder, open_study, show, table

if TYPE_CHECKING:
    from faceserver.upkeep.withdrawal import Holdings, Withdrawal

Participant = Annotated[str, typer.Argument(metavar="ID")]
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask.")]

_HEADINGS = {
    "answers": "These copies still hold their answers:",
    "row": "These copies still hold their row of the participant list:",
    "mistyped": "These copies have their ID, and perhaps their row, on someone who typed it by mistake:",
    "unknown": "These copies may hold them, but were moved or deleted, or cannot be read:",
}


def withdraw(participant: Participant, folder: Folder = HERE, yes: Yes = False) -> None:
    """Erase a participant from the study's files, for good."""
    from faceserver.upkeep import withdrawal

    study = open_study(folder)
    holdings = withdrawal.holdings(study, participant)
    similar = [f"{other} is another ID, and is left alone." for other in holdings.similar]
    if not holdings.sessions and not holdings.listed:
        left = _what_is_left(participant, withdrawal.remains(study, participant))
        raise FacelabError("\n".join([f"This study has no participant {participant}.", *similar, *left]))
    if not yes:
        typer.confirm(" ".join([*similar, _question(participant, holdings)]), abort=True)

    result = withdrawal.withdraw(study, participant)
    lines = _what_was_done(participant, result)
    if not result.similar_rows:
        lines += similar
    print(*lines, *_what_is_left(participant, result), sep="\n")
    if any(found.kind in ("backup", "study") and found.holding != "unknown" for found in result.copies):
        print("To clean a backup or another copy of the study, run this command on its folder.")
    print("facelab knows nothing of copies that were made by hand.")


def _question(participant: str, holdings: Holdings) -> str:
    if holdings.sessions:
        return f"Erase {participant} and their {holdings.answers} answers? This cannot be undone"
    return f"{participant} has no session. Erase their row of the participant list? This cannot be undone"


def _what_was_done(participant: str, result: Withdrawal) -> list[str]:
    if result.sessions:
        lines = [f"{participant} is erased from the database, with every session and answer."]
    else:
        lines = [f"The database has no session of {participant}."]
    if result.row_removed:
        lines.append(f"Their row is erased from {result.roster}.")
    elif result.roster and not result.from_panel:
        lines.append(f"Could not find {participant} in {result.roster}, so that file is unchanged.")
    for other in result.similar_rows:
        lines.append(
            f"It has a row {other}, which is how a spreadsheet may have saved {participant}. "
            "If that row is theirs, delete it."
        )
    lines += [
        f"Deleted the report in {folder}. Write it again to have it without them." for folder in result.deleted_reports
    ]
    return lines


def _what_is_left(participant: str, result: Withdrawal) -> list[str]:
    lines = []
    for other in result.mistyped_by:
        lines.append(f"{other} once typed {participant} by mistake and was renamed. That stays on {other}'s record.")
    if result.kept_files:
        lines.append("These files are yours, or changed by you, and were kept. They may mention the person:")
        lines += [f"  {path}" for path in result.kept_files]
    for holding, heading in _HEADINGS.items():
        copies = [f"  {found.kind} {found.path}" for found in result.copies if found.holding == holding]
        if copies:
            lines += [heading, *copies]
    return lines


def correct(
    folder: Folder = HERE,
    participant: Annotated[list[str] | None, typer.Option(metavar="ID", help="Only this person; repeatable.")] = None,
    yes: Yes = False,
) -> None:
    """Take later changes to the participant list, on the record."""
    from faceserver.study import corrections

    study = open_study(folder)
    with study.snapshot() as store:
        people = store.people(pilot=False)
    for name in participant or []:
        if not any(person.key == folded(name) for person in people):
            raise FacelabError(f"This study has no participant {name}.")
    if participant:
        people = [person for person in people if person.key in map(folded, participant)]
    found = corrections.unrecorded(study, people)
    if not found:
        print("There is nothing to correct: the list changes nothing that is stored.")
        return
    rows = ([each.person.participant, each.column, each.old, each.new] for each in found)
    show(table(["Participant", "Column", "Stored", "In the list"], rows))
    if not yes:
        typer.confirm("Are these the same people, and is the list right?", abort=True)
    corrections.record(study, found)
    print("Corrected. The export lists each change in corrections.csv. Write the report again to see them there.")


def rename(old: str, new: str, folder: Folder = HERE) -> None:
    """Mend a mistyped ID. The export keeps the old one on record."""
    from faceserver.upkeep import renaming

    renaming.rename(open_study(folder), old, new)
    print(f"{old} is now {new}. Write the report again to see it there.")


def backup(out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder.")], folder: Folder = HERE) -> None:
    """Copy the study consistently, also while it is served."""
    from faceserver.upkeep.backup import backup as write

    notes = write(open_study(folder), out)
    print(*notes, f"Backed up to {out}. To restore, stop the server and serve a copy of that folder.", sep="\n")
