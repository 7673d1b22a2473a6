"""What shapes an evaluation, apart from the classifiers."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from speakerid.audio.decoding import Decoding
from speakerid.errors import SettingError
from speakerid.settings import MAX_FILE_HOURS, MIN_SPEECH_SECONDS

DEFAULT_FOLDS = 2
MOST_FOLDS = 100
SNR_RANGE_DB = (-40, 100)
DEFAULT_SNRS_DB = (20.0, 10.0, 0.0)


@dataclass(frozen=True)
class Plan:
    """How `evaluate` splits, shortens and degrades recordings. A value out of range raises SettingError."""

    folds: int | None = None
    """Parts to split a corpus into, each tested in turn; 2 by default. 1 tests only the first of two."""
    seed: int = 0
    enroll_seconds: float | None = None
    """Enroll each speaker with this much audio, from recordings taken in a seeded order."""
    test_seconds: float | None = None
    """Test with this much of each recording, from where its speech starts."""
    noise_snrs_db: Sequence[float] = ()
    """Also test with noise added at each of these signal-to-noise ratios."""
    noise: str | os.PathLike[str] | None = None
    """A file or folder of noises, in place of pink noise. Given alone, it is added at 20, 10 and 0 dB."""
    phone: bool = False
    """Also test in the telephone band."""
    channel: int | None = None
    track: int | None = None
    """Read one channel, or one audio track, of every recording in place of the mix. Both count from 1."""

    @property
    def decoding(self) -> Decoding:
        return Decoding(channel=self.channel, track=self.track)

    def __post_init__(self) -> None:
        if self.folds is not None and not 1 <= self.folds <= MOST_FOLDS:
            raise SettingError(f"folds is {self.folds}; give 1 to {MOST_FOLDS}")
        if self.seed < 0:
            raise SettingError(f"the seed is {self.seed}; give 0 or more")
        for name, seconds in (("enroll", self.enroll_seconds), ("test", self.test_seconds)):
            if seconds is not None and not MIN_SPEECH_SECONDS <= seconds <= MAX_FILE_HOURS * 3600:
                raise SettingError(
                    f"{name} seconds is {seconds:g}; give {MIN_SPEECH_SECONDS} to {MAX_FILE_HOURS * 3600}"
                )
        low, high = SNR_RANGE_DB
        for snr_db in self.noise_snrs_db:
            if not low <= snr_db <= high:
                raise SettingError(f"a signal-to-noise ratio is {snr_db:g}; give decibels from {low} to {high}")
