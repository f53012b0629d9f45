"""The command that an admin runs on a new box."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from facecommon.errors import FacelabError
from faceserver.cli.common import Device, open_study

if TYPE_CHECKING:
    from faceserver.simulation.capacity import Round
    from faceserver.study.folder import Study

SHEET = "faces.png"
USABLE_MBITS = 900


def check(
    folder: Annotated[
        Path | None,
        typer.Argument(
            metavar="[DIR]", help="A study, which is left as it is.", show_default="the current one, if any"
        ),
    ] = None,
    generator: Annotated[
        str | None, typer.Option(help="Without a study: ffhq, demo or a checkpoint.", show_default="ffhq")
    ] = None,
    device: Device = "auto",
    out: Annotated[Path | None, typer.Option(help="The folder for the sheet.", show_default="DIR/check")] = None,
    interval: Annotated[float, typer.Option(min=0.2, max=60, help="Seconds between a booth's answers.")] = 1.5,
    seconds: Annotated[float, typer.Option(min=0, max=600, help="For each round of booths; 0 skips them.")] = 20,
) -> None:
    """Verify this machine's device and generator, and measure how many booths it feeds."""
    import logging
    import tempfile

    from facecommon import logs
    from faceserver.files.outputs import Output
    from faceserver.study.building import create_study

    logs.configure(console_level=logging.ERROR)
    if folder and generator:
        raise FacelabError("A study names its own generator. Give DIR or --generator, not both.")
    if folder is None and generator is None and Path("study.toml").exists():
        folder = Path()
    study = open_study(folder) if folder else None
    output = Output(folder=out or (folder or Path()) / "check", kind="check", names=[SHEET], personal=False)
    output.check()
    _check_device(device, study.settings.generator if study else generator or "ffhq")
    with tempfile.TemporaryDirectory(prefix=".check-", dir=folder or Path()) as scratch:
        if study is None:
            study, _ = create_study(Path(scratch), generator or "ffhq", "adaptive", 100, device)
        with output.writing() as sheet_folder:
            passed = _check_faces(study, device, sheet_folder / SHEET)
        print(f"Look at {output.folder / SHEET}: each picture should be a clean face.", flush=True)
        if not passed:
            raise FacelabError("This machine does not draw faces rightly. See the lines marked FAIL.")
        if seconds > 0:
            _check_booths(study, device, interval, seconds)


def _say(name: str, detail: str, *, passed: bool = True) -> None:
    print(f"{'ok' if passed else 'FAIL':4}  {name:9}  {detail}", flush=True)


def _check_device(device: str, generator: str) -> None:
    """First, so that nothing is downloaded for a card that does not work."""
    from faceserver.stylegan.devices import describe, find_device

    _say("device", describe(find_device(device, card_is_optional=generator.lower() == "demo")))


def _check_faces(study: Study, device: str, sheet_path: Path) -> bool:
    from faceserver.space.inspection import inspect
    from faceserver.space.painter import encode
    from faceserver.study.drawing import load_painter

    painter, settings = load_painter(study, device), study.settings
    path, digest = study.generator_file
    _say("generator", f"{path.name}, {painter.generator.resolution} px, SHA-256 {digest[:12]}")
    size = settings.display.pixels(study.space.resolution)
    findings, sheet = inspect(painter, size=size, precision=settings.precision)
    for finding in findings:
        _say(finding.name, finding.detail, passed=finding.passed)
    sheet_path.write_bytes(encode(sheet, "png"))
    return all(finding.passed for finding in findings)


def _check_booths(study: Study, device: str, interval: float, seconds: float) -> None:
    from faceserver.simulation.capacity import MAX_BOOTHS, measure_capacity

    def show_round(done: Round) -> None:
        print(
            f"  {done.booths:3} at once: {done.in_time:.1%} of {done.trials} trials came within the fixation, "
            f"and 99% within {1000 * done.p99_s:.0f} ms",
            flush=True,
        )

    if study.is_served:
        raise FacelabError(
            "This study is being served, and measuring would make its booths wait. Stop the server first, or skip the "
            "measuring with --seconds 0."
        )
    print(f"Serving simulated booths that answer every {interval:g} s, in rounds of {seconds:g} s:", flush=True)
    capacity = measure_capacity(study, device=device, interval_s=interval, seconds=seconds, on_round=show_round)
    if capacity.booths == 0:
        raise FacelabError(
            "Even one booth would wait past the fixation at this pace. Use a GPU, or a longer fixation_s; if people "
            "take longer to answer, measure again with --interval."
        )
    booths = "1 booth" if capacity.booths == 1 else f"{capacity.booths} booths"
    if capacity.booths == MAX_BOOTHS:
        booths += ", the most that is tried"
    _say("booths", f"this machine feeds {booths}")
    megabits = capacity.bits_per_second / 1e6
    print(f"Each booth takes {megabits:.1f} Mbit/s, so a gigabit link carries about {USABLE_MBITS / megabits:.0f}.")
