"""Reading study.toml, naming its mistakes, and writing a new one."""

import json
import re
import secrets
import tomllib
from importlib import resources
from pathlib import Path
from typing import Any, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from facecommon.errors import FacelabError
from facecommon.names import fill, folded, suggestion
from faceserver.files.tables import read_text
from faceserver.settings import wording
from faceserver.settings.schema import TRANSLATION, Settings
from faceserver.settings.section import Section
from faceserver.settings.texts import ENGLISH

MAX_BYTES = 1 << 20


def read_settings(path: Path) -> Settings:
    text = read_text(path, MAX_BYTES, "In Notepad, choose Save As and the encoding UTF-8.")
    if not text.strip():
        raise FacelabError(f"{path} is empty. Restore it from a backup.")
    return parse_settings(text, str(path))


def parse_settings(text: str, source: str) -> Settings:
    try:
        values = _lower_case_names(tomllib.loads(text), source)
    except tomllib.TOMLDecodeError as error:
        raise FacelabError(f"{source} is not valid TOML: {error}.{_syntax_hint(text, str(error))}") from None
    if "translations" in values:
        raise FacelabError(f'{source}: translations is not a setting. Write question.ja = "…" and so on.')
    misplaced = _misplaced(values)
    if misplaced:
        raise FacelabError(_listing(source, misplaced))
    languages = _languages(values)
    try:
        values = wording.with_texts_by_name(values, languages)
    except ValueError as error:
        raise FacelabError(f"{source}: {error}.") from None
    problems = wording.translation_problems(values, languages)
    if problems:
        raise FacelabError(_listing(source, problems))

    chosen = {"language": languages[0]} if values.get("languages") else {}
    settings = _validated(chosen | wording.in_one_language(values, languages[0]), source)
    for language in languages[1:]:
        translated = wording.in_one_language(values, language) | {"language": language}
        settings.translate(_validated(translated, f"{source}, in {language}", TRANSLATION))
    return settings


def file_values(settings: Settings) -> dict[str, Any]:
    """What a study file must hold to give these settings, whatever the defaults are."""
    versions = {
        language: settings.in_language(language).model_dump(exclude_none=True, exclude={"translations"})
        for language in [settings.language, *settings.translations]
    }
    return wording.in_all_languages(versions) if settings.translations else versions[settings.language]


def _misplaced(values: dict[str, Any]) -> list[str]:
    """Settings of the top that were typed further down. They are named first, since other errors follow from them."""
    known = {*_setting_names(), *(f"text.{name}" for name in ENGLISH)}
    problems = []
    for section, table in values.items():
        if section in Settings.model_fields and isinstance(table, dict):
            strays = [name for name in table if name in Settings.model_fields and f"{section}.{name}" not in known]
            problems += [_explain_unknown(f"{section}.{name}", name) for name in strays]
    return problems


def _languages(values: dict[str, Any]) -> list[str]:
    """The operator's first. Validation names whatever is wrong with them."""
    listed = values.get("languages")
    languages = [folded(str(language)) for language in listed] if isinstance(listed, list) else []
    operator = folded(str(values.get("language", "en")))
    if not languages:
        return [operator]
    return sorted(dict.fromkeys(languages), key=lambda language: "language" not in values or language != operator)


def _validated(values: dict[str, Any], source: str, context: str | None = None) -> Settings:
    try:
        return Settings.model_validate(values, context=context)
    except ValidationError as error:
        raise FacelabError(_listing(source, [_explain(detail) for detail in error.errors()])) from None


def _listing(source: str, problems: list[str]) -> str:
    return f"{source}: " + "\n  and ".join(problems)


def new_study_file(name: str, generator: str, protocol: str, trials: int) -> str:
    template = resources.files("faceserver.settings").joinpath("template.toml").read_text("utf-8")
    values = {"name": name, "generator": generator, "protocol": protocol, "trials": trials}
    as_toml = {key: json.dumps(value, ensure_ascii=False) for key, value in values.items()}
    return fill(template, seed=secrets.randbelow(10**9), **as_toml)


def _lower_case_names(values: Any, source: str) -> Any:
    if isinstance(values, list):
        return [_lower_case_names(value, source) for value in values]
    if not isinstance(values, dict):
        return values
    lowered = {}
    for name, value in values.items():
        if name.lower() in lowered:
            raise FacelabError(f"{source}: {name} is set twice.")
        lowered[name.lower()] = _lower_case_names(value, source)
    return lowered


def _syntax_hint(text: str, error: str) -> str:
    found = re.search(r"line (\d+)", error)
    line = text.split("\n")[int(found[1]) - 1 if found else -1].rstrip()
    if "\\" in line:
        hint = "Write a path with / or inside single quotes."
    elif re.search("[“”‘’＂]", line):
        hint = 'Use straight quotes: "like this".'
    elif re.search("[\u3000\u00a0＝０-９]", line):
        hint = "Outside quotes, use plain half-width spaces, signs and digits."
    else:
        hint = 'Text goes in "quotes", decimals take a point, and true and false are in lower case.'
    return f"\n  {line}\n{hint}"


def _setting_names() -> list[str]:
    names = [name for name in Settings.model_fields if name != "translations"]
    for name, field in Settings.model_fields.items():
        for kind in (field.annotation, *get_args(field.annotation)):
            if isinstance(kind, type) and issubclass(kind, Section):
                names += [f"{name}.{inner}" for inner in kind.model_fields]
    return names


def _explain(error: ErrorDetails) -> str:
    name = ".".join(str(part + 1 if isinstance(part, int) else part) for part in error["loc"])
    if error["type"] == "extra_forbidden":
        return _explain_unknown(name, str(error["loc"][-1]))
    if error["type"] == "value_error":
        return f"{name}{': ' if name else ''}{error['ctx']['error']}"
    if error["type"] == "missing":
        return f"{name} is missing."
    if name in ("tasks", "questions") and error["type"] == "list_type":
        return f"each {name.removesuffix('s')} starts with a line [[{name}]], in double brackets."
    if error["type"] == "string_pattern_mismatch":
        return f"{name} is {error['input']!r:.60}. Give a language by its code, such as en, ja or pt-br."
    options = re.findall(r"'(.+?)'", error.get("ctx", {}).get("expected", ""))
    return f"{name} is {error['input']!r:.60}. {error['msg']}.{suggestion(str(error['input']), options)}"


def _explain_unknown(name: str, typed: str) -> str:
    sections: dict[str, str] = {}  # of each setting; one that several have counts as the first one's
    for full in _setting_names():
        section, _, setting = full.rpartition(".")
        sections.setdefault(setting, section)
    if typed not in sections:
        return f"{name} is not a setting.{suggestion(typed, sections)}"
    if sections[typed]:
        return f"{name} is misplaced: it belongs under [{sections[typed]}]."
    return f"{name} is misplaced: it belongs above the first [section]."
