"""The ordinary export: all of a study's data, for the lab's own use."""

from pathlib import Path

from facecommon.errors import FacelabError
from facecommon.files import write_whole
from facecommon.names import as_text
from faceserver.analysis.dataset import Records, read_records
from faceserver.analysis.flags import all_flags, conduct_flags
from faceserver.export import rows
from faceserver.export.inherited import adopt_export
from faceserver.export.workbook import write_workbook
from faceserver.files.copies import Source, copying
from faceserver.files.outputs import Output
from faceserver.files.tables import write_table
from faceserver.files.words import counted
from faceserver.study.corrections import unrecorded_note
from faceserver.study.folder import Study

_NAMES = ("trials.csv", "sessions.csv", "codebook.csv", "study.xlsx", "settings.json")


def export(
    study: Study, out: Path, *, pilot: bool = False, test_evidence: bool = False, stimuli_device: str | None = None
) -> list[str]:
    """Returns what to tell the researcher."""
    with copying(study.folder):
        records = read_records(study, pilot=pilot)
        note = unrecorded_note(study, records.people)
        names = [*_NAMES, "stimuli/"] if stimuli_device else _NAMES
        adopt_export(records, out)
        output = Output(folder=out, kind="export", names=names, sources=[source(study, records)], pilot=pilot)
        with output.writing() as folder:
            _write_tables(study, records, folder, test_evidence=test_evidence)
            if stimuli_device:
                from faceserver.export.stimuli import redraw

                numbers = {session.id: session.id for session in records.sessions}
                redraw(study, records, folder / "stimuli", device=stimuli_device, numbers=numbers)
    lines = [f"Wrote {size(records)} to {out / 'trials.csv'}"]
    if not test_evidence:
        lines.append("The flag “no evidence of preference” needs a fit for each person: add --all-flags for it.")
    if note:
        lines.append(note)
    return lines


def source(study: Study, records: Records) -> Source:
    return Source(records.study_id, {person.uid for person in records.people}, study.folder)


def study_name(study: Study, records: Records) -> str:
    """A mistake in study.toml must not stand between a lab and its data."""
    try:
        return study.name
    except FacelabError:
        return records.design.settings.name or as_text(study.folder.resolve().name)


def size(records: Records) -> str:
    trials = sum(map(len, records.trials.values()))
    kind = "pilot session" if records.sessions[0].person.pilot else "session"
    return f"{counted(trials, 'trial')} of {counted(len(records.sessions), kind)}"


def _write_tables(study: Study, records: Records, folder: Path, *, test_evidence: bool) -> None:
    flags = all_flags(records) if test_evidence else conduct_flags(records)
    trials = rows.trials_sheet(records, study_name(study, records), flags, evidence_tested=test_evidence)
    sheets = [trials, rows.sessions_sheet(records, flags)]
    corrections = rows.corrections_sheet(records)
    if corrections.rows:
        sheets.append(corrections)
    sheets.append(rows.codebook_sheet(sheets))
    for sheet in sheets:
        write_table(folder / f"{sheet.name}.csv", list(sheet.columns), sheet.rows)
    write_workbook(folder / "study.xlsx", sheets)
    write_whole(folder / "settings.json", records.design.model_dump_json(indent=2).encode())
