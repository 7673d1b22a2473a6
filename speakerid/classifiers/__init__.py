"""The methods of telling speakers apart, by name. A package adds one through the entry point group below."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from speakerid.errors import SettingError

if TYPE_CHECKING:
    from importlib.metadata import EntryPoints

    from speakerid.classifiers.base import Classifier

ENTRY_POINT_GROUP = "speakerid.classifiers"
BUILT_IN = {
    "gmm-ubm": "gmm_ubm:GmmUbm",
    "neural": "neural:Neural",
    "gmm": "gmm:SpeakerMixture",
    "gaussian": "gaussian:Gaussian",
    "vq": "vq:VectorQuantiser",
    "naive-bayes": "naive_bayes:NaiveBayes",
    "ridge": "ridge:Ridge",
    "logistic": "logistic:Logistic",
    "mlp": "mlp:Perceptron",
    "adaboost": "adaboost:AdaBoost",
}


def classifier_names() -> list[str]:
    return list(dict.fromkeys([*BUILT_IN, *sorted(_plugins().names)]))


def find_classifier(name: str) -> type[Classifier]:
    if name in BUILT_IN:
        module, _, attribute = BUILT_IN[name].partition(":")
        return getattr(import_module(f"{__name__}.{module}"), attribute)
    if name not in (plugins := _plugins()).names:
        raise SettingError(f"there is no classifier {name!r}; choose one of {', '.join(classifier_names())}")
    try:
        return plugins[name].load()
    except (ImportError, AttributeError) as error:
        raise SettingError(f"the classifier {name!r} does not load ({error}); reinstall its package") from error


def _plugins() -> EntryPoints:
    from importlib.metadata import entry_points

    return entry_points(group=ENTRY_POINT_GROUP)
