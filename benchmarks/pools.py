"""Pools of simulated people who have sat through a whole default session, for the statistics' benchmarks."""

import pickle
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from faceserver.analysis.groups import Member
from faceserver.parallel import parallel_map
from faceserver.settings.schema import Settings
from faceserver.simulation.observers import FAMILIES, TABLE_1, Observer, member, observer
from faceserver.simulation.sessions import respond_in_time, run_task
from faceserver.trials.procedure import Procedure, teach
from faceserver.trials.trial import TrialRecord

PC1, CENTRE = np.eye(8)[0], TABLE_1.mean(0)
FIRST_SEED = 10_000


def of_any_kind(seed, noise):
    return observer(FAMILIES[seed % len(FAMILIES)], seed // len(FAMILIES), noise=noise)


def irregular(seed, share):
    """The common taste and each person's own are both random functions."""
    common, own = observer("gp", 0).utility, observer("gp", seed).utility
    rng = np.random.default_rng(seed)
    return Observer(lambda x: np.sqrt(share) * common(x) + np.sqrt(1 - share) * own(x), rng, CENTRE)


# Pools that are compared hold the same people, so that a pool's own luck is no difference between them.
PEOPLE = {
    "scattered": lambda seed: member(seed),
    "scattered, noisy": lambda seed: member(seed, noise=1.5),
    "scattered, shifted": lambda seed: member(seed, centre=CENTRE + PC1),
    "alike at 0": lambda seed: member(seed, centre=0 * PC1, spread=0.15),
    "alike at 0.7": lambda seed: member(seed, centre=0.7 * PC1, spread=0.15),
    "alike at 1.7": lambda seed: member(seed, centre=1.7 * PC1, spread=0.15),
    "five kinds": lambda seed: of_any_kind(seed, noise=0.5),
    "five kinds, noisy": lambda seed: of_any_kind(seed, noise=1.5),
    "wide": lambda seed: member(seed, spread=1.5),
    "wide, noisy": lambda seed: member(seed, spread=1.5, noise=1.5),
    "close": lambda seed: member(seed, spread=0.25),
    "close, noisy": lambda seed: member(seed, spread=0.25, noise=1.5),
    "irregular, 0.1": lambda seed: irregular(seed, share=0.1),
    "irregular, 0.5": lambda seed: irregular(seed, share=0.5),
    "irregular, 0.9": lambda seed: irregular(seed, share=0.9),
}
SIZES = dict.fromkeys(PEOPLE, 30) | {
    "scattered": 150,
    "scattered, noisy": 150,
    "scattered, shifted": 90,
    "five kinds": 90,
    "five kinds, noisy": 90,
}


@dataclass(frozen=True)
class Sitting:
    pool: str
    seed: int
    trials: list[TrialRecord]

    @property
    def observer(self):
        return PEOPLE[self.pool](self.seed)

    def member(self, main_trials=100):
        """Cut short, a session has no repeats or validation."""
        procedure = Procedure.for_new_study(Settings(), 8, Settings().tasks[0].name)
        main = [trial for trial in self.trials if trial.kind == "main"]
        checks = [replace(trial, kind="main") for trial in self.trials if trial.kind in ("repeat", "validation")]
        extra = teach(procedure.learner(), checks).answers if main_trials == len(main) else ()
        return Member(self.seed, teach(procedure.learner(), main[:main_trials]), extra=extra)


def _sit(job):
    pool, seed, cache = job
    file = cache and Path(cache) / f"{pool} {seed}.pickle"
    if file and file.exists():
        return Sitting(pool, seed, pickle.loads(file.read_bytes()))
    trials = run_task(Settings(), 8, PEOPLE[pool](seed), seed + 1000 * list(PEOPLE).index(pool), respond_in_time)
    if file:
        file.write_bytes(pickle.dumps(trials))
    return Sitting(pool, seed, trials)


def sittings(pool, cache=None):
    """`cache` is a folder of your own that keeps the sessions for the next run."""
    return parallel_map(_sit, [(pool, FIRST_SEED + number, cache) for number in range(SIZES[pool])], pool)
