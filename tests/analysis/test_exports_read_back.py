"""Either export gives `analyze` what the study gives `report`."""

from faceserver.analysis.choicefile import ChoiceOptions, read_choices
from faceserver.analysis.selection import with_covariates
from faceserver.analysis.sites import dataset_of, read_sites
from faceserver.study.building import build_space
from faceserver.study.folder import Study
from helpers import rows
from lab import command, enrol

STUDY = """
trials = 6
visits = 2
[[tasks]]
name = "pairs"
question = "Which?"
[[tasks]]
name = "three"
question = "Which?"
response = "best"
faces = 3
[[tasks]]
name = "four"
question = "Which?"
worst_question = "Which not?"
response = "best-worst"
faces = 4
[[tasks]]
name = "scale"
question = "How much?"
response = "rating"
levels = 9
labels = ["no", "yes"]
[[questions]]
name = "kind"
text = "Which kind?"
options = ["this", "that"]
[[questions]]
name = "height"
type = "number"
text = "How tall?"
"""
PEOPLE = "ID,group,age\n007,NA,20\n-80,EU,31.5\n=1+1,NA,\n山田,EU,44"
OPEN_TRIALS = "data/description-trials_data.csv"


def contents(data, *, names):
    """All that an analysis rests on, in an order that does not depend on the IDs."""
    fields = ["trial", "kind", "format", "response", "rt_s", "decision_time_s", "repeat_of", "roles", "best_place"]
    found = []
    for run in data.runs:
        trials = [(trial.points.tolist(), *(getattr(trial, name) for name in fields)) for trial in run.trials]
        about = [run.about.get(column, "") for column in ("group", *data.covariates)]
        name = run.participant if names else ""
        if trials:
            found.append(repr((trials, run.task, run.visit, run.finished, run.fitting, about, name)))
    tasks = list(dict.fromkeys(run.task for run in data.runs))
    return sorted(found), tasks, len({run.participant for run in data.runs}), data.box, list(data.covariates)


def test_every_format_and_visit_comes_back_from_both_exports(make_study, tmp_path):
    folder = make_study(STUDY, plain=False)
    (folder / "participants.csv").write_text(PEOPLE, "utf-8")
    build_space(Study(folder), 2, "cpu", 100)
    for name, answers in [("007", None), ("-80", None), ("=1+1", None), ("山田", 20), ("007", None), ("-80", 30)]:
        enrol(folder, name, answers, replies={"kind": "this", "height": str(160 + len(name))})
    command("export", folder, "--out", tmp_path / "all")
    command("export", folder, "--out", tmp_path / "open", "--open", "--columns", "group,age,kind,height")

    stored = with_covariates(dataset_of(read_sites([Study(folder)], pilot=False), pilot=False), [])
    ordinary = with_covariates(read_choices(tmp_path / "all" / "trials.csv", ChoiceOptions()), [])
    published = with_covariates(read_choices(tmp_path / "open" / OPEN_TRIALS, ChoiceOptions()), [])
    assert contents(ordinary, names=True) == contents(stored, names=True)
    assert contents(published, names=False) == contents(stored, names=False)
    assert published.covariates == ["age", "kind", "height"]
    assert {run.visit for run in published.runs} == {1, 2}
    assert set(ordinary.sources[0].people) == set(stored.sources[0].people)


def test_answers_stand_in_where_the_list_has_no_value_as_they_do_in_the_report(make_study, tmp_path):
    numbers = [f'[[questions]]\nname = "{name}"\ntype = "number"\ntext = "?"\n' for name in ("age", "Shoe size")]
    folder = make_study(
        "".join(["trials = 4\n", *numbers, '[[questions]]\nname = "group"\ntext = "?"\noptions = ["a", "b"]'])
    )
    (folder / "participants.csv").write_text("ID,age,shoe size\nListed,20,38\nAsked,,\n")
    enrol(folder, "Listed", replies={"age": "21", "shoe size": "39", "group": "a"})
    enrol(folder, "Asked", replies={"age": "33", "shoe size": "44", "group": "b"})
    command("export", folder, "--out", tmp_path / "all")
    command("export", folder, "--out", tmp_path / "open", "--open", "--columns", "group,age,shoe size")

    expected = {("a", "20", "38"), ("b", "33", "44")}
    for path in (tmp_path / "all" / "trials.csv", tmp_path / "open" / OPEN_TRIALS):
        abouts = [run.about for run in read_choices(path, ChoiceOptions()).runs]
        assert {(about["group"], about["age"], about["shoe_size"]) for about in abouts} == expected
        assert {row["group"] for row in rows(path)} == {"a", "b"}
