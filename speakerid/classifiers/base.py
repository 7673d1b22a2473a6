"""The one interface that every classifier has."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, TypeAlias

from speakerid._support.arrays import Arrays, Floats
from speakerid.background.model import Background
from speakerid.errors import SettingError
from speakerid.features.fitted import front_end_fingerprint
from speakerid.features.speech import Speech

Value: TypeAlias = bool | int | float | str
Scorer: TypeAlias = Callable[[Speech], Floats]


@dataclass(frozen=True)
class Setting:
    """Something users can change with `--set KEY=VALUE`. Its type is that of its default."""

    default: Value
    help: str
    choices: tuple[str, ...] = ()

    def parse(self, key: str, given: Value) -> Value:
        text = str(given).strip()
        try:
            if isinstance(self.default, bool):
                return {"true": True, "yes": True, "false": False, "no": False}[text.lower()]
            value = type(self.default)(text)
        except (KeyError, ValueError):
            raise SettingError(f"{key} is {text!r}; give a value such as {self.default}") from None
        if self.choices and value not in self.choices:
            raise SettingError(f"{key} is {text!r}; choose one of {', '.join(self.choices)}")
        return value


class Classifier(ABC):
    """A method with its settings, in one frequency band. It holds no learned state: that is all named arrays.

    Every method may be called from several threads at once, and an instance must survive pickling.
    """

    description: ClassVar[str] = ""
    """What the method is and what it is good for, in a sentence or two."""
    options: ClassVar[Mapping[str, Setting]] = {}
    same_calibration: ClassVar[tuple[str, ...]] = ()
    """Settings, such as the optimiser, that leave the scores close enough for the method's own calibration."""
    calibration_terms: ClassVar[Mapping[str, float]] = {}
    """For scores that training cannot simulate: a calibration by rule, as `Calibration.of` takes it."""
    version: ClassVar[int] = 1
    """Raise it when summaries or models change their meaning, and stores will rebuild theirs."""

    registered_name = ""
    """The name that it was asked for by. Stores know it by that, so a class can be renamed or moved."""

    def __init__(self, settings: Mapping[str, Value], background: Background, *, narrowband: bool) -> None:
        for key in settings.keys() - self.options.keys():
            known = f"choose from {', '.join(self.options)}" if self.options else "it has none"
            remedy = "an encoder needs the classifier 'neural'" if key == "encoder" else known
            raise SettingError(f"this classifier has no setting {key!r}; {remedy}")
        self.settings = {
            key: option.parse(key, settings.get(key, option.default)) for key, option in self.options.items()
        }
        self.background = background
        self.band = background.band(narrowband=narrowband)

    @abstractmethod
    def summarize(self, speech: Sequence[Speech]) -> Arrays:
        """All that the method needs to know of one speaker, from windows of their speech. The store caches it."""

    @abstractmethod
    def combine(self, summaries: Sequence[Arrays]) -> Arrays:
        """The model of one or more speakers.

        Two names have a meaning of their own. "curve" is a learning curve. "similarities" is a square table of the
        scores that the first few speakers get against each other, from which calibration sees how alike they are.
        """

    @abstractmethod
    def scorer(self, model: Arrays) -> Scorer:
        """A function from a window of speech to one number a speaker, higher for a closer match.

        Calibration reads the numbers as they are, so a typical impostor should score about 0 whoever is enrolled.
        Without a calibration of its own, a classifier's are taken for standard deviations above background voices.
        """

    def check_speakers(self, count: int) -> None:  # noqa: B027
        """Raise SettingError if so many speakers cannot be combined. It is asked before they are stored."""

    def variant(self) -> str:
        """All in the settings that shapes the scores."""
        return " ".join(f"{key}={value}" for key, value in sorted(self.settings.items()))

    def remarks(self, model: Callable[[], Arrays]) -> list[str]:
        """What users should be told about a model, such as the features it kept. Calling `model` loads it."""
        return []

    def fingerprint(self) -> str:
        """Changes with anything that went into a summary or a model, apart from the audio."""
        parts = self.registered_name, self.version, self.variant(), self.background.fingerprint, self.band.narrowband
        return hashlib.sha256(repr((parts, front_end_fingerprint())).encode()).hexdigest()[:16]
