"""Tell who is speaking.

>>> recognizer = Recognizer("speakers.db")
>>> recognizer.enroll("Ada", "memos/ada")
>>> recognizer.identify("call.m4a").speaker
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from speakerid.background.training import train_background as train_background
    from speakerid.comparison import compare as compare
    from speakerid.comparison import embed as embed
    from speakerid.comparison import embed_all as embed_all
    from speakerid.corpus import read_corpus as read_corpus
    from speakerid.corpus import read_labels as read_labels
    from speakerid.decision.policy import Policy as Policy
    from speakerid.errors import SpeakerIdError as SpeakerIdError
    from speakerid.evaluation import Plan as Plan
    from speakerid.evaluation import calibrate as calibrate
    from speakerid.evaluation import evaluate as evaluate
    from speakerid.recognizer import Recognizer as Recognizer
    from speakerid.results import Candidate as Candidate
    from speakerid.results import Comparison as Comparison
    from speakerid.results import Embedding as Embedding
    from speakerid.results import Enrollment as Enrollment
    from speakerid.results import Identification as Identification
    from speakerid.sources import Clip as Clip
    from speakerid.timeline import Turn as Turn
    from speakerid.timeline import TurnStream as TurnStream
    from speakerid.timeline import find_turns as find_turns

# Each name is imported when it is first used, so that the command line starts quickly.
_HOMES = {
    "Candidate": "results",
    "Clip": "sources",
    "Comparison": "results",
    "Embedding": "results",
    "Enrollment": "results",
    "Identification": "results",
    "Plan": "evaluation",
    "Policy": "decision.policy",
    "Recognizer": "recognizer",
    "SpeakerIdError": "errors",
    "Turn": "timeline",
    "TurnStream": "timeline",
    "calibrate": "evaluation",
    "compare": "comparison",
    "embed": "comparison",
    "embed_all": "comparison",
    "evaluate": "evaluation",
    "find_turns": "timeline",
    "read_corpus": "corpus",
    "read_labels": "corpus",
    "train_background": "background.training",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
