"""Which classifiers to compare, each with the settings that it has."""

import os
from collections.abc import Mapping, Sequence

from speakerid.classifiers import classifier_names, find_classifier
from speakerid.classifiers.base import Value
from speakerid.decision.configuration import Configuration, configure
from speakerid.errors import SettingError

ALL = "all"


def choose_methods(
    classifiers: str | Sequence[str], settings: Mapping[str, Value] | None, background: str | os.PathLike[str] | None
) -> list[Configuration]:
    """`classifiers` is names, or one text of names with commas between. "all" has `neural` only with an encoder."""
    settings = settings or {}
    given = [name.strip() for name in (classifiers.split(",") if isinstance(classifiers, str) else classifiers)]
    everything = (
        [name for name in classifier_names() if name != "neural" or "encoder" in settings] if ALL in given else []
    )
    names = list(dict.fromkeys(name for each in given if each for name in (everything if each == ALL else [each])))
    if not names:
        raise SettingError("no classifier is named; give a name, several with commas between, or 'all'")
    if len(names) == 1:
        return [configure({}, names[0], settings, background)]
    options = {name: find_classifier(name).options for name in names}
    for key in settings:
        if not any(key in known for known in options.values()):
            raise SettingError(f"none of these classifiers has a setting {key!r}; `speakerid classifiers` lists theirs")
    return [
        configure({}, name, {key: value for key, value in settings.items() if key in known}, background)
        for name, known in options.items()
    ]
