"""Other answers than plain pairs, with simulated people: `formats`, `times`, `prior` and `speed`."""

import time
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
import typer

from common import machine, table
from faceserver.parallel import parallel_map
from faceserver.preference import Learner, Population
from faceserver.preference.answers import Choice, RatedPoint
from faceserver.simulation.observers import FAMILIES, HELD_OUT, member, observer

app = typer.Typer()
MARKS = (12, 25, 50, 100)

CLOCKS = {
    "pairs": lambda seconds, rng: None,
    "pairs with times": lambda seconds, rng: seconds,
    "constant times": lambda seconds, rng: 1.0,
    "random times": lambda seconds, rng: rng.lognormal(0, 0.5),
    "misleading times": lambda seconds, rng: 1 / seconds,
}
RATERS = {
    "ratings": lambda trial: {},
    "generous ratings": lambda trial: {"shift": 2.5},
    "timid ratings": lambda trial: {"stretch": 0.5},
    "bold ratings": lambda trial: {"stretch": 2.0},
    "drifting ratings": lambda trial: {"shift": 1 - trial / 50},
}


class Job(NamedTuple):
    way: str  # a key of CLOCKS or RATERS, or such as "best of 4" or "best-worst of 4"
    family: str
    seed: int
    trials: int = 100
    with_prior: bool = False

    def person(self):
        return member(self.seed) if self.family == "member" else observer(self.family, self.seed)

    def learner(self, answers):
        options = int(self.way[-1]) if self.way.startswith("best") else None
        levels = 7 if self.way in RATERS else None
        learner = Learner(seed=self.seed, options=options, levels=levels, prior=donors() if self.with_prior else None)
        for answer in answers:
            if isinstance(answer, RatedPoint):
                learner.tell_rating(answer.point, answer.level)
            else:
                learner.tell(*answer.points, rt=answer.rt, worst=answer.points[-1] if answer.has_worst else None)
        return learner


def respond(way, person, points, trial, rng):
    if way in RATERS:
        return RatedPoint(points[0], person.rating(points[0], **RATERS[way](trial)))
    if way in CLOCKS:
        first_wins, seconds = person.timed_choice(*points)
        return Choice(points if first_wins else points[::-1], rt=CLOCKS[way](seconds, rng))
    best, *middle, worst = person.ranking(points)
    if way.startswith("best-worst"):
        return Choice(points[[best, *sorted(middle), worst]], has_worst=True)
    return Choice(points[[best, *sorted([*middle, worst])]])


def session(job):
    """The answers, and the processor time of each step. As in the server, a time is told one trial late."""
    person, rng, answers, seconds = job.person(), np.random.default_rng(job.seed), [], []
    for trial in range(job.trials):
        known = list(answers)
        if known and job.way in CLOCKS:
            known[-1] = replace(known[-1], rt=None)
        learner = job.learner(known)
        start = time.process_time()
        points = np.array(learner.ask())
        seconds.append(time.process_time() - start)
        answers.append(respond(job.way, person, points, trial, rng))
    return answers, seconds


def accuracy(job, answers):
    person = job.person()
    marks = [mark for mark in MARKS if mark <= job.trials]
    scores = {f"Regret at {mark}": person.regret(job.learner(answers[:mark]).best()) for mark in marks}
    return scores | {"Map r": person.map_correlation(job.learner(answers).mean(person.test_points))}


def interval(job, answers):
    truth, (lows, highs) = job.person().best, job.learner(answers).best_interval()
    return {"Coverage": np.mean((lows - 1e-6 <= truth) & (truth <= highs + 1e-6)), "Width": np.mean(highs - lows)}


def score(job):
    return accuracy(job, session(job)[0])


def score_with_interval(job):
    answers, _ = session(job)
    return accuracy(job, answers) | interval(job, answers)


def score_times(job):
    """How much the times change the regret, with the same pairs and choices."""
    answers, _ = session(job)
    timed, untimed = accuracy(job, answers), accuracy(job, [replace(answer, rt=None) for answer in answers])
    return {name: timed[name] - untimed[name] for name in timed}


@cache
def donors():
    jobs = [Job("pairs", "member", seed) for seed in range(9000, 9020)]
    return Population.fit([job.learner(session(job)[0]) for job in jobs])


def summarise(groups, scorer=score):
    """A row for each named list of jobs: means, with their standard errors."""
    jobs = sorted({job for group in groups.values() for job in group})
    scores = dict(zip(jobs, parallel_map(scorer, jobs, "Simulating"), strict=True))
    columns, rows = list(scores[jobs[0]]), []
    for name, group in groups.items():
        values = np.array([list(scores[job].values()) for job in group])
        errors = values.std(0) / np.sqrt(len(group))
        rows.append([name, *(f"{mean:.3f} ± {error:.3f}" for mean, error in zip(values.mean(0), errors, strict=True))])
    table(["", *columns], rows)


def everyone(way, families, seeds, trials=100, with_prior=False):
    return [Job(way, family, seed, trials, with_prior) for family in families for seed in seeds]


@app.command()
def formats(ways: list[str], seeds: int = 40, first_seed: int = 1000, trials: int = 100, held_out: bool = False):
    """Regret, map and intervals for ways of answering, such as "best-worst of 4" or "generous ratings"."""
    families, chosen = HELD_OUT if held_out else FAMILIES, range(first_seed, first_seed + seeds)
    for way in ways:
        groups = {family: everyone(way, [family], chosen, trials) for family in families}
        summarise(groups | {way: everyone(way, families, chosen, trials)}, score_with_interval)


@app.command()
def times(seeds: int = 40, first_seed: int = 1000, trials: int = 25):
    """What each kind of response time adds to the regret."""
    chosen = range(first_seed, first_seed + seeds)
    summarise({way: everyone(way, FAMILIES, chosen, trials) for way in CLOCKS if way != "pairs"}, score_times)


@app.command()
def prior(runs: int = 400, first_seed: int = 1000):
    """A prior from 20 people, for others like them and for people of other kinds."""
    for families, trials in ((["member"], 12), (["linear", "gp", "extremes", "saddle"], 25)):
        chosen = range(first_seed, first_seed + runs // len(families))
        alone, informed = (everyone("pairs", families, chosen, trials, with_prior) for with_prior in (False, True))
        print(", ".join(families))
        summarise({"Alone": alone, "With the prior": informed})


@app.command()
def speed(seeds: int = 2):
    """Processor time of a step, refits included."""
    ways = ["pairs", "pairs with times", "ratings", "best of 4", "best-worst of 4", "best of 6", "best-worst of 6"]
    seconds = np.mean([[session(Job(way, "bump", seed))[1] for way in ways] for seed in range(seeds)], axis=0)
    whole, end = 1000 * seconds.mean(1), 1000 * seconds[:, -10:].mean(1)
    print(machine())
    header = ["", "Whole session (ms)", "Ratio to pairs", "Trials 91 to 100 (ms)", "Ratio to pairs"]
    table(header, zip(ways, whole, whole / whole[0], end, end / end[0], strict=True))


if __name__ == "__main__":
    import responses  # worker processes can find a cached function only in a module with a name

    responses.app()
