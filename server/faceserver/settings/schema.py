"""What study.toml may say, with its defaults. docs/study-file.md explains each setting."""

from typing import Annotated, Literal, Self

from pydantic import Field, PrivateAttr, ValidationInfo, model_validator

from facecommon.geometry import Grid
from facecommon.messages import FormatName
from facecommon.names import folded, suggestion
from faceserver.formats import Best, BestWorst, Format, Pair, Rating
from faceserver.settings.online import Online
from faceserver.settings.pages import Consent, Debrief, Question
from faceserver.settings.screen import Display, Keys, Timing
from faceserver.settings.section import AnyCase, Name, Section, flatten
from faceserver.settings.texts import ENGLISH, LANGUAGES, NOTICES, QUESTIONS, needed_texts, task_wording
from faceserver.settings.wording import Wording, reworded, wording_of

TRANSLATION = "translation"  # as the context of a validation: these settings are not in the operator's language
DEFAULT_FACES = 4
DEFAULT_LEVELS = 7
_FORMAT_SETTINGS = {
    "faces": ("best", "best-worst"),
    "worst_question": ("best-worst",),
    "levels": ("rating",),
    "labels": ("rating",),
}


Prompt = Annotated[str, Field(max_length=200)]
Language = Annotated[str, AnyCase, Field(pattern=r"^[a-z]{2,3}(-[a-z0-9]{2,8})*$")]


class Task(Section):
    name: Name
    response: Annotated[FormatName, AnyCase] = "pair"
    faces: int | None = Field(default=None, ge=3, le=6)
    levels: int | None = Field(default=None, ge=3, le=9)
    question: Prompt = ""
    worst_question: Prompt = ""
    labels: list[Annotated[str, Field(max_length=60)]] = Field(default_factory=list, max_length=9)
    instructions: Annotated[str, Field(max_length=4000)] = ""
    prior: str = ""

    @model_validator(mode="after")
    def _fits_its_format(self) -> Self:
        for setting, responses in _FORMAT_SETTINGS.items():
            if getattr(self, setting) and self.response not in responses:
                options = " or ".join(f'"{response}"' for response in responses)
                raise ValueError(f"{setting} needs response = {options}")
        return self

    @property
    def format(self) -> Format:
        match self.response:
            case "pair":
                return Pair()
            case "best":
                return Best(faces=self.faces or DEFAULT_FACES)
            case "best-worst":
                return BestWorst(faces=self.faces or DEFAULT_FACES)
            case "rating":
                return Rating(levels=self.levels or DEFAULT_LEVELS)


class Blocks(Section):
    """Counted per task. The defaults are the paper's plain trials; `Settings` raises them for `adaptive`."""

    practice: int = Field(default=0, ge=0, le=50)
    repeats: int = Field(default=0, ge=0, le=200)
    validation: int = Field(default=0, ge=0, le=200)
    break_every: int = Field(default=0, ge=0, le=1000)


class Settings(Section):
    """After validation every default is filled in, so a dump says all that a participant will meet."""

    name: Annotated[str, Field(max_length=200)] = ""
    generator: str = "ffhq"
    allow_sampled_space: bool = False
    precision: Annotated[Literal["auto", "float32", "bfloat16", "float16"], AnyCase] = "auto"
    protocol: Annotated[Literal["adaptive", "paper", "paper-80"], AnyCase] = "adaptive"
    trials: int = Field(default=100, ge=1, le=1000)
    prior: str = ""
    seed: int = Field(default=0, ge=0, lt=2**63)
    language: Language = "en"  # of the operator's screens, and of the wording in these settings
    languages: list[Language] = Field(default_factory=list, max_length=12)
    visits: int = Field(default=1, ge=1, le=20)
    visit_gap_days: int = Field(default=0, ge=0, le=3650)
    tasks: list[Task] = Field(default_factory=lambda: [Task(name="attractive")], min_length=1, max_length=8)
    blocks: Blocks = Field(default_factory=Blocks)
    timing: Timing = Field(default_factory=Timing)
    display: Display = Field(default_factory=Display)
    keys: Keys = Field(default_factory=Keys)
    text: dict[str, Annotated[str, Field(max_length=4000)]] = Field(default_factory=dict)
    online: Online = Field(default_factory=Online)
    consent: Consent | None = None
    debrief: Debrief | None = None
    questions: list[Question] = Field(default_factory=list, max_length=50)
    translations: dict[str, Wording] = Field(default_factory=dict)  # into the other languages; see `translate`

    _written: list[str] = PrivateAttr(default_factory=list)

    @model_validator(mode="after")
    def _resolve(self, info: ValidationInfo) -> Self:
        if not self._written:
            self._written = list(flatten(self.model_dump(exclude_unset=True)))
        self._check_languages()
        self._resolve_texts(for_operator=info.context != TRANSLATION)
        if len({question.name for question in self.questions}) < len(self.questions):
            raise ValueError("two questions have the same name")
        if self.visit_gap_days and self.visits == 1:
            raise ValueError("visit_gap_days needs visits = 2 or more")
        if len({folded(task.name) for task in self.tasks}) < len(self.tasks):
            raise ValueError("two tasks have the same name")
        for task in self.tasks:
            self._check_format(task)
            self._resolve_wording(task)
        self._resolve_blocks()
        return self

    def _check_languages(self) -> None:
        if len(set(self.languages)) < len(self.languages):
            raise ValueError("languages names one language twice")
        if self.languages and self.language not in self.languages:
            raise ValueError(f"language is {self.language!r}, which is not among languages")
        if not self.languages and self.language not in LANGUAGES:
            raise ValueError(
                f"language is {self.language!r}, and only {' and '.join(LANGUAGES)} are built in. "
                f'For another, write languages = ["{self.language}"] and give its wording under [text].'
            )

    def _resolve_texts(self, *, for_operator: bool) -> None:
        for name, text in self.text.items():
            if name not in ENGLISH:
                raise ValueError(f"text.{name} is not a text that booths show.{suggestion(name, ENGLISH)}")
            if not text and name not in NOTICES:
                raise ValueError(f"text.{name} is empty")
        texts = LANGUAGES.get(self.language, {}) | self.text
        needed = needed_texts(
            {task.response for task in self.tasks if not task.instructions},
            pages=bool(self.consent or self.debrief or self.questions or len(self.languages) > 1),
            visits=self.visits > 1,
            deadline=self.timing.deadline_s is not None,
            tasks=len(self.tasks),
            operator=for_operator,
            online="online" in self.model_fields_set,
        )
        missing = [name for name in ENGLISH if name in needed and name not in texts]
        if missing:
            raise ValueError(f"[text] has no translation into {self.language} of {', '.join(missing)}")
        self.text = ENGLISH | texts  # what is left in English is never shown

    def _check_format(self, task: Task) -> None:
        if self.protocol != "adaptive" and task.response != "pair":
            raise ValueError(f'the protocol {self.protocol} shows pairs only; task {task.name!r} needs "adaptive"')
        if self.protocol != "adaptive" and (self.prior or task.prior):
            raise ValueError(f'the protocol {self.protocol} takes no prior; that needs "adaptive"')
        display = self.display
        if display.size_deg and display.screen_width_px:
            grid = Grid(faces=task.format.faces, size_px=display.pixels(0), gap_px=display.gap_px)
            if grid.screen_needed[0] > display.screen_width_px:
                raise ValueError(f"size_deg makes a face {grid.size_px} px, and task {task.name!r} does not fit")

    def _resolve_wording(self, task: Task) -> None:
        built_in = task_wording(folded(task.name), task.response, self.language, self.text)
        task.question = task.question or built_in.question
        task.instructions = task.instructions or built_in.instructions
        if not task.question:
            raise ValueError(f"task {task.name!r} needs a question.{suggestion(task.name, QUESTIONS)}")
        if task.response == "best-worst":
            task.worst_question = task.worst_question or built_in.worst_question
            if not task.worst_question:
                raise ValueError(f"task {task.name!r} needs a worst_question")
        if task.response == "rating":
            task.labels = _level_labels(task.labels or list(built_in.labels), len(task.format.responses))

    def _resolve_blocks(self) -> None:
        if self.protocol == "adaptive":
            defaults = {"practice": 4, "repeats": min(6, self.trials // 4), "validation": 12, "break_every": 60}
            self.blocks = Blocks(**defaults | self.blocks.model_dump(exclude_unset=True))
        if self.online.catch_trials is None:
            self.online.catch_trials = 2 * min(3, self.trials // 16) if self.protocol == "adaptive" else 0
        if self.blocks.repeats > self.trials // 2:
            raise ValueError(f"blocks.repeats can be at most half of trials ({self.trials // 2})")

    @property
    def written(self) -> list[str]:
        """The names of the settings that were given, rather than left to their defaults."""
        return self._written

    @property
    def spoken(self) -> list[str]:
        """The languages that a participant may have."""
        return self.languages or [self.language]

    def translate(self, version: Settings) -> None:
        """Keeps the wording of the same settings in another language."""
        wording = wording_of(version.model_dump())
        self.translations[version.language] = wording
        given = [name for name in flatten(wording) if name in version.written]
        self._written += [f"translations.{version.language}.{name}" for name in given]

    def in_language(self, language: str) -> Settings:
        if language == self.language:
            return self
        values = reworded(self.model_dump(), self.translations[language])
        return Settings.model_validate(values | {"language": language, "translations": {}})

    def task(self, name: str) -> Task:
        return next(task for task in self.tasks if task.name == name)

    @property
    def session_length(self) -> int:
        return len(self.tasks) * (self.blocks.practice + self.trials + self.blocks.repeats + self.blocks.validation)


def _level_labels(labels: list[str], levels: int) -> list[str]:
    if len(labels) == 2:
        return [labels[0], *[""] * (levels - 2), labels[1]]
    if len(labels) != levels:
        raise ValueError(f"labels must name the two ends of the scale, or each of its {levels} levels")
    return labels
