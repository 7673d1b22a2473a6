"""Which classifier, settings, background and calibration are in force: those given, else the store's preferences."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from speakerid.background.model import Background, load_background
from speakerid.classifiers import find_classifier
from speakerid.classifiers.base import Classifier, Value
from speakerid.decision.calibration import Calibration
from speakerid.settings import BUNDLED, DEFAULT_CLASSIFIER

GENERAL = "general"
"""Names the calibration that all the classic methods share, for plugins and for settings that have none."""
CAUTION_NATS = 0.5


class OutdatedCalibrationWarning(UserWarning):
    """The store holds a calibration that was fitted to other scores, so the bundled one is used."""


@dataclass(frozen=True)
class Configuration:
    """A classifier in both bands, and how its scores are read."""

    name: str
    wideband: Classifier
    narrowband: Classifier
    calibration: Calibration
    saved_calibration: Literal["none", "in use", "outdated"] = "none"
    """What has become of the user's own."""
    to_remember: Mapping[str, Any] = field(default_factory=dict)
    """The preferences under which a store would arrive at this configuration by itself."""

    @classmethod
    def of(
        cls,
        name: str,
        kind: type[Classifier],
        settings: Mapping[str, Value],
        background: Background,
        calibration: Calibration | None = None,
    ) -> "Configuration":
        """A classifier under its registered name, by default with the calibration that was trained for it."""
        wideband, narrowband = (kind(settings, background, narrowband=band) for band in (False, True))
        wideband.registered_name = narrowband.registered_name = name
        return cls(name, wideband, narrowband, calibration or _trained_calibration(wideband))

    def band(self, narrowband: bool) -> Classifier:
        return self.narrowband if narrowband else self.wideband

    def calibration_preferences(self, stored: Mapping[str, Any], calibration: Calibration | None) -> dict[str, Any]:
        """The preferences to change, given the `stored` ones, to save a calibration or to drop it. None deletes one."""
        saved = calibration and {"fitted_for": self.wideband.fingerprint(), "weights": calibration.weights}
        return dict.fromkeys(_unnamed_calibrations(stored)) | {f"calibration {self.name}": saved}


def configure(
    preferences: Mapping[str, Any],
    name: str | None = None,
    settings: Mapping[str, Value] | None = None,
    background: str | os.PathLike[str] | None = None,
) -> Configuration:
    """What a store's preferences come to, under a classifier's name, settings and a background that override them."""
    to_remember: dict[str, Any] = {} if name is None else {"classifier": name}
    name = name or preferences.get("classifier", DEFAULT_CLASSIFIER)
    kind = find_classifier(name)
    location = preferences.get("background", BUNDLED) if background is None else background
    model = load_background(None if location == BUNDLED else location)
    if background is not None:
        to_remember["background"] = BUNDLED if location == BUNDLED else model.path
    given = {**preferences.get(f"settings {name}", {}), **(settings or {})}
    bundled = replace(Configuration.of(name, kind, given, model), to_remember=to_remember)
    if settings:
        to_remember[f"settings {name}"] = {key: bundled.wideband.settings[key] for key in given}
    saved = preferences.get(f"calibration {name}")
    fingerprint, count = bundled.wideband.fingerprint(), len(bundled.calibration.weights)
    if saved and saved["fitted_for"] == fingerprint and len(saved["weights"]) == count:
        calibration = Calibration(tuple(map(float, saved["weights"])))
        return replace(bundled, calibration=calibration, saved_calibration="in use")
    return replace(bundled, saved_calibration="outdated") if saved or _unnamed_calibrations(preferences) else bundled


def _trained_calibration(classifier: Classifier) -> Calibration:
    """The one that was fitted with the classifier's background model, or else a general one, made cautious."""
    if classifier.calibration_terms:
        return Calibration.of(**classifier.calibration_terms)
    changed = {key for key, value in classifier.settings.items() if value != classifier.options[key].default}
    names = [classifier.registered_name] * (changed <= set(classifier.same_calibration)) + [GENERAL]
    own = classifier.background.calibrations
    table = own or load_background().calibrations
    name = next(name for name in names if name in table)
    calibration = Calibration(tuple(table[name].tolist()))
    return calibration if own and name != GENERAL else calibration.plus(offset=-CAUTION_NATS)


def _unnamed_calibrations(preferences: Mapping[str, Any]) -> list[str]:
    """The keys of calibrations saved under a digest alone, which tells neither their classifier nor their scores."""
    return [key for key, value in preferences.items() if value and re.fullmatch("calibration [0-9a-f]{16}", key)]
