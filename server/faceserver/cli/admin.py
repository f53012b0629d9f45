"""Commands for looking after booths and a running study."""

import re
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from faceserver.cli.common import HERE, Folder, new_app, open_study, show, table

if TYPE_CHECKING:
    from rich.console import Group

    from faceserver.analysis.status import Progress

booth = new_app("Enrol and revoke booths. Keys belong to this machine, not to a study.")
Participant = Annotated[str, typer.Argument(metavar="ID")]
WATCHED_FINISHED = 5


@booth.command("add")
def add_booth(
    name: str, out: Annotated[Path | None, typer.Option(metavar="FILE", show_default="NAME.key")] = None
) -> None:
    """Write the key file for a new booth."""
    from faceserver.serving.booths import Booths

    out = out or Path(re.sub(r"[^\w-]+", "_", name.strip()) + ".key")
    Booths().add(name, out)
    print(f"Take {out} to the booth, run `faceclient --enrol {out.name}` there, and delete the file.")


@booth.command("list")
def list_booths() -> None:
    """Name the enrolled booths."""
    from faceserver.serving.booths import Booths

    print("\n".join(entry.name for entry in Booths().enrolled()) or "No booths are enrolled.")


@booth.command("revoke")
def revoke_booth(name: str) -> None:
    """Shut a booth out, at once."""
    from faceserver.serving.booths import Booths

    Booths().revoke(name)
    print(f"{name} is revoked.")


def status(
    folder: Folder = HERE, watch: Annotated[bool, typer.Option("--watch", help="Update until Ctrl-C.")] = False
) -> None:
    """Show each booth and participant, and warning signs."""
    from rich.live import Live

    from faceserver.analysis.status import Status
    from faceserver.serving.booths import Booths

    study, reader, booths = open_study(folder), Status(), Booths()

    def view() -> "Group":
        with study.snapshot() as store:
            rows = reader.read(store)
        heading = f"{study.folder.resolve().name}: the server is {'running' if study.is_served else 'not running'}."
        return _status_view(heading, rows, [entry.name for entry in booths.enrolled()], watch)

    if not watch:
        show(view())
        return
    with suppress(KeyboardInterrupt), Live(view(), auto_refresh=False) as live:
        while True:
            time.sleep(1)
            live.update(view(), refresh=True)


def _status_view(heading: str, rows: "list[Progress]", booths: list[str], brief: bool) -> "Group":
    from rich.console import Group
    from rich.text import Text

    def span(seconds: float | None) -> str:
        if seconds is None:
            return "-"
        unit, size = next(pair for pair in (("d", 86400), ("h", 3600), ("min", 60), ("s", 0)) if seconds >= 2 * pair[1])
        return f"{seconds / size:.0f} {unit}" if size else f"{seconds:.1f} s"

    def who(row: "Progress") -> str:
        return row.session.participant + " (pilot)" * row.session.pilot

    finished = [row for row in rows if row.state == "finished"]
    listed = sorted((row for row in rows if row.state != "finished"), key=lambda row: row.state != "running")
    listed += finished[-WATCHED_FINISHED:] if brief else finished
    sessions = (
        [who(row), row.state, f"{row.session.answered}/{row.session.total}", row.booth]
        + [span(value) for value in (row.idle_s, row.pace_s, row.longest_wait_s)]
        + ["; ".join(row.warnings)]
        for row in listed
    )
    running = [row for row in rows if row.state == "running"]
    names = dict.fromkeys([*booths, *(row.booth for row in running)])
    in_booths = ([name, ", ".join(who(row) for row in running if row.booth == name) or "nobody"] for name in names)
    return Group(
        Text(f"{heading} {len(finished)} of {len(rows)} sessions are finished."),
        table(["Participant", "State", "Trials", "Booth", "Idle", "Pace", "Wait", "Warnings"], sessions),
        *[table(["Booth", "Now"], in_booths)] * bool(names),
    )


def withdraw(
    participant: Participant,
    folder: Folder = HERE,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
) -> None:
    """Erase a participant from the study's files, for good."""
    from faceserver.study import upkeep

    study = open_study(folder)
    answers = sum(session.answered for session in upkeep.sessions_of(study, participant))
    if not yes:
        typer.confirm(f"Erase {participant} and their {answers} answers? This cannot be undone", abort=True)
    copies = upkeep.withdraw(study, participant)
    print(f"{participant} is erased from the database and participants.csv, and the report is deleted.")
    print("Not reached: backups, exports, and any copies made by hand." + " These were made since:" * bool(copies))
    for copy in copies:
        print(f"  {copy}")


def rename(old: str, new: str, folder: Folder = HERE) -> None:
    """Mend a mistyped ID. The export keeps the old one on record."""
    from faceserver.study import upkeep

    upkeep.rename(open_study(folder), old, new)
    print(f"{old} is now {new}. Write the report again to see it there.")


def backup(out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder.")], folder: Folder = HERE) -> None:
    """Copy the study consistently, also while it is served."""
    from faceserver.study import upkeep

    upkeep.backup(open_study(folder), out)
    print(f"Backed up to {out}. To restore, stop the server and serve a copy of that folder.")
