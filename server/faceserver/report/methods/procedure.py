"""What participants were shown, and how."""

import statistics
from collections import Counter
from collections.abc import Sequence

from faceserver.analysis.dataset import Dataset
from faceserver.analysis.findings import Findings
from faceserver.analysis.sites import Site
from faceserver.files.words import counted, listed, was
from faceserver.preference import random_trials
from faceserver.settings.design import Design
from faceserver.settings.schema import Settings, Task
from faceserver.settings.texts import NAMES_IN_ENGLISH
from faceserver.trials.trial import TrialRecord

_SOURCES = {
    "sample": "sampled latent codes",
    "latents": "latent codes",
    "photos": "aligned photographs projected into W+",
}
_VALIDATION_RULES = {
    "best-against-others": "Validation set the participant's predicted best face against other faces.",
    "equally-familiar": (
        "Validation showed the participant's predicted ideal, the average face and a decoy as far from the average, "
        "then new faces predicted to be liked or disliked. Rivals had been shown equally often, and the new faces "
        "were matched in their distance to those seen before."
    ),
}
_PSYCHOPY_KEYBOARDS = ("ptb", "iohub", "event")


def paragraphs(site: Site, findings: Findings) -> list[str]:
    design, records = site.records.design, site.records
    analysed = [session for session in records.sessions if site.label(session.person.participant) in findings.numbers]
    sessions = [records.trials[session.id] for session in analysed]
    stimuli = _stimuli(site, in_lab=not all(session.online for session in analysed))
    if site.is_joined:
        stimuli = f"Site “{site.name}”. {stimuli}"
    sentences = [
        *_tasks(design),
        *_trials(design),
        *_pages(design.settings),
        *_booths([records.trials[session.id] for session in analysed if not session.online]),
        *_browsers(design.settings, [records.trials[session.id] for session in analysed if session.online]),
        *_timing(design.settings, sessions),
        *_totals([trial for trials in sessions for trial in trials]),
        f"The study was begun with facelab {design.facelab_version}.",
    ]
    return [stimuli, " ".join(sentences)]


def file_paragraph(dataset: Dataset, findings: Findings) -> str:
    box = dataset.box
    ranges = [f"{axis} from {low:g} to {high:g}" for axis, low, high in zip(box.axes, box.lows, box.highs, strict=True)]
    trials = [trial for run in findings.runs for trial in run.trials]
    formats = Counter(trial.format.description.replace("face", "option") for trial in trials)
    sentences = [f"In {counted(count, 'trial')}, participants {description}." for description, count in formats.items()]
    sentences += _totals(trials)
    sentences.append(f"Utilities were estimated over {listed(ranges)}.")
    return " ".join([*sentences, *dataset.notes])


def _stimuli(site: Site, *, in_lab: bool) -> str:
    design, study = site.records.design, site.study
    origin = "latent codes"
    if study.space_path.exists() and study.space.sha256 == design.space_sha256:
        space = study.space
        origin = f"{space.faces:,} {_SOURCES[space.source]}, explaining {space.explained.sum():.1%} of their variance"
    compression = "as JPEG at quality 95" if design.settings.display.format == "jpeg" else "without lossy compression"
    text = (
        f"Faces were drawn by StyleGAN2 (Karras et al., 2020; checkpoint SHA-256 {design.generator_sha256}) in "
        f"{design.precision} with fixed noise. They varied within ±2 SD on the first {design.dims} principal "
        f"components of {origin} (face space SHA-256 {design.space_sha256})."
    )
    return f"{text} In the lab they were shown {_sizes(design)}, {compression}." if in_lab else text


def _sizes(design: Design) -> str:
    display = design.settings.display
    sizes = {task.name: design.face_size(task.name) for task in design.settings.tasks}
    if len(set(sizes.values())) > 1:
        return listed([f"{size} pixels wide in the task “{task}”" for task, size in sizes.items()])
    width = f"{max(sizes.values())} pixels wide"
    if display.size_deg:
        return f"{width} ({display.size_deg:g}° at {display.distance_cm:g} cm)"
    return width


def _pages(settings: Settings) -> list[str]:
    sentences = []
    if len(settings.spoken) > 1:
        names = {code: NAMES_IN_ENGLISH.get(code, f"“{code}”") for code in settings.spoken}
        offered = listed(list(names.values()))
        sentences.append(f"The study was offered in {offered}, and is quoted here in {names[settings.language]}.")
    if settings.consent:
        version = f" (version {settings.consent.version})" if settings.consent.version else ""
        sentences.append(f"Participants gave their consent on screen{version}.")
    for when in ("before", "after"):
        asked = [f"“{question.text}”" for question in settings.questions if question.when == when]
        if asked:
            sentences.append(
                f"{when.capitalize()} the trials, participants were asked {listed(asked)}, and could skip each."
            )
    if settings.debrief:
        sentences.append("They were debriefed on screen.")
    if settings.visits > 1:
        gap = f", at least {counted(settings.visit_gap_days, 'day')} apart" if settings.visit_gap_days else ""
        sentences.append(f"{settings.visits} visits were planned for each participant{gap}.")
    return sentences


def _tasks(design: Design) -> list[str]:
    tasks = design.settings.tasks
    if design.settings.protocol == "adaptive":
        sentences = ["The procedure was adapted from Komori et al. (2021)."]
    else:
        sentences = ["The procedure followed Komori et al. (2021)."]
    if len(tasks) == 1:
        return [*sentences, f"Participants {_what_they_did(tasks[0])}."]
    sentences.append(f"There were {len(tasks)} tasks, in counterbalanced order.")
    return sentences + [f"In “{task.name}”, participants {_what_they_did(task)}." for task in tasks]


def _what_they_did(task: Task) -> str:
    wording = listed([f"“{question}”" for question in (task.question, task.worst_question) if question])
    if task.labels:
        wording += f", from “{task.labels[0]}” to “{task.labels[-1]}”"
    return f"{task.format.description} ({wording})"


def _trials(design: Design) -> list[str]:
    settings, blocks = design.settings, design.settings.blocks
    main = f"Each task had {counted(settings.trials, 'main trial')}"
    if design.method.model.choice_rule == "informative":
        sentences = [
            f"{main}, whose faces were chosen to say most about the participant's best face and overall taste."
        ]
    else:
        blind = random_trials(settings.protocol, settings.trials)
        sentences = [
            f"{main}: {blind} with random pairs, then {settings.trials - blind} that set the maximum of the posterior "
            "mean against the maximum of expected improvement (Brochu et al., 2010)."
        ]
    extras = {
        "practice trial": blocks.practice,
        "repeated trial": blocks.repeats,
        "validation trial": blocks.validation,
    }
    present = [counted(number, noun) for noun, number in extras.items() if number]
    if present:
        sentences.append(f"It also had {listed(present)}, from which the participant's model did not learn.")
    if blocks.validation:
        sentences.append(_VALIDATION_RULES[design.method.validation_rule])
    if 0 < blocks.break_every < settings.trials + blocks.repeats + blocks.validation:
        sentences.append(f"A break was offered every {counted(blocks.break_every, 'trial')}.")
    return sentences


def _timing(settings: Settings, sessions: Sequence[Sequence[TrialRecord]]) -> list[str]:
    timing = settings.timing
    trials = [trial for session in sessions for trial in session]
    sentences = []
    fixations = [trial.fixation_s for trial in trials if trial.fixation_s is not None]
    if fixations:
        sentences.append(f"The fixation was set to {_ms(timing.fixation_s)} ms ({_measured(fixations)}).")
    if timing.exposure_s:
        exposures = [trial.exposure_s for trial in trials if trial.exposure_s is not None]
        if exposures:
            sentences.append(
                f"Unless answered first, faces were hidden after a median of {_ms(statistics.median(exposures))} "
                f"ms as measured (range {_ms(min(exposures))}–{_ms(max(exposures))} ms; set to "
                f"{_ms(timing.exposure_s)} ms)."
            )
        else:
            sentences.append(f"Faces were set to be hidden after {_ms(timing.exposure_s)} ms; this was not measured.")
    if timing.deadline_s:
        sentences.append(f"The deadline was {timing.deadline_s:g} s.")
    clicked = sum(trial.mouse for trial in trials)
    if clicked:
        sentences.append(f"{counted(clicked, 'answer')} {was(clicked)} given by click or tap.")
    return sentences


def _booths(sessions: Sequence[Sequence[TrialRecord]]) -> list[str]:
    begun = [session for session in sessions if session]
    if not begun:
        return []
    in_psychopy = sum(any(trial.keyboard in _PSYCHOPY_KEYBOARDS for trial in session) for session in begun)
    if in_psychopy == 0:
        return ["In the lab, answers came from another program than facelab's booth."]
    if in_psychopy == len(begun):
        return ["In the lab, faces were shown with PsychoPy (Peirce et al., 2019)."]
    return [
        f"In the lab, faces were shown with PsychoPy (Peirce et al., 2019) in {in_psychopy} of {len(begun)} sessions; "
        "the others' answers came from another program."
    ]


def _browsers(settings: Settings, sessions: Sequence[Sequence[TrialRecord]]) -> list[str]:
    if not sessions:
        return []
    online = settings.online
    compression = (
        f"as JPEG at quality {online.jpeg_quality}" if online.format == "jpeg" else "without lossy compression"
    )
    sentences = [f"Online, faces were sent {compression} and scaled to fit the window."]
    sizes = [trial.face_css_px for session in sessions for trial in session if trial.face_css_px is not None]
    if sizes:
        span = f"{min(sizes):.0f}–{max(sizes):.0f}"
        sentences.append(f"They were a median of {statistics.median(sizes):.0f} CSS pixels wide (range {span}).")
    if online.catch_trials:
        sentences.append(f"Each online task also had {counted(online.catch_trials, 'easy catch trial')}.")
    return sentences


def _totals(trials: Sequence[TrialRecord]) -> list[str]:
    timeouts = sum(trial.response is None for trial in trials)
    sentences = [
        f"In all, these participants had {counted(len(trials), 'trial')}, with {counted(timeouts, 'timeout')}."
    ]
    times = [trial.decision_time_s for trial in trials if trial.decision_time_s is not None]
    if times:
        sentences.append(f"The median response time was {statistics.median(times):.2f} s.")
    fallbacks = sum(trial.fallback for trial in trials)
    if fallbacks:
        sentences.append(f"After a fault, random faces were shown in {counted(fallbacks, 'trial')}.")
    return sentences


def _measured(seconds: Sequence[float]) -> str:
    return f"measured median {_ms(statistics.median(seconds))} ms"


def _ms(seconds: float) -> str:
    return f"{seconds * 1000:.0f}"
