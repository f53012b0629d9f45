"""The order of a session's trials. It is drawn once, when the session starts, and stored with it."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from faceserver.formats import Format
from faceserver.preference import random_trials

if TYPE_CHECKING:
    from facecommon.messages import Kind
    from faceserver.settings.schema import Blocks, Settings

Opening = Literal["instructions", "start", "break"]


@dataclass(frozen=True, kw_only=True)
class Slot:
    position: int  # in the session, from 1
    task: str
    trial: int  # in the task, from 1
    kind: Kind
    ordinal: int  # among the task's trials of this kind, from 0; for a repeat, that of the main trial it repeats
    best_place: int | None  # where the model's favourite goes; None where the faces do not depend on the model
    opening: Opening | None  # the page that comes before it

    def depends_on(self, previous: Slot) -> bool:
        """Whether the faces for this slot change with the response to the trial before it."""
        return self.best_place is not None and previous.kind == "main" and previous.task == self.task


class _Entry(NamedTuple):
    kind: Kind
    ordinal: int
    best_place: int | None


def derive_seed(*parts: object) -> int:
    return int.from_bytes(hashlib.sha256(ascii(parts).encode()).digest()[:7])


def next_task_order(tasks: Sequence[str], taken: Iterable[tuple[str, ...]]) -> tuple[str, ...]:
    """The least used row of a Williams square: each task comes in each place, and after each other, equally often."""
    count = len(tasks)
    # The first row goes 0, 1, -1, 2, -2, …, and each further row adds one to it.
    first_row = [(step + 1) // 2 if step % 2 else -step // 2 for step in range(count)]
    rows = [tuple(tasks[(task + shift) % count] for task in first_row) for shift in range(count)]
    if count % 2:  # an odd square is balanced only together with its mirror image
        rows += [row[::-1] for row in rows]
    uses = Counter(taken)
    return min(rows, key=lambda row: uses[row])


def schedule(settings: Settings, seed: int, task_order: Sequence[str], *, online: bool = False) -> list[Slot]:
    slots: list[Slot] = []
    for task in task_order:
        rng = np.random.default_rng(derive_seed(seed, task, "schedule"))
        format = settings.task(task).format
        entries = _task_entries(settings, format, rng)
        if online:
            entries = _with_catch_trials(entries, settings.online.catch_trials or 0, format, rng)
        for before, entry in enumerate(entries):
            slot = Slot(
                position=len(slots) + 1,
                task=task,
                trial=before + 1,
                kind=entry.kind,
                ordinal=entry.ordinal,
                best_place=entry.best_place,
                opening=_opening(settings.blocks, before),
            )
            slots.append(slot)
    return slots


def _opening(blocks: Blocks, trials_before: int) -> Opening | None:
    since_practice = trials_before - blocks.practice
    if trials_before == 0:
        return "instructions"
    if since_practice == 0:
        return "start"
    if since_practice > 0 and blocks.break_every and since_practice % blocks.break_every == 0:
        return "break"
    return None


def _task_entries(settings: Settings, format: Format, rng: np.random.Generator) -> list[_Entry]:
    practice = [_Entry("practice", ordinal, None) for ordinal in range(settings.blocks.practice)]
    blind = random_trials(settings.protocol, settings.trials)
    places = [None] * blind + format.balanced_places(settings.trials - blind, rng)
    main = [_Entry("main", ordinal, place) for ordinal, place in enumerate(places)]
    with_repeats = _with_repeats(main, settings.blocks.repeats, rng)
    return practice + with_repeats + _validation(settings.blocks.validation, format, rng)


def _with_repeats(main: list[_Entry], count: int, rng: np.random.Generator) -> list[_Entry]:
    """Trials from the first half come again in the second."""
    half = len(main) // 2
    # Taking them from each place in turn keeps the places balanced.
    taken_from = Counter[int | None]()
    turns = {}
    for ordinal in rng.permutation(half).tolist():
        place = main[ordinal].best_place
        turns[ordinal] = taken_from[place]
        taken_from[place] += 1
    repeated = sorted(sorted(turns, key=lambda ordinal: turns[ordinal])[:count])
    gaps = sorted(rng.choice(np.arange(half + 1, len(main) + 1), count, replace=False))

    entries = list(main)
    for gap, ordinal in reversed(list(zip(gaps, repeated, strict=True))):  # from the back, so that no gap moves
        entries.insert(gap, _Entry("repeat", ordinal, None))
    return entries


def _with_catch_trials(entries: list[_Entry], count: int, format: Format, rng: np.random.Generator) -> list[_Entry]:
    """They follow main trials of the second half, when the model knows what is easy for this person."""
    after_main = [index + 1 for index, entry in enumerate(entries) if entry.kind == "main"]
    late = after_main[len(after_main) // 2 :]
    gaps = sorted(rng.choice(late, count, replace=count > len(late)))
    places = format.balanced_places(count, rng)
    ordinals = rng.permutation(count).tolist()

    entries = list(entries)
    for gap, ordinal, place in reversed(list(zip(gaps, ordinals, places, strict=True))):
        entries.insert(gap, _Entry("catch", ordinal, place))
    return entries


def _validation(count: int, format: Format, rng: np.random.Generator) -> list[_Entry]:
    """Even and odd ordinals may be two sorts of trial, so each has balanced places of its own."""
    even_places = format.balanced_places((count + 1) // 2, rng)
    entries = []
    for ordinal in rng.permutation(count).tolist():
        place = even_places[ordinal // 2]
        if ordinal % 2:
            place = format.moved(place, format.repeat_steps)
        entries.append(_Entry("validation", ordinal, place))
    return entries
