"""The command that watches a study."""

import time
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from faceserver.cli.common import HERE, Folder, open_study, show, table

if TYPE_CHECKING:
    from rich.console import Group, RenderableType
    from rich.table import Table

    from faceserver.analysis.status import Headcount, SessionStatus, Status
    from faceserver.study.folder import Study

WATCHED_FINISHED = 5
_SERVER_STATES = {
    True: "the server is running",
    False: "the server is not running",
    None: "whether a server is running cannot be told on this disk",
}


def status(
    folder: Folder = HERE, watch: Annotated[bool, typer.Option("--watch", help="Update until Ctrl-C.")] = False
) -> None:
    """Show each booth and participant, and warning signs."""
    from rich.live import Live

    from faceserver.analysis.status import Status

    study, reader = open_study(folder), Status()
    if not watch:
        show(_view(study, reader, brief=False))
        return
    with suppress(KeyboardInterrupt), Live(_view(study, reader, brief=True), auto_refresh=False) as live:
        while True:
            time.sleep(1)
            live.update(_view(study, reader, brief=True), refresh=True)


def _view(study: Study, reader: Status, *, brief: bool) -> Group:
    from rich.console import Group
    from rich.text import Text

    from faceserver.analysis.status import headcounts
    from faceserver.serving.booths import Booths
    from faceserver.study.moving import server_notice

    if not study.settings_path.exists():  # only while watching
        return Group(Text(f"The study is no longer in {study.folder.resolve()}: it was moved or deleted.", "bold red"))
    with study.snapshot() as store:
        rows = reader.read(store)
        planned = [design.settings.visits for design in store.designs().values()]
    visits = max([1, *planned, *(row.session.visit for row in rows)])
    is_served = study.is_served
    finished = sum(row.state == "finished" for row in rows)
    heading = f"{study.folder.resolve().name}: {_SERVER_STATES[is_served]}."
    parts: list[RenderableType] = [Text(f"{heading} {finished} of {len(rows)} sessions are finished.")]

    notice = server_notice(study.folder) if is_served else None
    if notice:
        parts.append(Text(notice, "bold red"))
    parts.append(_sessions_table(rows, brief=brief, with_visits=visits > 1))
    counts = headcounts(rows)
    if counts and (visits > 1 or any(count.group for count in counts)):
        parts.append(_headcount_table(counts, visits))
    booths = [entry.name for entry in Booths().enrolled()]
    if booths or any(row.state == "running" for row in rows):
        parts.append(_booths_table(rows, booths))
    return Group(*parts)


def _sessions_table(rows: list[SessionStatus], *, brief: bool, with_visits: bool) -> Table:
    running = [row for row in rows if row.state == "running"]
    stopped = [row for row in rows if row.state not in ("running", "finished")]
    finished = [row for row in rows if row.state == "finished"]
    if brief:
        finished = finished[-WATCHED_FINISHED:]
    lines = []
    for row in running + stopped + finished:
        who = f"{_who(row)}, visit {row.session.visit}" if with_visits else _who(row)
        trials = f"{row.session.answered}/{row.session.total}"
        spans = [_span(seconds) for seconds in (row.idle_s, row.pace_s, row.longest_wait_s)]
        lines.append([who, row.state, trials, row.booth, *spans, "; ".join(row.warnings)])
    return table(["Participant", "State", "Trials", "Booth", "Idle", "Pace", "Wait", "Warnings"], lines)


def _headcount_table(counts: list[Headcount], visits: int) -> Table:
    numbers = range(1, visits + 1)
    lines = []
    for count in counts:
        cells = [count.group or "(no group)", str(count.people)]
        for visit in numbers:
            cell = f"{count.finished[visit]} finished"
            if count.unfinished[visit]:
                cell += f", {count.unfinished[visit]} begun"
            cells.append(cell)
        lines.append(cells)
    return table(["Group", "People", *(f"Visit {visit}" for visit in numbers)], lines)


def _booths_table(rows: list[SessionStatus], enrolled: list[str]) -> Table:
    present: dict[str, list[str]] = {name: [] for name in enrolled}
    for row in rows:
        if row.state == "running":
            present.setdefault(row.booth, []).append(_who(row))
    return table(["Booth", "Now"], [[name, ", ".join(people) or "nobody"] for name, people in present.items()])


def _who(row: SessionStatus) -> str:
    person = row.session.person
    return f"{person.participant} (pilot)" if person.pilot else person.participant


def _span(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    for unit, size in (("d", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{seconds:.1f} s"
