"""The parts of a report. Each is shown on the page and saved as a file beside it."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from matplotlib.figure import Figure
from PIL import Image

from facecommon.files import write_whole
from faceserver.files.pages import page
from faceserver.files.tables import write_table
from faceserver.report import plots
from faceserver.report.cells import Cell, Line
from faceserver.report.latex import latex_table

SIGNIFICANT_DIGITS = 6
PAGE_PX_PER_INCH = 130


@dataclass(frozen=True, kw_only=True)
class ShownTable:
    stem: str  # of its .csv, .html and .tex files
    title: str
    note: str
    lines: list[Line]
    footer: list[Line] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class PageImage:
    source: str  # a data URL, or a file in a large report
    width: int
    height: int
    caption: str = ""
    warning: str = ""
    anchor: str = ""


@dataclass(frozen=True, kw_only=True)
class Gallery:
    title: str = ""
    note: str = ""
    pictures: list[PageImage]
    files: list[str] = field(default_factory=list)  # for a manuscript
    columns: Sequence[str] = ()  # headings over each picture's faces


Part = ShownTable | Gallery


@dataclass(frozen=True)
class Chapter:
    heading: str
    parts: list[Part]


@dataclass(frozen=True)
class Files:
    """File names are made of fixed words and numbers, never of anything that was typed."""

    folder: Path
    prefix: str = ""
    embeds: bool = True  # pictures in the page, which then stands alone; otherwise it loads them as they are reached

    def table(
        self,
        name: str,
        lines: Sequence[Line],
        *,
        title: str,
        note: str,
        footer: Sequence[Line] = (),
        first_columns: Sequence[str] = (),
    ) -> ShownTable:
        table = ShownTable(
            stem=self.csv(name, lines, first_columns),
            title=title,
            note=note,
            lines=[on_page(line) for line in lines],
            footer=[on_page(line) for line in footer],
        )
        write_whole(self.folder / f"{table.stem}.html", page("table.html", table=table))
        latex = latex_table(title, note, table.lines, table.footer)
        write_whole(self.folder / f"{table.stem}.tex", latex.encode(errors="replace"))
        return table

    def csv(self, name: str, lines: Sequence[Line], first_columns: Sequence[str] = ()) -> str:
        rows = [{column: _rounded(value) for cell in line for column, value in cell.values.items()} for line in lines]
        columns = dict.fromkeys([*first_columns, *(column for row in rows for column in row)])
        stem = f"tables/{self.prefix}{name}"
        write_table(self.folder / f"{stem}.csv", list(columns), rows)
        return stem

    def charts(self, named: dict[str, Figure], *, title: str = "", note: str = "") -> Gallery:
        pictures, files = [], []
        for name, figure in named.items():
            png = plots.png(figure)
            files += [self._save(f"{name}.png", png), self._save(f"{name}.svg", plots.svg(figure))]
            width, height = (round(inches * PAGE_PX_PER_INCH) for inches in figure.get_size_inches())
            source = _data_url("png", png) if self.embeds else files[-2]
            pictures.append(PageImage(source=source, width=width, height=height))
            figure.clear()
        return Gallery(title=title, note=note, pictures=pictures, files=files)

    def sheet(self, name: str, image: Image.Image) -> str:
        """Saves faces without loss."""
        png = io.BytesIO()
        image.save(png, "PNG", compress_level=1, dpi=image.info["dpi"])
        return self._save(f"{name}.png", png.getvalue())

    def sheets(self, named: dict[str, Image.Image], *, title: str = "", note: str = "") -> Gallery:
        pictures = []
        for name, image in named.items():
            scale = PAGE_PX_PER_INCH / image.info["dpi"][0]
            picture = self.picture(name, image)
            pictures.append(replace(picture, width=round(image.width * scale), height=round(image.height * scale)))
        files = [self.sheet(name, image) for name, image in named.items()]
        return Gallery(title=title, note=note, pictures=pictures, files=files)

    def picture(self, name: str, image: Image.Image) -> PageImage:
        """For the page alone, as a JPEG, which keeps it small enough to mail."""
        jpeg = io.BytesIO()
        image.save(jpeg, "JPEG", quality=88)
        if self.embeds:
            source = _data_url("jpeg", jpeg.getvalue())
        else:
            source = self._save(f"{name}.jpg", jpeg.getvalue(), subfolder="page")
        return PageImage(source=source, width=image.width, height=image.height)

    def _save(self, name: str, content: bytes, subfolder: str = "figures") -> str:
        file = f"{subfolder}/{self.prefix}{name}"
        write_whole(self.folder / file, content)
        return file


def on_page(line: Line) -> list[Cell]:
    return [cell for cell in line if cell.heading is not None]


def _rounded(value: object) -> object:
    if isinstance(value, float):
        return float(f"{value:.{SIGNIFICANT_DIGITS}g}")
    return value


def _data_url(form: str, content: bytes) -> str:
    return f"data:image/{form};base64,{base64.b64encode(content).decode()}"
