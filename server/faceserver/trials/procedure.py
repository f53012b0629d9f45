"""All that decides the faces of one task, as plain data that another process can be sent."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from faceserver.formats import Format
from faceserver.preference import ModelSpec
from faceserver.preference.box import EDGE
from faceserver.trials.trial import TrialRecord

if TYPE_CHECKING:
    from faceserver.preference import Learner, Population
    from faceserver.settings.design import Design, Method
    from faceserver.settings.schema import Settings


@dataclass(frozen=True, kw_only=True)
class Procedure:
    format: Format
    dims: int
    protocol: str
    trials: int
    model: ModelSpec
    validation_rule: str
    validation_trials: int
    prior: Population | None = None

    @classmethod
    def of(cls, design: Design, task: str) -> Self:
        return cls.with_method(design.settings, design.method, design.dims, task)

    @classmethod
    def for_new_study(cls, settings: Settings, dims: int, task: str) -> Self:
        from faceserver.settings.design import Method

        return cls.with_method(settings, Method.for_new_study(settings), dims, task)

    @classmethod
    def with_method(cls, settings: Settings, method: Method, dims: int, task: str) -> Self:
        prior = None
        if task in method.priors:
            from faceserver.preference import Population

            prior = Population.from_dict(method.priors[task])
        return cls(
            format=settings.task(task).format,
            dims=dims,
            protocol=settings.protocol,
            trials=settings.trials,
            model=method.model,
            validation_rule=method.validation_rule,
            validation_trials=settings.blocks.validation,
            prior=prior,
        )

    def learner(self, seed: int = 0) -> Learner:
        from faceserver.preference import Learner

        options = self.format.learner_options
        return Learner(
            dims=self.dims,
            bounds=(-EDGE, EDGE),
            protocol=self.protocol,
            seed=seed,
            trials=self.trials,
            model=self.model,
            options=options.get("options"),
            levels=options.get("levels"),
            prior=self.prior,
        )


def teach(learner: Learner, trials: Sequence[TrialRecord]) -> Learner:
    """A model learns from main trials only, and a timeout says nothing."""
    for trial in trials:
        if trial.kind != "main":
            continue
        if trial.response is None:
            learner.skip()
        else:
            trial.format.teach(learner, trial.points, trial.response, trial.decision_time_s)
    return learner
