"""A study's records as tidy tables."""

from collections.abc import Sequence

from faceserver.analysis.columns import known_of
from faceserver.analysis.dataset import Records
from faceserver.analysis.flags import Flags
from faceserver.export import codebook
from faceserver.export.described import described_columns
from faceserver.export.sheet import Row, Sheet, space_label
from faceserver.files.outputs import PERSON_PREFIX, STUDY_PREFIX
from faceserver.storage.records import SessionRecord
from faceserver.study.corrections import recorded
from faceserver.trials.trial import TrialRecord

# Fields of a trial that are exported under their own names.
_TRIAL_FIELDS = (
    "task", "trial", "kind", "rt_s", "position", "repeat_of", "fallback", "shown_twice", "fixation_s", "wait_s",
    "refresh_hz", "keyboard", "answered_at", "chosen_by", "interrupted", "mouse", "exposure_s",
    "face_css_px", "face_device_px", "left_full_screen",
)  # fmt: skip


def trials_sheet(records: Records, study_name: str, flags: Flags, *, evidence_tested: bool) -> Sheet:
    design = records.design
    of_study: Row = {
        "study": study_name,
        "evidence_tested": evidence_tested,
        "study_id": STUDY_PREFIX + records.study_id,
        "space": space_label(design.space_sha256),
        "protocol": design.settings.protocol,
        "likelihood": design.method.model.likelihood,
    }
    task_numbers = {task.name: number for number, task in enumerate(design.settings.tasks, 1)}
    rows = []
    for session in records.sessions:
        trials = records.trials[session.id]
        finished = {task: records.run(session, task).finished for task in session.task_order}
        of_session = of_study | _identity(session)
        of_session["group"] = known_of(session.person).get("group")
        of_session["language"] = session.person.language
        for trial in trials:
            row = of_session | _trial_cells(trial)
            row["task_finished"] = finished[trial.task]
            row["task_number"] = task_numbers[trial.task]
            row["prior"] = "population" if trial.task in design.method.priors else design.method.model.prior
            row["booth"] = records.holds[trial.hold or 0].booth
            row["flags"] = "; ".join(flags.get((session.id, trial.task), ()))
            rows.append(row)
    return Sheet("trials", codebook.trial_columns(design), rows)


def sessions_sheet(records: Records, flags: Flags) -> Sheet:
    described = described_columns(records)
    columns = codebook.SESSIONS | {name: column.meaning for name, column in described.items()}
    covariates = "; ".join(records.covariates)
    rows = []
    for session in records.sessions:
        renames = [event for event in records.events if event.what == "renamed" and event.person == session.person.id]
        flagged = [f"{task}: {flag}" for task in session.task_order for flag in flags.get((session.id, task), ())]
        row = _identity(session) | {
            "finished": session.finished,
            "answered": session.answered,
            "total": session.total,
            "task_order": "; ".join(session.task_order),
            "started_at": session.started_at,
            "last_answer_at": session.last_answer_at,
            "renamed_from": "; ".join(f"{event.detail} ({event.at})" for event in renames),
            "shown_language": session.person.language,
            "flags": "; ".join(flagged),
            "consent_version": session.person.consent_version,
            "consented_at": session.person.consented_at,
            "covariates": covariates,
        }
        rows.append(row | {name: column.cells[session.id] for name, column in described.items()})
    return Sheet("sessions", columns, rows, typed=list(described))


def corrections_sheet(records: Records) -> Sheet:
    rows: list[Row] = []
    for person in records.people:
        for correction in recorded(person, records.events):
            rows.append(
                {
                    "participant": person.participant,
                    "column": correction.column,
                    "old": correction.old,
                    "new": correction.new,
                    "corrected_at": correction.at,
                }
            )
    return Sheet("corrections", codebook.CORRECTIONS, rows)


def codebook_sheet(sheets: Sequence[Sheet]) -> Sheet:
    rows: list[Row] = []
    for sheet in sheets:
        rows += [{"table": sheet.name, "column": name, "meaning": meaning} for name, meaning in sheet.columns.items()]
    return Sheet("codebook", codebook.CODEBOOK, rows)


def _identity(session: SessionRecord) -> Row:
    return {
        "participant": session.person.participant,
        "person_id": PERSON_PREFIX + session.person.uid,
        "pilot": session.person.pilot,
        "session": session.id,
        "visit": session.visit,
        "online": session.online,
    }


def _trial_cells(trial: TrialRecord) -> Row:
    form = trial.format
    row: Row = {name: getattr(trial, name) for name in _TRIAL_FIELDS}
    row["response"] = form.name
    row["levels"] = form.learner_options.get("levels")
    row["role"] = "; ".join(trial.roles)
    if trial.best_place is not None:
        row["best_side"] = form.places[trial.best_place]
    if trial.response is not None:
        row |= form.cells(trial.response)
    for place, point in zip(form.places, trial.points.tolist(), strict=True):
        row |= {f"{place}_{number}": value for number, value in enumerate(point, 1)}
    return row
