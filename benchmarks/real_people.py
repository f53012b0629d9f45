"""The learner on published data, which are not included: `gait FILE`, `snacks FILE` and `london RATINGS FACES`."""

import csv
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np
import typer

from common import table
from faceserver.parallel import parallel_map
from faceserver.preference import Learner, Population

app = typer.Typer()


def rows_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def timed_pairs(path, dims):
    """For each participant, their pairs with the winner first (n, 2, dims) and their times (n,). And the data's box."""
    people = defaultdict(lambda: ([], []))
    for row in rows_of(path):
        pair = [[float(row[f"{side}_{axis + 1}"]) for axis in range(dims)] for side in "ab"]
        pairs, seconds = people[row["participant"]]
        pairs.append(pair if row["chose_a"] == "1" else pair[::-1])
        seconds.append(float(row["rt"]))
    points = np.concatenate([pairs for pairs, _ in people.values()]).reshape(-1, dims)
    return [(np.array(pairs), np.array(seconds)) for pairs, seconds in people.values()], (points.min(0), points.max(0))


def log_losses(pairs, seconds, box, count, seed):
    """On the rest, after `count` random choices: without their times, and with them."""
    train, test = np.split(np.random.default_rng(seed).permutation(len(pairs)), [count])
    untimed, timed = Learner(pairs.shape[2], box), Learner(pairs.shape[2], box)
    for index in train:
        untimed.tell(*pairs[index])
        timed.tell(*pairs[index], rt=seconds[index])
    return [-np.log(learner.probability(pairs[test, 0], pairs[test, 1])).mean() for learner in (untimed, timed)]


def compare_times(path, dims, counts, splits):
    people, box = timed_pairs(path, dims)
    rows = []
    for count in counts:
        enough = [(pairs, seconds) for pairs, seconds in people if len(pairs) >= count + 20]
        losses = np.array([log_losses(*person, box, count, seed) for person in enough for seed in range(splits)])
        rows.append([count, *(f"{value:.4f}" for value in losses.mean(0))])
    table(["Choices", "Log-loss without times", "With times"], rows)


@app.command()
def gait(path: Path, splits: int = 36):
    compare_times(path, dims=3, counts=(30, 100), splits=splits)


@app.command()
def snacks(path: Path, splits: int = 3):
    compare_times(path, dims=1, counts=(15, 30, 60), splits=splits)


def london_split(points, levels, newcomers, split):
    def taught(rater, shown, prior=None):
        learner = Learner(levels=7, prior=prior)
        for face in shown:
            learner.tell_rating(points[face], levels[rater, face])
        return learner

    rng = np.random.default_rng(split)
    known, unseen = np.split(rng.permutation(len(points)), [72])
    donors, others = np.split(rng.permutation(len(levels)), [100])
    population = Population.fit([taught(rater, rng.permutation(known)) for rater in donors])
    correlations = []
    for rater in others[:newcomers]:
        shown = rng.permutation(known)[:20]
        if levels[rater, unseen].std() > 0 and levels[rater, shown].std() > 0:
            learners = taught(rater, shown), taught(rater, [], population), taught(rater, shown, population)
            maps = [learner.mean(points[unseen]) for learner in learners]
            correlations.append(np.corrcoef(levels[rater, unseen], maps)[0, 1:])
    return np.mean(correlations, 0)


@app.command()
def london(ratings: Path, faces: Path, splits: int = 10, newcomers: int = 40):
    """100 donors rate 72 faces, and a newcomer 20 of those. The correlation with their ratings of the other 30."""
    face_rows = rows_of(faces)
    points = np.array([[row[f"x_{axis}"] for axis in range(1, 9)] for row in face_rows], float)
    levels = np.array([[row[face["face_id"]] for face in face_rows] for row in rows_of(ratings)], int)

    means = parallel_map(partial(london_split, points, levels, newcomers), range(splits), "Splits")
    errors = np.std(means, 0) / np.sqrt(splits)
    table(["", "Alone", "The population only", "Both"], [["Mean", *np.mean(means, 0)], ["Standard error", *errors]])


if __name__ == "__main__":
    app()
