"""Commands that make a study and its face space."""

from pathlib import Path
from typing import Annotated

import typer

from facecommon.errors import FacelabError
from faceserver.cli.common import HERE, Device, Folder, new_app, numbers, open_study

MAX_RENDERED = 10_000
space = new_app("Build a study's face space.")


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    generator: Annotated[str, typer.Option(metavar="ffhq|demo|PATH")] = "ffhq",
    protocol: Annotated[str, typer.Option(metavar="adaptive|paper|paper-80")] = "adaptive",
    trials: Annotated[int, typer.Option(help="Main trials per task.")] = 100,
    device: Device = "auto",
) -> None:
    """Make a study that can be served at once."""
    from faceserver.study.building import create_study

    study, review = create_study(folder, generator, protocol, trials, device)
    print(f"Settings:   {study.settings_path}\nFace space: {review}")
    print(*filter(None, [study.pilots_only, f"Start it with: faceserver serve {folder}"]), sep="\n")


@space.command()
def build(
    folder: Folder = HERE,
    photos: Annotated[Path | None, typer.Option(metavar="DIR", help="From portraits, one per donor.")] = None,
    latents: Annotated[Path | None, typer.Option(metavar="PATH", help="From .npy, .npz or .pt codes.")] = None,
    sample: Annotated[int | None, typer.Option(metavar="N", help="From N faces that the generator invents.")] = None,
    dims: Annotated[int, typer.Option(help="How many components to keep.")] = 8,
    aligned: Annotated[bool, typer.Option("--aligned", help="The photos are already aligned.")] = False,
    steps: Annotated[int, typer.Option(min=1, max=10_000, help="Projection steps per photo.")] = 200,
    device: Device = "auto",
) -> None:
    """Replace the face space, and write pictures to review."""
    sources = [source for source in (photos, latents, sample) if source is not None]
    if len(sources) != 1:
        raise FacelabError("Give exactly one of --photos, --latents and --sample.")
    from faceserver.study.building import build_space

    study = open_study(folder)
    review = build_space(study, dims, device, sources[0], photo_steps=steps if photos else None, aligned=aligned)
    print(f"{dims} components hold {study.space.explained.sum():.1%} of the variance of {study.space.faces} faces.")
    print(f"Look at them before anyone else does: {review}")


def render(
    folder: Folder = HERE,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the PNG files go.")] = Path("faces"),
    point: Annotated[list[str] | None, typer.Option(metavar="X1,X2,...", help="A point in SD; repeatable.")] = None,
    sweep: Annotated[int | None, typer.Option(metavar="N", help="Go along component N from -2 to +2 SD.")] = None,
    steps: Annotated[int, typer.Option(min=2, max=MAX_RENDERED, help="Faces in a sweep.")] = 9,
    size: Annotated[int | None, typer.Option(min=8, max=4096, help="Pixels.", show_default="the generator's")] = None,
    device: Device = "auto",
) -> None:
    """Draw points of the face space to image files."""
    import numpy as np
    from rich.progress import track

    from facecommon.files import write_whole
    from faceserver.space.painter import encode
    from faceserver.study.drawing import load_painter

    study = open_study(folder)
    dims = study.space.dims
    points = {f"point-{count}": np.array(numbers(text, "--point", dims)) for count, text in enumerate(point or [], 1)}
    if sweep is not None:
        if not 1 <= sweep <= dims:
            raise FacelabError(f"--sweep takes a component from 1 to {dims}.")
        for count, value in enumerate(np.linspace(-2, 2, steps), 1):
            points[f"pc{sweep}-{count:0{len(str(steps))}}_{value:+.2f}"] = value * np.eye(dims)[sweep - 1]
    if not points or np.abs(list(points.values())).max() > 100:
        raise FacelabError("Give --sweep, or --point with coordinates in SD (at most 100).")
    painter = load_painter(study, device)
    for name, coordinates in track(points.items(), "Drawing"):
        write_whole(out / f"{name}.png", encode(painter.face(coordinates, size), "png"))
    print(f"Wrote {len(points)} faces to {out}")
