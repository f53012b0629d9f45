"""How people were compared."""

import math
from collections import Counter

from faceserver.analysis import wording
from faceserver.analysis.population import Comparison
from faceserver.analysis.together import Together
from faceserver.files.words import counted, listed, was


def paragraph(overall: Together) -> str:
    sentences = []
    if any(not math.isnan(taste.shared.estimate) for taste in overall.statistics.tastes.values()):
        sentences.append(wording.TASTE)
    tested = [comparison for comparison in overall.statistics.comparisons if not math.isnan(comparison.p)]
    if tested:
        families = [f"{count} {family}" for family, count in Counter(map(_family, tested)).items()]
        sentences.append(f"{counted(len(tested), 'contrast')} {was(len(tested))} tested: {listed(families)}.")
        sentences.append(wording.CONTRASTS)
        hopeless = sum(not comparison.can_be_significant for comparison in tested)
        if hopeless:
            sentences.append(f"In {hopeless} of them there were too few people for any result to be significant.")
    if overall.retests:
        sentences.append(wording.RETEST)
    return " ".join(sentences + overall.notes)


def _family(comparison: Comparison) -> str:
    match comparison.contrast.kind:
        case "tasks":
            return "between tasks"
        case "group by task":
            return "of group by task"
        case "number":
            return f"along {comparison.contrast.column}"
        case _ if comparison.contrast.column == "group":
            return "between groups"
        case _:
            return f"between groups by {comparison.contrast.column}"
