import io
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from faceserver.analysis.dataset import Box
from faceserver.preference import Learner
from faceserver.report import cells, plots
from faceserver.report.fonts import writable
from faceserver.report.latex import latex_table
from faceserver.report.sheets import sheet


def touches_an_edge(image):
    ink = np.asarray(image.convert("L")) < 255
    assert ink.any()
    return ink[[0, -1]].any() or ink[:, [0, -1]].any()


@pytest.mark.parametrize(("people", "name"), [(1, "{}. P"), (7, "{}. Womwomw…Womwomw v2 *")])
def test_charts_fit_a_journals_page_and_cut_nothing_off(people, name):
    learner, labels, box = Learner(3), [name.format(number) for number in range(people)], Box.of_faces(3)
    names, title = ["PC1 " + writable("width of the jaw and the chin", ""), "PC2", "PC3"], "A long title " * 8
    result = SimpleNamespace(
        informed=learner,
        best=np.zeros(3),
        interval=(learner.lows, learner.highs),
        undetermined=[True, False, False],
        grid=SimpleNamespace(spread=1.0),
    )
    for chart in (
        plots.similarity(np.eye(people), labels, title),
        plots.contours([result] * people, labels, box, (0, 1), names, title),
        plots.best_points([result] * people, labels, box, names, title),
    ):
        assert chart.get_figwidth() <= 7
        assert not touches_an_edge(Image.open(io.BytesIO(plots.png(chart))))


def test_a_sheet_keeps_the_faces_pixels():
    face = Image.fromarray(np.random.default_rng(0).integers(0, 200, (96, 96, 3), dtype=np.uint8))
    image = sheet([[face, face]], title="Title", top=["a", "b"], left=["row"], key="Key")
    pixels = np.asarray(image)
    corners = np.argwhere((pixels == np.asarray(face)[0, 0]).all(axis=2))
    assert sum(np.array_equal(pixels[y : y + 96, x : x + 96], face) for y, x in corners) == 2
    assert image.width / image.info["dpi"][0] <= 7 and not touches_an_edge(image)


def test_a_name_is_written_if_a_font_has_it():
    assert writable("Ἑλένη Ж", "No. 1") == "Ἑλένη Ж"
    assert writable("\U000323a0\U0002ebe0\U00013460", "No. 1") == "No. 1"
    assert writable("prolific:0123456789abcdef", "", room=15) == "prolifi…9abcdef"


def test_a_long_latex_table_is_scaled_on_every_page_and_keeps_one_number():
    lines = [[cells.text("ID", "id", f"person{number:03}")] for number in range(61)]
    table = latex_table("Title", "The note", lines, [[cells.text("ID", "id", "Mean")]])
    pages = table.split(r"\begin{table}")[1:]
    assert [page.count("person") for page in pages] == [21, 21, 19]
    assert all(r"max width=\linewidth" in page and "ID" in page for page in pages)
    assert [r"\caption" in page for page in pages] == [True, False, False]
    assert ["Mean" in page for page in pages] == ["The note" in page for page in pages] == [False, False, True]


def test_text_stays_text_in_latex():
    table = latex_table("T", "5% of n", [[cells.text("ID", "id", r"[a_b] & \input{x}")]], [])
    assert r"{[}a\_b{]} \& \textbackslash{}input\{x\} \\" in table and r"5\% of n" in table
