"""From studies or a file of choices to a report's folder."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path

from facecommon.errors import FacelabError
from facecommon.files import write_whole
from faceserver.analysis import saved, selection
from faceserver.analysis.dataset import Dataset
from faceserver.analysis.findings import Findings, number_people, started_fits, without_doubtful
from faceserver.analysis.sites import Site, dataset_of, read_sites
from faceserver.analysis.together import started_together
from faceserver.files.copies import copying
from faceserver.files.outputs import Output, origin_of
from faceserver.files.pages import page
from faceserver.space.painter import Painter
from faceserver.study.corrections import unrecorded_note
from faceserver.study.drawing import checked_generator_hash, painter_for
from faceserver.study.folder import Study

SAVED = "fits.json"
NAMES = ("index.html", "methods.txt", SAVED, "tables/", "figures/", "grids/", "page/")
MAX_EMBEDDED_RUNS = 100  # beyond this, a page with every picture inside it would be slow to open


@dataclass(frozen=True, kw_only=True)
class ReportOptions:
    exclude: Sequence[str] = ()
    exclude_flagged: bool = False
    group: str | None = None  # a column that takes the place of `group`
    covariates: Sequence[str] = ()
    components: Sequence[tuple[int, int]] = ()  # counted from 1
    names: Mapping[int, str] = field(default_factory=dict)  # of components, likewise
    save_grids: bool = False


@dataclass(frozen=True, kw_only=True)
class WrittenReport:
    page: Path
    findings: Findings
    notices: list[str]


@dataclass(frozen=True, kw_only=True)
class _Subject:
    """What a report is about."""

    title: str
    dataset: Dataset
    sites: Sequence[Site] = ()
    device: str | None = None  # on which to draw faces
    notices: list[str] = field(default_factory=list)


def report_studies(
    studies: Sequence[Study], options: ReportOptions, *, out: Path | None = None, pilot: bool, device: str | None
) -> WrittenReport:
    """Without a `device`, no faces are drawn and the generator is not needed."""
    with ExitStack() as stack:
        for study in studies:
            stack.enter_context(copying(study.folder))
        sites = read_sites(studies, pilot=pilot)
        subject = _Subject(
            title=" + ".join(site.name for site in sites),
            dataset=dataset_of(sites, pilot=pilot),
            sites=sites,
            device=device,
            notices=_list_notes(sites),
        )
        return _write(subject, options, out or _default_folder(studies, pilot=pilot), "report")


def report_choices(path: Path, dataset: Dataset, options: ReportOptions, out: Path) -> WrittenReport:
    if not dataset.sources:
        sources, pilot = origin_of(path)
        dataset = replace(dataset, sources=sources, pilot=pilot or dataset.pilot)
    return _write(_Subject(title=path.name, dataset=dataset), options, out, "analysis")


def _list_notes(sites: Sequence[Site]) -> list[str]:
    notes = []
    for site in sites:
        note = unrecorded_note(site.study, site.records.people)
        if note:
            notes.append(site.label(note))
    return notes


def _default_folder(studies: Sequence[Study], *, pilot: bool) -> Path:
    folder = studies[0].pilot_report_folder if pilot else studies[0].report_folder
    if len(studies) > 1:
        folder = folder.with_name(f"{folder.name}-joined")
    if not os.access(folder if folder.exists() else folder.parent, os.W_OK):
        raise FacelabError(f"{folder} cannot be written. Name another folder with --out.")
    return folder


def _write(subject: _Subject, options: ReportOptions, out: Path, kind: str) -> WrittenReport:
    excluded = selection.excluded_people(subject.dataset, options.exclude)
    dataset = _selected(subject.dataset, options, excluded)
    if subject.device:
        _check_drawable(subject.sites[0])
    output = Output(folder=out, kind=kind, names=NAMES, sources=dataset.sources, pilot=dataset.pilot)
    with output.writing() as folder:
        with _started_fits(dataset, number_people(subject.dataset), options, out, folder) as fitted:
            # matplotlib and torch take seconds to import, so that too is done while the workers fit.
            from faceserver.report import document, layout, methods, overview

            painter = _painter(subject)
            space = layout.component_sheets(dataset.box, painter) if painter else {}
            findings = without_doubtful(fitted()) if options.exclude_flagged else fitted()
        files = document.Files(folder, embeds=len(findings.runs) <= MAX_EMBEDDED_RUNS)
        with started_together(findings, dataset.covariates) as together:
            own = layout.own_parts(files, findings, painter, options.components)
            overall = together()
        chapters = layout.chapters(files, findings, overall, painter, space, own)

        paragraphs = methods.paragraphs(dataset, findings, overall, subject.sites, excluded)
        references = methods.references(paragraphs)
        write_whole(folder / "methods.txt", "\n\n".join(paragraphs + references).encode(errors="replace"))
        notices = [*subject.notices, *dataset.notes, *overall.notes]
        content = page(
            "report.html",
            title=f"Pilot: {subject.title}" if dataset.pilot else subject.title,
            today=date.today(),
            overview=overview.overview(files, findings, overall, painter),
            warnings=layout.warnings(dataset, findings, excluded),
            notices=notices + layout.absences(dataset),
            chapters=chapters,
            paragraphs=paragraphs,
            references=references,
        )
        write_whole(folder / "index.html", content)
    return WrittenReport(page=out / "index.html", findings=findings, notices=notices)


@contextmanager
def _started_fits(
    dataset: Dataset, numbers: dict[str, int], options: ReportOptions, out: Path, folder: Path
) -> Iterator[Callable[[], Findings]]:
    """Takes what it can from the report in `out`, and leaves in the new one only what these people gave."""
    if options.save_grids:
        with started_fits(dataset, numbers, known={}, grids=folder / "grids") as fitted:
            yield fitted
    else:
        with started_fits(dataset, numbers, known=saved.read(out / SAVED)) as fitted:
            yield lambda: _saved(fitted(), folder / SAVED)


def _saved(findings: Findings, path: Path) -> Findings:
    results = [result for results in findings.results.values() for result in results]
    write_whole(path, saved.dumps({saved.fingerprint(findings.box, one.run): one.measures for one in results}))
    return findings


def _selected(dataset: Dataset, options: ReportOptions, excluded: Sequence[str]) -> Dataset:
    """Refuses what cannot be reported on, before any slow work."""
    dataset = selection.with_covariates(dataset, options.covariates)
    if options.group:
        dataset = selection.grouped_by(dataset, options.group)
    dataset = selection.with_names(dataset, options.names)
    dataset = selection.without(dataset, excluded)
    if not any(run.has_answers for run in dataset.runs):
        raise FacelabError("There are no answers to main trials to report on.")
    for first, second in options.components:
        if first == second or min(first, second) < 1 or max(first, second) > dataset.box.dims:
            raise FacelabError(f"--components takes two different numbers from 1 to {dataset.box.dims}.")
    return dataset


def _check_drawable(site: Site) -> None:
    if site.study.space.sha256 != site.records.design.space_sha256:
        raise FacelabError("The face space was replaced after these sessions. Add --no-faces to do without them.")
    checked_generator_hash(site.study)


def _painter(subject: _Subject) -> Painter | None:
    if subject.device is None:
        return None
    return painter_for(subject.sites[0].study, subject.sites[0].records.design, subject.device)
