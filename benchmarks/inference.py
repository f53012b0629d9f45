"""Whether the statistics over people keep their promises: `--help` lists the commands."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import typer

from common import table
from faceserver.analysis import taste as tastes
from faceserver.analysis.choicefile import ChoiceOptions, read_choices
from faceserver.analysis.individual import fit
from faceserver.analysis.permutation import ALPHA, ProfileRows, effect_on_best, permutation_test
from faceserver.analysis.population import profiled
from faceserver.analysis.profiles import profile, sample_points
from faceserver.parallel import parallel_map
from faceserver.preference import Learner, Population
from faceserver.preference.kernel import axis_pairs
from faceserver.settings.schema import Settings
from faceserver.simulation.observers import TABLE_1, observer
from faceserver.simulation.power import people, studies
from faceserver.simulation.sessions import run_task
from faceserver.trials.procedure import Procedure, teach
from pools import PEOPLE, sittings

app = typer.Typer()
STUDY_SIZE, MAX_STUDIES = 30, 3
# The two pools, their sizes, and the true difference on PC1. A second size of 0 means two tasks of the same people.
CONTRASTS = {
    "Alike, 0.7 and 1.7": ("alike at 0.7", "alike at 1.7", 15, 15, 1),
    "Alike, 0 and 1.7": ("alike at 0", "alike at 1.7", 15, 15, 1.7),
    "Alike, 0 and 0.7": ("alike at 0", "alike at 0.7", 15, 15, 0.7),
    "Scattered, 1 SD apart": ("scattered", "scattered, shifted", 15, 15, 1),
    "No difference": ("scattered", "scattered", 15, 15, 0),
    "One group noisy": ("scattered", "scattered, noisy", 20, 20, 0),
    "The small group noisy": ("scattered", "scattered, noisy", 30, 8, 0),
    "The large group noisy": ("scattered", "scattered, noisy", 8, 30, 0),
    "Two tasks, one noisy": ("scattered", "scattered, noisy", 15, 0, 0),
    "Five kinds, one group noisy": ("five kinds", "five kinds, noisy", 15, 15, 0),
    "Five kinds, the small group noisy": ("five kinds", "five kinds, noisy", 22, 8, 0),
}


def estimate(job):
    protocol, seed = job
    trials = run_task(Settings(protocol=protocol), 8, observer("ideal", seed), seed)
    return teach(Learner(protocol=protocol), trials).best()


@app.command()
def table1(replications: int = 11):
    """Nine participants with the paper's ideal points: how far is the Mean row from the paper's?"""
    rows = []
    for protocol in ("adaptive", "paper"):
        bests = parallel_map(estimate, [(protocol, seed) for seed in range(9 * replications)], protocol)
        errors = np.abs(np.reshape(bests, (-1, 9, 8)).mean(1) - TABLE_1.mean(0))
        rows.append([protocol, *(f"{error:.2f}" for error in [*np.median(errors, 0), np.median(errors.max(1))])])
    table(["Median error (SD)", *(f"PC{i + 1}" for i in range(8)), "Worst component"], rows)


@cache
def profiles(pool, folder):
    return np.array([profile(sitting.member().learner) for sitting in sittings(pool, folder)])


def drawn_study(first, second, sizes, rng):
    """Nobody is in both groups, unless the pools are too small for that."""
    order = rng.permutation(min(len(first), len(second)))
    if not sizes[1]:
        return ProfileRows.of(second[order[: sizes[0]]]).less(ProfileRows.of(first[order[: sizes[0]]]))
    return ProfileRows.of([*first[order[: sizes[0]]], *second[order[-sizes[1] :]]], np.repeat([0, 1], sizes))


@app.command()
def contrasts(count: int = 400, cache: Path | None = None, only: str = ""):
    """The share of studies that reject at 5%, and of intervals on a component's difference that hold the truth."""
    rows = []
    for name, (first, second, *sizes, truth) in CONTRASTS.items():
        if not name.startswith(only):
            continue
        rng, truths = np.random.default_rng(0), truth * np.eye(8)[0]
        samples = [drawn_study(profiles(first, cache), profiles(second, cache), sizes, rng) for _ in range(count)]
        rejected = np.mean([permutation_test(sample, 400).p <= ALPHA for sample in samples])
        effects = [effect_on_best(sample) for sample in samples]
        covered = np.mean([(effect.low <= truths) & (truths <= effect.high) for effect in effects])
        on_first = np.mean([effect.estimate[0] for effect in effects])
        rows.append([name, sizes[0], sizes[1], f"{rejected:.1%}", f"{on_first:.2f}", f"{covered:.0%}"])
    table(["", "First", "Second", "Rejected", "Difference on PC1", "Covered"], rows)


@app.command()
def group_by_task(count: int = 400, cache: Path | None = None):
    """The share of studies that reject at 5%, where both groups change alike between two tasks."""
    before, rows = profiles("scattered", cache), []
    for pool, sizes in {"scattered, shifted": (15, 15), "scattered, noisy": (22, 8)}.items():
        after, rng, rejected = profiles(pool, cache), np.random.default_rng(0), []
        for _ in range(count):
            drawn = rng.permutation(len(after))[: sum(sizes)]
            sample = ProfileRows.of(after[drawn], np.repeat([0, 1], sizes)).less(ProfileRows.of(before[drawn]))
            rejected.append(permutation_test(sample, 400).p <= ALPHA)
        rows.append([pool, *sizes, f"{np.mean(rejected):.1%}"])
    table(["Second task", "First group", "Second", "Rejected"], rows)


def taste_row(job):
    study, trials = job
    everyone = profiled([sitting.member(trials) for sitting in study])
    no_groups = np.zeros((0, len(study)), bool)
    utilities, ideals = tastes.plausible_people(everyone, no_groups)
    shared, scatter = tastes.shares(utilities, no_groups)[0], tastes.scatter(ideals)

    observers = [sitting.observer for sitting in study]
    correlations = np.corrcoef([one.utility(sample_points(8)) for one in observers])
    true_share = correlations[np.triu_indices(len(study), 1)].mean()
    true_scatter = np.std([one.best for one in observers], axis=0, ddof=1)
    covered = np.mean((scatter.low <= true_scatter) & (true_scatter <= scatter.high))
    is_covered = shared.low <= true_share <= shared.high
    error = shared.estimate - true_share
    return [true_share, shared.estimate, abs(error), is_covered, true_scatter.mean(), scatter.estimate.mean(), covered]


@app.command()
def taste(cache: Path | None = None):
    """Shared taste and the scatter of ideals: means over each pool's studies, and over all."""
    names, jobs = [], []
    for pool in PEOPLE:
        everyone = sittings(pool, cache)
        for start in range(0, min(len(everyone), MAX_STUDIES * STUDY_SIZE), STUDY_SIZE):
            names += [(pool, trials) for trials in (40, 100)]
            jobs += [(everyone[start : start + STUDY_SIZE], trials) for trials in (40, 100)]
    results = np.array(parallel_map(taste_row, jobs, "Studies"))
    rows = []
    for name in dict.fromkeys(names):
        own = results[[other == name for other in names]]
        rows.append([*name, len(own), *(f"{value:.2f}" for value in own.mean(0))])
    rows.append(["All", "", len(results), *(f"{value:.3f}" for value in results.mean(0))])
    table(["", "Trials", "Studies", "Shared", "Estimate", "Error", "Covered", "Scatter", "Estimate", "Covered"], rows)


def untimed_profile(job):
    question, procedure, seed = job
    return people.profiles_of(procedure, question.tastes.observer(2 * seed), question.trial_counts, seed)[0]


def mirrored(sample, axis):
    """With the second group's tastes turned round on one axis, which the learner treats like any other."""
    signs = np.where(np.arange(8) == axis, -1, 1)
    first, second = axis_pairs(8)
    shape_signs = np.concatenate([signs, np.ones(8), signs[first] * signs[second]])
    is_second = sample.labels[:, None, None] == 1
    bests, shapes = np.where(is_second, signs, 1) * sample.bests, np.where(is_second, shape_signs, 1) * sample.shapes
    return replace(sample, bests=bests, shapes=shapes)


@app.command()
def power(pool: int = 200, trials: int = 25, count: int = 400):
    """A power analysis beside studies of whole sessions, with ideals at +0.35 and −0.35 on one component."""
    procedure = Procedure.for_new_study(Settings(), 8, Settings().tasks[0].name)
    question = studies.PowerQuestion(
        sizes=(30, 30),
        trial_counts=[trials],
        difference=0.7,
        components=1,
        centre=np.full(8, 0.35),
        spread=0.6,
        noise=0.5,
        alpha=ALPHA,
    )
    jobs = [(question, procedure, seed) for seed in range(1000, 1000 + pool)]
    everyone = np.array(parallel_map(untimed_profile, jobs, "Sessions"))
    rows, rng = [], np.random.default_rng(0)
    for chance in studies.chances(procedure, question):
        drawn = (mirrored(drawn_study(everyone, everyone, chance.sizes, rng), number % 8) for number in range(count))
        whole = np.mean([permutation_test(sample, 200).p <= ALPHA for sample in drawn])
        rows.append([chance.sizes[0], f"{chance.power:.0%}", f"{whole:.0%}"])
    table(["People a side", "Predicted", "Whole studies"], rows)


@app.command()
def prior(file: Path, given: int = 4):
    """Every second person is a donor. Each other gives a few choices: the log-loss on the pairs that the rest imply."""
    dataset = read_choices(file, ChoiceOptions())
    population = Population.fit(fit(dataset.box, run, informed=False) for run in dataset.runs[::2])
    losses = []
    for run in dataset.runs[1::2]:
        start = replace(run, trials=run.trials[:given], fitting=replace(run.fitting, prior=population))
        learner = fit(dataset.box, start, informed=True)
        for choice in fit(dataset.box, run, informed=False).answers[given:]:
            losses.extend(-np.log(learner.probability(choice.points[0], choice.points[1:])))
    print(f"Log-loss {np.mean(losses):.4f} on {len(losses)} pairs")


if __name__ == "__main__":
    app()
