"""Takes over an export of facelab 0.1.0, which left no list of its files but noted the folder in the database."""

import csv
import re
from datetime import datetime
from pathlib import Path

from facecommon.names import as_text
from faceserver.analysis.dataset import Records
from faceserver.files.inherited import mark_as_of
from faceserver.files.marks import digest, files_under, mark_path

_FILES = ("trials.csv", "sessions.csv", "codebook.csv", "study.xlsx", "settings.json")  # in the order of writing
_STIMULUS = re.compile(r"stimuli/session-\d+/\d{4}-(left|right)\.(png|jpg)")
_LONGEST_WRITING_S = 120


def adopt_export(records: Records, out: Path) -> None:
    """Only if it is provably this study's, of these sessions, and written when the database says."""
    last = out / _FILES[-1]
    noted = [
        event.at for event in records.events if (event.what, event.detail) == ("export", as_text(str(out.resolve())))
    ]
    if not noted or mark_path(out, "export").exists() or not last.is_file():
        return
    delay = last.stat().st_mtime - datetime.fromisoformat(noted[-1]).timestamp()
    if not -2 <= delay <= _LONGEST_WRITING_S or not _shares_a_session(records, out / "sessions.csv"):
        return
    mark = mark_as_of(out, "export", _FILES, last.stat().st_mtime, pilot=records.sessions[0].person.pilot)
    mark.files.update({name: [digest(out / name)] for name in files_under(out) if _STIMULUS.fullmatch(name)})
    mark.write(mark_path(out, "export"), private=True)


def _shares_a_session(records: Records, path: Path) -> bool:
    starts = {session.started_at for session in records.sessions}
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            return any(row.get("started_at") in starts for row in csv.DictReader(file))
    except OSError, UnicodeError, csv.Error:
        return False
