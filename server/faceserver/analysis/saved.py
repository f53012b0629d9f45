"""Each run's fit as plain numbers, so that the next report need not fit it again."""

import hashlib
import json
import pickle
from collections.abc import Mapping
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

import faceserver
from faceserver.analysis.conduct import Share
from faceserver.analysis.dataset import Box, Run
from faceserver.analysis.evidence import Evidence
from faceserver.analysis.importance import Importance
from faceserver.analysis.individual import Measures
from faceserver.analysis.profiles import Profile
from faceserver.analysis.surface import GridSummary
from faceserver.preference.kernel import Array
from faceserver.preference.surfaces import MeanWeights

_DEPENDS_ON = ("analysis", "formats", "preference", "trials")


def fingerprint(box: Box, run: Run) -> str:
    """Of all that the measures depend on, the code included. It says nothing of who gave the answers."""
    digest = hashlib.sha256(_code_digest())
    digest.update(repr((box.lows, box.highs, run.fitting.protocol, run.fitting.spec)).encode())
    digest.update(pickle.dumps(run.fitting.prior))
    for trial in run.trials:
        digest.update(repr((trial.kind, trial.format, trial.response, trial.decision_time_s)).encode())
        digest.update(trial.points.tobytes())
    return digest.hexdigest()


def dumps(measures: Mapping[str, Measures]) -> bytes:
    return json.dumps({key: asdict(value) for key, value in measures.items()}, default=_plain).encode()


def read(path: Path) -> dict[str, Measures]:
    """Nothing, if the file is missing or not as this version writes it."""
    try:
        return {key: _measures(values) for key, values in json.loads(path.read_bytes()).items()}
    except OSError, ValueError, TypeError, KeyError, AttributeError:
        return {}


def _plain(value: bytes | Array) -> object:
    return value.hex() if isinstance(value, bytes) else value.tolist()


def _measures(values: dict[str, Any]) -> Measures:
    evidence = values["evidence"]
    shares = {name: Share(**evidence[name]) for name in ("predicted", "validation")}
    low, high = np.array(values["interval"])
    profile, informed_mean = _with_arrays(values["profile"]), values["informed_mean"]
    profile["key"] = bytes.fromhex(profile["key"])
    return Measures(
        evidence=Evidence(**evidence | shares),
        interval=(low, high),
        importance=Importance(**_with_arrays(values["importance"])),
        grid=GridSummary(**_with_arrays(values["grid"])),
        profile=Profile(**profile),
        mean=MeanWeights(**_with_arrays(values["mean"])),
        informed_mean=MeanWeights(**_with_arrays(informed_mean)) if informed_mean else None,
    )


def _with_arrays(values: dict[str, Any]) -> dict[str, Any]:
    return {name: np.array(value) if isinstance(value, list) else value for name, value in values.items()}


@cache
def _code_digest() -> bytes:
    digest = hashlib.sha256()
    for folder in _DEPENDS_ON:
        for path in sorted((Path(faceserver.__file__).parent / folder).rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.digest()
