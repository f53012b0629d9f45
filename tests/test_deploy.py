"""The recipes in deploy/ agree with the package."""

import re
import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from faceserver.stylegan.cards import NEW_BUILD, OLD_BUILD

ROOT = Path(__file__).parents[1]
PROJECT, BOOTH = (
    tomllib.loads((folder / "pyproject.toml").read_text("utf-8"))["project"] for folder in (ROOT, ROOT / "client")
)
DOCKERFILE, COMPOSE, PAGE = (
    (ROOT / name).read_text("utf-8") for name in ("deploy/Dockerfile", "deploy/compose.yaml", "docs/deployment.md")
)


def test_each_recipe_names_a_python_that_pip_accepts():
    versions = [re.search(r"FROM python:([\d.]+)", DOCKERFILE)[1], re.search(r"venv .*--python ([\d.]+)", PAGE)[1]]
    assert all(version in SpecifierSet(PROJECT["requires-python"]) for version in versions)
    assert "python3 -m venv" not in PAGE


def test_the_booths_recipes_name_a_python_that_the_booth_accepts():
    windows, linux = ((ROOT / "deploy" / name).read_text("utf-8") for name in ("booth-windows.ps1", "booth-linux.sh"))
    assert re.search(r"'py' @\('-([\d.]+)'", windows)[1] in SpecifierSet(BOOTH["requires-python"])
    assert f"--python '{BOOTH['requires-python']}'" in linux


def test_the_booth_has_the_libraries_that_the_shared_code_needs():
    shared, booth = ({Requirement(line).name for line in project["dependencies"]} for project in (PROJECT, BOOTH))
    assert shared <= booth


def test_the_images_torch_is_chosen_by_an_argument_and_is_not_replaced_afterwards():
    (torch,) = (Requirement(line) for line in PROJECT["optional-dependencies"]["server"] if line.startswith("torch"))
    for build in (NEW_BUILD, OLD_BUILD):
        assert build.release in torch.specifier
        assert f"{build.tag}) release={build.release} ;;" in DOCKERFILE
    assert re.search(r'torch==\$\{release\}" --index-url \S+/\$\{TORCH_BUILD\}', DOCKERFILE)
    assert f"ARG TORCH_BUILD={NEW_BUILD.tag}" in DOCKERFILE
    assert f"TORCH_BUILD: ${{TORCH_BUILD:-{NEW_BUILD.tag}}}" in COMPOSE


def test_the_page_gives_the_drivers_that_the_messages_give():
    for build in (NEW_BUILD, OLD_BUILD):
        assert f"| `{build.tag}` | {build.min_driver} or later |" in PAGE
    assert OLD_BUILD.command in PAGE
