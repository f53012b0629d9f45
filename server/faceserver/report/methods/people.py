"""Who took part, and who counts."""

import statistics
from collections import Counter
from collections.abc import Sequence

from faceserver.analysis.dataset import Dataset
from faceserver.analysis.findings import Findings
from faceserver.analysis.sites import SITE, Site
from faceserver.files.cells import parse_number
from faceserver.files.words import counted, listed, was
from faceserver.settings.texts import NAMES_IN_ENGLISH

MAX_AGE = 130
MAX_LISTED = 12
_ROUTES = {"": "a personal link", "prolific": "Prolific", "sona": "SONA"}  # by panel


def paragraph(dataset: Dataset, findings: Findings, sites: Sequence[Site], excluded: Sequence[str]) -> str:
    abouts = list({run.participant: run.about for run in findings.runs}.values())
    sentences = []
    if dataset.pilot:
        sentences.append("These were pilot sessions.")
    sentences.append(f"Data from {counted(len(abouts), 'participant')} were analysed{_ages(abouts)}.")
    if len(sites) > 1:
        sentences += _breakdown("By site", [about[SITE] for about in abouts])
    sentences += _breakdown("By group", [about.get("group", "") for about in abouts])
    languages = [about.get("language", "") for about in abouts]
    if len(set(languages)) > 1:
        sentences += _breakdown("By language", [NAMES_IN_ENGLISH.get(code, code) for code in languages])
    sentences += _where(findings, sites)
    sentences += _visits(findings)
    sentences += _unfinished(findings)
    sentences += _left_out(dataset, findings, sites, excluded)
    return " ".join(sentences)


def _ages(abouts: Sequence[dict[str, str]]) -> str:
    numbers = [parse_number(about.get("age", "")) for about in abouts]
    ages = [age for age in numbers if age is not None and 0 < age < MAX_AGE]
    if len(ages) < 2:
        return ""
    facts = [f"age {min(ages):g}–{max(ages):g}", f"M = {statistics.mean(ages):.1f}"]
    facts.append(f"SD = {statistics.stdev(ages):.1f}")
    if len(ages) < len(abouts):
        facts.append(f"known for {len(ages)}")
    return f" ({', '.join(facts)})"


def _breakdown(opening: str, labels: Sequence[str]) -> list[str]:
    counts = Counter(labels)
    unknown = counts.pop("", 0)
    if not counts:
        return []
    if len(counts) > MAX_LISTED:
        return [f"{opening}, they fell into {len(counts)} sets."]
    parts = [f"{count} “{label}”" for label, count in sorted(counts.items())]
    if unknown:
        parts.append(f"{unknown} unknown")
    return [f"{opening}: {listed(parts)}."]


def _where(findings: Findings, sites: Sequence[Site]) -> list[str]:
    online: dict[str, str] = {}  # each person's route
    in_lab: set[str] = set()
    for site in sites:
        for session in site.records.sessions:
            name = site.label(session.person.participant)
            if name not in findings.numbers:
                continue
            if session.online:
                panel = session.person.about.get("panel", "")
                online[name] = _ROUTES.get(panel, f"the panel “{panel}”")
            else:
                in_lab.add(name)
    if not online:
        return []
    routes = listed([f"{count} through {route}" for route, count in sorted(Counter(online.values()).items())])
    if not in_lab:
        return [f"They took part online, in their own browser ({routes})."]
    sentence = f"Of them, {len(online)} took part online in their own browser ({routes}) and {len(in_lab)} in the lab"
    both = in_lab.intersection(online)
    if both:
        sentence += f"; {len(both)} did both"
    return [sentence + "."]


def _visits(findings: Findings) -> list[str]:
    if not findings.has_visits:
        return []
    came = Counter(visit for visit, _ in {(run.visit, run.participant) for run in findings.runs})
    visits = listed([f"{count} on visit {visit}" for visit, count in sorted(came.items())])
    return [
        f"Answers came from {visits}.",
        "Each visit was fitted afresh, and statistics count each person once, by their first finished visit.",
    ]


def _unfinished(findings: Findings) -> list[str]:
    counts = {task: len(results) for task, results in findings.counted.items()}
    if all(count == len(findings.numbers) for count in counts.values()):
        return []
    finishers = listed([f"{count} in the task “{task}”" for task, count in counts.items()])
    return [f"Means, groups and contrasts rest on those who finished: {finishers}."]


def _left_out(dataset: Dataset, findings: Findings, sites: Sequence[Site], excluded: Sequence[str]) -> list[str]:
    silent = len({run.participant for run in dataset.runs}) - len(findings.numbers) - len(findings.dropped)
    withdrawals = [event for site in sites for event in site.records.events if event.what == "withdrawn"]
    withdrawn = sum(("pilot" in event.detail) == dataset.pilot for event in withdrawals)
    parts = []
    if silent:
        parts.append(f"{silent} more answered no main trial")
    if excluded:
        parts.append(f"{len(excluded)} more {was(len(excluded))} excluded by the researcher")
    if findings.dropped:
        parts.append(f"{len(findings.dropped)} more {was(len(findings.dropped))} excluded for being flagged")
    if withdrawn:
        parts.append(f"{withdrawn} more {was(withdrawn)} withdrawn")
    return [f"Not counted here: {listed(parts)}."] if parts else []
