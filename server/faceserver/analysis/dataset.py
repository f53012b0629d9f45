"""Answers ready for analysis, whether they come from studies or from a CSV file."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Self

from facecommon.errors import FacelabError
from faceserver.analysis.columns import known_of
from faceserver.analysis.conduct import smallest_px
from faceserver.files.copies import Source
from faceserver.files.tables import column_name
from faceserver.preference import ModelSpec
from faceserver.preference.box import EDGE
from faceserver.settings.design import Design
from faceserver.storage.records import Event, Hold, Person, SessionRecord
from faceserver.study.folder import Study
from faceserver.trials.procedure import Procedure
from faceserver.trials.trial import TrialRecord

if TYPE_CHECKING:
    from faceserver.preference.borrowing import PopulationPrior


@dataclass(frozen=True, kw_only=True)
class Box:
    """Where the points lie."""

    lows: tuple[float, ...]
    highs: tuple[float, ...]
    axes: tuple[str, ...]  # a name for each dimension, as in files
    names: tuple[str, ...] = ()  # the researcher's own, for each or for none; empty where one has none

    @classmethod
    def of_faces(cls, dims: int) -> Self:
        axes = tuple(f"PC{number}" for number in range(1, dims + 1))
        return cls(lows=(-EDGE,) * dims, highs=(EDGE,) * dims, axes=axes)

    @property
    def titles(self) -> list[str]:
        if not self.names:
            return list(self.axes)
        return [f"{axis} {name}".strip() for axis, name in zip(self.axes, self.names, strict=True)]

    @property
    def dims(self) -> int:
        return len(self.axes)


@dataclass(frozen=True, kw_only=True)
class Fitting:
    """The model that is fitted to a run."""

    protocol: str
    spec: ModelSpec
    prior: PopulationPrior | None = None


@dataclass(frozen=True, kw_only=True)
class Run:
    """One participant's answered trials in one task on one visit, in order."""

    participant: str  # no two people in a dataset have the same
    task: str
    trials: list[TrialRecord]
    fitting: Fitting
    finished: bool = True
    about: dict[str, str] = field(default_factory=dict)  # group, age, answers to questions, ...
    visit: int = 1
    places_known: bool = True  # not so in a file that puts each winner first
    smallest_px: float = 0  # a browser should have shown no face smaller

    @property
    def has_answers(self) -> bool:
        return any(trial.kind == "main" and trial.response is not None for trial in self.trials)


@dataclass(frozen=True, kw_only=True)
class Dataset:
    box: Box
    runs: list[Run]
    notes: list[str] = field(default_factory=list)  # on how the data were read
    covariates: Sequence[str] = ()  # keys of `about`, besides the group, along which tastes are compared
    sources: Sequence[Source] = ()
    pilot: bool = False


@dataclass(frozen=True, kw_only=True)
class Records:
    """A study's store at one moment: its real sessions, or the pilots of its latest design."""

    study_id: str
    design: Design
    sessions: list[SessionRecord]  # by ID, then by visit
    trials: dict[int, list[TrialRecord]]  # by session; answered ones only
    holds: dict[int, Hold]
    events: list[Event]

    @property
    def box(self) -> Box:
        return Box.of_faces(self.design.dims)

    @property
    def people(self) -> list[Person]:
        return list({session.person.id: session.person for session in self.sessions}.values())

    @property
    def covariates(self) -> list[str]:
        """What tastes are compared along, besides the group and age."""
        questions = [
            column_name(question.name) for question in self.design.settings.questions if question.type != "text"
        ]
        known = {column for person in self.people for column in known_of(person)}
        return [column for column in questions if column in known and column != "group"]

    @cached_property
    def _fittings(self) -> dict[str, Fitting]:
        procedures = {task.name: Procedure.of(self.design, task.name) for task in self.design.settings.tasks}
        return {
            task: Fitting(protocol=procedure.protocol, spec=procedure.model, prior=procedure.prior)
            for task, procedure in procedures.items()
        }

    def runs(self) -> list[Run]:
        return [self.run(session, task.name) for task in self.design.settings.tasks for session in self.sessions]

    def run(self, session: SessionRecord, task: str) -> Run:
        settings = self.design.settings
        trials = [trial for trial in self.trials[session.id] if trial.task == task]
        return Run(
            participant=session.person.participant,
            task=task,
            trials=trials,
            fitting=self._fittings[task],
            finished=len(trials) * len(settings.tasks) == session.total,
            about=known_of(session.person),
            visit=session.visit,
            smallest_px=smallest_px(self.design, task),
        )


def read_records(study: Study, *, pilot: bool = False) -> Records:
    with study.snapshot() as store:
        sessions = [session for session in store.sessions() if session.person.pilot == pilot]
        if not sessions:
            raise FacelabError(_nothing_yet(study, pilot=pilot, has_pilots=bool(store.people(pilot=True))))
        design = sessions[-1].person.design
        sessions = [session for session in sessions if session.person.design == design]
        sessions.sort(key=lambda session: (session.person.key, session.visit))
        return Records(
            study_id=store.study_id,
            design=store.designs()[design],
            sessions=sessions,
            trials={session.id: store.trials(session.id, 1, session.answered) for session in sessions},
            holds={hold.id: hold for hold in store.holds()},
            events=store.events(),
        )


def _nothing_yet(study: Study, *, pilot: bool, has_pilots: bool) -> str:
    if pilot:
        return f"The study in {study.folder.resolve()} has no pilot sessions yet."
    message = f"The study in {study.folder.resolve()} has no real sessions yet."
    if has_pilots:
        message += " It has pilot sessions: add --pilot for those."
    return message
