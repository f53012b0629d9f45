"""How often the report flags people who have no taste, and people who have one."""

import argparse
import copy
import zlib
from collections import Counter
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.spatial.distance import cdist

from faceserver.analysis.evidence import judge, place_bets
from faceserver.parallel import parallel_map
from faceserver.settings.schema import Settings
from faceserver.simulation.observers import FAMILIES, observer
from faceserver.simulation.sessions import respond
from faceserver.trials.planning import plan
from faceserver.trials.procedure import Procedure
from faceserver.trials.schedule import schedule

DIMS = 8
NEW_RULE, FIRST_RULE = "equally-familiar", "best-against-others"

# From the distances (faces, seen) to how familiar each face is.
HABITS = {
    "answers at random": lambda apart: np.zeros(len(apart)),
    "picks the face shown most often": lambda apart: (apart < 0.5).sum(axis=1),
    "picks the face nearest to one seen": lambda apart: -apart.min(axis=1),
    "picks by summed similarity, 1 SD wide": lambda apart: np.exp(-0.5 * apart**2).sum(axis=1),
    "picks the face nearest to all seen": lambda apart: -apart.mean(axis=1),
}


def by_habit(habit, rng):
    """Main trials at random. In validation, and where the paper's protocols repeat their best, by familiarity."""

    def answer(trial, history):
        form = trial.format
        if trial.kind != "validation" and trial.chosen_by != "expected-improvement":
            return form.responses[rng.integers(len(form.responses))]
        seen = np.vstack([earlier.points for earlier in history])
        familiar = HABITS[habit](cdist(trial.points, seen)) + 1e-9 * rng.random(form.faces)
        if form.faces > 1:
            return max(form.responses, key=lambda response: familiar @ form.scores(response))
        usual = HABITS[habit](cdist(history[-1].points, seen[:-1])) + 1e-9 * rng.random()
        return form.responses[-1 if familiar[0] > usual[0] else 0]

    return answer


def by_taste(person):
    return lambda trial, history: respond(person, trial.format, trial.points)[0]


def carry_on(procedure, seed, slots, history, answer):
    history = list(history)
    for slot in slots:
        trial = plan(procedure, seed, slot, history)
        history.append(replace(trial, response=answer(trial, history)))
    return history


def flags_of(settings, rules, seed, answers):
    """Whatever does not depend on the way of answering is worked out once."""
    procedure = Procedure.for_new_study(settings, DIMS, "attractive")
    slots = schedule(settings, seed, ["attractive"])
    adaptive = settings.protocol == "adaptive"
    shared = [slot for slot in slots if slot.kind != "validation" and (adaptive or slot.best_place is None)]
    start = carry_on(procedure, seed, shared, [], next(iter(answers.values())))
    learner = procedure.learner()
    early_bets = place_bets(learner, start)
    for rule in rules:
        trials = []
        for name, answer in answers.items():
            if adaptive and trials:  # validation trials do not depend on the answers to them
                for place in range(len(start), len(trials)):
                    trials[place] = replace(trials[place], response=answer(trials[place], trials[:place]))
            else:
                trials = carry_on(replace(procedure, validation_rule=rule), seed, slots[len(start) :], start, answer)
            bets = early_bets + place_bets(copy.deepcopy(learner), trials, first=len(start))
            yield rule, name, "".join(judge(bets).flags)


def flags_of_seed(settings, rules, seed):
    without = {name: by_habit(name, np.random.default_rng([seed, zlib.crc32(name.encode())])) for name in HABITS}
    with_taste = {"has a taste": by_taste(observer(FAMILIES[seed % len(FAMILIES)], seed, DIMS))}
    return [*flags_of(settings, rules, seed, without), *flags_of(settings, rules, seed, with_taste)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=100, help="without a taste, and again with one")
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--protocol", default="adaptive")
    parser.add_argument("--response", default="pair")
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--first-rule", action="store_true", help="also the validation of facelab 0.1.0")
    options = parser.parse_args()
    task = {"name": "attractive", "response": options.response}
    settings = Settings(protocol=options.protocol, trials=options.trials, tasks=[task])
    rules = [NEW_RULE, FIRST_RULE] if options.first_rule else [NEW_RULE]

    counts = {}
    seeds = range(options.first_seed, options.first_seed + options.people)
    for found in parallel_map(partial(flags_of_seed, settings, rules), seeds, "Simulating"):
        for rule, name, flag in found:
            counts.setdefault((rule, name), Counter())[flag or "not flagged"] += 1
    for (rule, name), flags in sorted(counts.items()):
        print(f"{rule:20} {name:40} {dict(flags)}")


if __name__ == "__main__":
    main()
