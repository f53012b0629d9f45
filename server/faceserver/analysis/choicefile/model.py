"""Picks the box and the model for a file's choices."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from facecommon.errors import FacelabError
from facecommon.names import folded
from faceserver.analysis.choicefile.exports import is_export, settings_beside, values_of
from faceserver.analysis.choicefile.options import ChoiceOptions
from faceserver.analysis.choicefile.people import Block
from faceserver.analysis.dataset import Box, Fitting, Run
from faceserver.files.tables import Row, Table
from faceserver.formats import Pair
from faceserver.preference.box import EDGE
from faceserver.preference.specification import MAX_ANSWERS, MAX_CONTRASTS, PROTOCOLS, specification

if TYPE_CHECKING:
    from faceserver.preference import Population

_POPULATION = "population"  # in an export's `prior` column


def find_fittings(
    path: Path, table: Table, blocks: list[Block], options: ChoiceOptions, *, faces: bool
) -> dict[str, Fitting]:
    """By task. An export is fitted as its study was, unless another protocol is asked for."""
    protocol = folded(options.protocol or _only_value(path, table, "protocol") or "adaptive")
    if protocol not in PROTOCOLS:
        raise FacelabError(f"Unknown protocol {protocol}: choose from {', '.join(PROTOCOLS)}, with --protocol.")
    usual = Fitting(protocol=protocol, spec=specification(protocol, faces=faces))
    if not is_export(table) or values_of(table, "protocol") != [protocol]:
        return {block.task: usual for block in blocks}

    rows: dict[str, list[Row]] = {}
    for block in blocks:
        rows.setdefault(block.task, []).extend(table.rows[index] for index in block.indices)
    return {task: _as_in_study(path, replace(table, rows=own), task, usual) for task, own in rows.items()}


def _as_in_study(path: Path, table: Table, task: str, usual: Fitting) -> Fitting:
    """`table` has the rows of this task."""
    spec, population = usual.spec, None
    prior = _only_value(path, table, "prior")
    if prior == _POPULATION:
        population = _population_beside(path, table, task)
    elif prior:
        spec = replace(spec, prior=prior)

    likelihood = _only_value(path, table, "likelihood")
    if likelihood:
        spec = replace(spec, likelihood=likelihood)
    elif spec.uses_times:
        spec = replace(spec, likelihood="probit-lapse")  # exports that name none are of studies that left times out
    try:
        spec.check()
    except ValueError as error:
        raise FacelabError(f"Cannot analyse {path}: {error}.") from None
    return Fitting(protocol=usual.protocol, spec=spec, prior=population)


def _population_beside(path: Path, table: Table, task: str) -> Population:
    from faceserver.preference import Population

    if len(values_of(table, "study_id")) > 1:
        raise FacelabError(f"{path} joins studies that had population priors. Use `faceserver report A B`.")
    settings_path = settings_beside(path)
    try:
        population = Population.from_dict(json.loads(settings_path.read_bytes())["method"]["priors"][task])
    except OSError, ValueError, LookupError, TypeError, RecursionError:
        raise FacelabError(
            f"The task {task} in {path} had a population prior, and {settings_path} is missing or does not hold it. "
            "Keep the export's files together."
        ) from None
    space = _only_value(path, table, "space").removeprefix("s-")
    if population.space_sha256 and not population.space_sha256.startswith(space):
        raise FacelabError(f"{settings_path} belongs to another face space than {path}.")
    return population


def _only_value(path: Path, table: Table, column: str) -> str:
    values = values_of(table, column)
    if len(values) > 1:
        advice = "Choose one with --protocol." if column == "protocol" else "Analyse each study on its own."
        raise FacelabError(f"{path} has more than one {column}: {', '.join(map(repr, values[:5]))}. {advice}")
    return values[0]


def check_fits(run: Run) -> None:
    who = f"{run.participant} in the task {run.task}"
    if len(run.trials) > MAX_ANSWERS:
        raise FacelabError(f"{who} has {len(run.trials)} rows; the limit is {MAX_ANSWERS}.")
    losers = sum(max(1, len(trial.points) - 1) for trial in run.trials)
    if losers > MAX_CONTRASTS:
        raise FacelabError(f"{who} has {losers} options that were not chosen; the limit is {MAX_CONTRASTS}.")
    if run.fitting.protocol != "adaptive" and any(trial.format != Pair() for trial in run.trials):
        raise FacelabError(f"The protocol {run.fitting.protocol} takes pairs only. Give --protocol adaptive.")


def find_box(
    path: Path, runs: list[Run], bounds: Sequence[tuple[float, float]], notes: list[str], *, faces: bool
) -> Box:
    points = np.concatenate([trial.points for run in runs for trial in run.trials])
    dims = points.shape[1]
    if bounds:
        if len(bounds) not in (1, dims):
            raise FacelabError(f"Give --bounds once, or once for each of the {dims} dimensions.")
        lows, highs = np.broadcast_to(bounds, (dims, 2)).T
    elif faces:
        lows, highs = np.full(dims, -EDGE), np.full(dims, EDGE)
    else:
        lows, highs = points.min(axis=0), points.max(axis=0)
        notes.append("The box is the range of the data.")
    if not faces:
        notes.append("The options were not taken for faces, so the model has no lean towards the middle of the box.")

    for axis in range(dims):
        if points[:, axis].min() < lows[axis] or points[:, axis].max() > highs[axis]:
            raise FacelabError(
                f"{path} has values outside the bounds in dimension {axis + 1}, {lows[axis]:g} to {highs[axis]:g}."
            )
        if lows[axis] >= highs[axis]:
            raise FacelabError(f"Dimension {axis + 1} of {path} never varies. Remove its columns, or give --bounds.")
    prefix = "PC" if faces else "x"
    axes = tuple(f"{prefix}{axis + 1}" for axis in range(dims))
    return Box(lows=tuple(lows.tolist()), highs=tuple(highs.tolist()), axes=axes)
