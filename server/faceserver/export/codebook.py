"""What each exported column means. The tables take their columns, in order, from here."""

from faceserver.settings.design import Design

_BEFORE_FACES = {
    "participant": "The ID, as text. One that starts with = + - or @ gets an apostrophe in front in CSV files.",
    "task": "The task's name.",
    "trial": "The number within the task, from 1, counting every kind.",
    "kind": "main (the model learns from these alone), practice, repeat, validation or catch (an easy trial online).",
}

_AFTER_RESPONSES = {
    "rt_s": "Seconds from the onset of the faces to the key or button going down; empty after a timeout.",
    "session": "The session's number, as in the stimulus files. Each visit is a session.",
    "position": "The number within the session, from 1.",
    "group": "From the participant list, the link, or else a question of this name.",
    "protocol": "adaptive, paper or paper-80.",
    "task_finished": "Whether the participant did every trial of this task.",
    "best_side": "The place of the face that the model then preferred; empty for random faces.",
    "repeat_of": "For a repeat, the trial whose faces it shows again, in other places.",
    "fallback": "Random faces stood in, because the planned ones could not be chosen or drawn.",
    "shown_twice": "The faces were shown again after Escape, or were sent to a booth that stopped before answering.",
    "fixation_s": "Measured seconds from the fixation cross to the faces.",
    "wait_s": "Seconds from the previous answer until these faces were ready in the booth.",
    "refresh_hz": "The booth's measured refresh rate.",
    "keyboard": "PsychoPy's keyboard backend.",
    "booth": "The booth's enrolled name.",
    "answered_at": "When the server stored the answer, in UTC.",
    "study": "The study's name.",
    "visit": "The person's visit, from 1.",
    "language": "The language that the participant saw.",
    "response": "The task's format: pair, best, best-worst or rating.",
    "levels": "The number of levels on a rating's scale.",
    "role": (
        "In validation and catch trials, what each face stood for, by place and separated by semicolons: ideal (the "
        "model's best), average, decoy or spare (as far from the average as the ideal), liked or disliked (as "
        "predicted). Studies begun with facelab 0.1.0 have best, random and worst-of-20."
    ),
    "chosen_by": "The rule that chose the faces.",
    "interrupted": "The trial was disturbed (online: the window lost focus), so its time is not used.",
    "mouse": "The answer was given by click or tap.",
    "exposure_s": "Measured seconds for which the faces were shown, where the study limits that.",
    "online": "Whether the session took place in a browser.",
    "face_css_px": "Online: the side of a face as it was shown, in CSS pixels.",
    "face_device_px": "Online: the same in the screen's own pixels.",
    "left_full_screen": "Online: the browser left full screen during the trial.",
    "flags": (
        "The report's flags for this person, visit and task, separated by semicolons. Those on evidence of a "
        "preference are among them only where evidence_tested is TRUE."
    ),
    "evidence_tested": "Whether the answers were tested against chance for this table (--all-flags or --open).",
    "pilot": "Whether this was a pilot session.",
    "prior": "The name of the model's prior; population where it comes from an earlier study.",
    "likelihood": "The name of the model's likelihood.",
    "task_number": "The task's place in the study file, from 1.",
    "space": "Names the face space. Coordinates of different spaces cannot be compared.",
    "study_id": "Tells this study from any other.",
    "person_id": "A random code that stays with the person, by which `withdraw` can list analyses of this table.",
}

SESSIONS = {
    "participant": "As in trials.",
    "session": "As in trials.",
    "finished": "Whether every trial was done.",
    "answered": "Trials done, timeouts included.",
    "total": "Trials planned.",
    "task_order": "The tasks in the order given, separated by semicolons.",
    "started_at": "In UTC.",
    "last_answer_at": "In UTC.",
    "renamed_from": "Earlier IDs, each with the time of the change.",
    "visit": "As in trials.",
    "online": "As in trials.",
    "shown_language": "The language that the participant saw.",
    "flags": "The flags of the trials table, each after the name of its task and separated by semicolons.",
    "pilot": "As in trials.",
    "person_id": "As in trials.",
    "consent_version": "The version of the consent that the person agreed to; empty if the study asks for none.",
    "consented_at": "When they agreed, in UTC.",
    "covariates": "The columns along which the report compares tastes, separated by semicolons.",
}

CORRECTIONS = {
    "participant": "As in trials.",
    "column": "The column of the participant list.",
    "old": "What was stored before.",
    "new": "What `faceserver correct` took from the list.",
    "corrected_at": "In UTC.",
}

CODEBOOK = {"table": "", "column": "", "meaning": ""}

# These tell who took part, or when and where, so open data leaves them out.
PRIVATE = (
    "person_id", "group", "booth", "keyboard", "answered_at", "started_at", "last_answer_at", "renamed_from",
    "consented_at",
)  # fmt: skip


def trial_columns(design: Design) -> dict[str, str]:
    """Tasks of different formats share one table, in which each leaves the others' columns empty."""
    formats = [task.format for task in design.settings.tasks]
    faces = {}
    responses: dict[str, str] = {}
    for form in formats:
        responses |= form.column_meanings
        for place in form.places:
            for number in range(1, design.dims + 1):
                faces[f"{place}_{number}"] = f"The face in place “{place}” on component {number}, in SD."
    return _BEFORE_FACES | faces | responses | _AFTER_RESPONSES
