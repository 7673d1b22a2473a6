"""What the package returns. Frozen, typed and quick to import."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from numpy.typing import NDArray

Status = Literal["match", "unknown", "no_speech", "error"]


@dataclass(frozen=True)
class Candidate:
    speaker: str
    score: float
    """The calibrated log-likelihood ratio of this speaker against a stranger, in nats."""
    probability: float
    """That this speaker is the one, given the priors. What all candidates leave is the chance of a stranger."""


@dataclass(frozen=True)
class Identification:
    file: str
    status: Status
    speaker: str | None = None
    """Set for a match, and only then."""
    probability: float = 0.0
    """The first candidate's."""
    speech_seconds: float = 0.0
    candidates: tuple[Candidate, ...] = ()
    """Best first. From `verify`, the claimed speaker alone."""
    several_speakers: bool = False
    """The recording clearly holds more than one voice, so it gets no one name: see `timeline`."""
    error: str | None = None


@dataclass(frozen=True)
class Comparison:
    """Whether two recordings have the same speaker."""

    files: tuple[str, str]
    same: bool
    probability: float
    """That they do, if that was as likely as not beforehand."""
    score: float
    """The calibrated log-likelihood ratio, in nats."""
    speech_seconds: tuple[float, float]
    several_speakers: bool = False
    """One of them clearly holds more than one voice, so they do not count as the same."""


@dataclass(frozen=True, eq=False)
class Embedding:
    """A recording's voice."""

    file: str
    status: Literal["ok", "no_speech", "error"]
    vector: "NDArray[Any] | None" = None
    """[size] of float32 and of unit length, if the status is "ok"."""
    speech_seconds: float = 0.0
    error: str | None = None


@dataclass(frozen=True)
class Speaker:
    speaker: str
    recordings: int
    speech_seconds: float


@dataclass(frozen=True)
class StoredRecording:
    number: int
    """Names the recording to `remove`. Never reused in a store."""
    file: str
    seconds: float
    speech_seconds: float


@dataclass(frozen=True)
class Enrollment:
    """What one call did for one speaker."""

    speaker: str
    added: int
    repeated: int
    """Recordings that were enrolled already, and count once."""
    speech_seconds: float
    """All that the speaker has now."""
    enough: bool
    skipped: int = 0
    """Files in the given folders that are not audio."""
    bad_files: tuple[str, ...] = ()
    """With `skip_bad`, why each was left out."""
    warnings: tuple[str, ...] = ()
    """Recordings that sound unlike the speaker's others, or like someone else."""
