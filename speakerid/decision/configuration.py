"""Which classifier, settings and background are in force: those given, else those that the store remembers."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from speakerid.background.model import load_background
from speakerid.classifiers import find_classifier
from speakerid.classifiers.base import Classifier, Value
from speakerid.decision.calibration import Calibration
from speakerid.settings import BUNDLED, DEFAULT_CLASSIFIER


@dataclass(frozen=True)
class Configuration:
    name: str
    classifiers: Mapping[bool, Classifier]
    """For each value of "narrowband"."""
    calibration: Calibration
    to_remember: Mapping[str, Any] = field(default_factory=dict)
    """The preferences under which a store would make this choice by itself."""

    @property
    def calibration_key(self) -> str:
        """The preference that holds a user's own calibration for this very classifier."""
        return _calibration_key(self.classifiers[False])


def configure(
    preferences: Mapping[str, Any],
    name: str | None = None,
    settings: Mapping[str, Value] | None = None,
    background: str | os.PathLike[str] | None = None,
) -> Configuration:
    to_remember: dict[str, Any] = {} if name is None else {"classifier": name}
    name = name or preferences.get("classifier", DEFAULT_CLASSIFIER)
    kind = find_classifier(name)
    location = preferences.get("background", BUNDLED) if background is None else background
    model = load_background(None if location == BUNDLED else location)
    if background is not None:
        to_remember["background"] = BUNDLED if location == BUNDLED else model.path
    given = {**preferences.get(f"settings {name}", {}), **(settings or {})}
    classifiers = {narrowband: kind(given, model, narrowband=narrowband) for narrowband in (False, True)}
    wideband = classifiers[False]
    if settings:
        to_remember[f"settings {name}"] = {key: wideband.settings[key] for key in given}
    weights = preferences.get(_calibration_key(wideband)) or model.arrays.get(f"calibration.{name}")
    weights = wideband.calibration(name).weights if weights is None else tuple(map(float, weights))
    calibration = Calibration(weights, kind.threshold)
    return Configuration(name, classifiers, calibration, to_remember)


def _calibration_key(classifier: Classifier) -> str:
    return f"calibration {classifier.fingerprint()}"
