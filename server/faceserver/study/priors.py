"""The population priors that a study file names."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from facecommon.errors import FacelabError
from facecommon.names import folded
from faceserver.study.folder import Study

if TYPE_CHECKING:
    from faceserver.preference import Population


def read_priors(study: Study) -> dict[str, dict[str, Any]]:
    """By task, as a design stores them. The prior at the top of the file goes to the task that it was learned in."""
    settings = study.settings
    priors = {task.name: _read(study, task.prior) for task in settings.tasks if task.prior}
    if settings.prior:
        population = _read(study, settings.prior)
        matching = [task.name for task in settings.tasks if folded(task.name) == folded(population.task)]
        if not matching:
            raise FacelabError(
                f"The prior {settings.prior} was learned in the task {population.task!r}, which this study lacks. "
                "To use it for another task all the same, set `prior` under that task."
            )
        priors.setdefault(matching[0], population)
    return {task: population.to_dict() for task, population in priors.items()}


def _read(study: Study, setting: str) -> Population:
    from faceserver.preference import Population

    path = study.folder / Path(setting).expanduser()
    if not path.is_file():
        raise FacelabError(f"The prior {path} is not a file. `faceserver population` writes one.")
    try:
        population = Population.load(path)
    except ValueError as error:
        raise FacelabError(f"Cannot use {path} as a prior: {error}.") from None
    if population.space_sha256 != study.space.sha256:
        raise FacelabError(
            f"The prior {path} belongs to another face space. "
            "Copy that study's space.safetensors here, or remove `prior`."
        )
    return population
