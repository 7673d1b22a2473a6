"""The background model: its parts and its file."""

import hashlib
import os
import zlib
from collections.abc import Sequence
from functools import cache, cached_property

import numpy as np

from speakerid._support.arrays import Arrays, Floats
from speakerid._support.packing import pack, restore, section, unpack
from speakerid.background.quantised import dequantise
from speakerid.background.statistics import voice_statistics
from speakerid.background.tdnn import TDNN
from speakerid.errors import ModelError
from speakerid.features.speech import Speech, cepstral_features
from speakerid.learning.mixture import Mixture
from speakerid.learning.pca import Projection

BUNDLED_FILE = os.path.join(os.path.dirname(__file__), "bundled.model")  # noqa: PTH118, PTH120
MAGIC = b"speakerid bg v1\n"
"""A change to the front end or to the parts below needs a new version here."""
BAND_PREFIXES = {False: "wide.", True: "narrow."}


class Band:
    """The background as heard in one frequency band: the whole, or the telephone's."""

    def __init__(self, arrays: Arrays, network: TDNN, *, narrowband: bool) -> None:
        self.arrays, self.network, self.narrowband = arrays, network, narrowband

    @cached_property
    def pca(self) -> Projection:
        return restore(Projection, self.arrays, "pca.")

    @cached_property
    def mixture(self) -> Mixture:
        return restore(Mixture, self.arrays, "mixture.")

    @cached_property
    def cohort_of_speakers(self) -> Floats:
        """[voices, statistics]: the `scoring_weights` of background speakers, as if they were enrolled."""
        return dequantise(self.arrays, "speakers")

    @cached_property
    def cohort_of_probes(self) -> Floats:
        """[voices, statistics]: those of short, degraded clips of background speakers."""
        return dequantise(self.arrays, "probes")

    @cached_property
    def _nuisance(self) -> Floats:
        return dequantise(self.arrays, "nuisance")

    def cepstra(self, speech: Speech) -> Floats:
        """[frames, features] of MFCCs and deltas."""
        return cepstral_features(speech.power, narrowband=self.narrowband)

    def statistics(self, speech: Speech) -> Floats:
        """The `voice_statistics` of some speech, less those of the average voice."""
        embedding = self.network.embed(speech, narrowband=self.narrowband)
        return voice_statistics(self.pca.apply(self.cepstra(speech)), self.mixture, embedding) - self.arrays["centre"]

    def mean_statistics(self, speech: Sequence[Speech]) -> Floats:
        """`statistics` averaged over windows, by their length."""
        shares = np.array([len(window.frames) for window in speech], np.float32)
        return shares / shares.sum() @ np.array([self.statistics(window) for window in speech])

    def voice_odds(self, speech: Speech) -> float:
        """The log-odds that a window is a person speaking. Nearly all speech lies above 5."""
        pooled = self.network.pool(speech, narrowband=self.narrowband)
        return float(pooled @ self.arrays["voice_weights"] + self.arrays["voice_offset"])

    def clarity(self, speech: Speech) -> float:
        """How much of its speaker's score a window is expected to reach: about 1.5 when clean, less in noise."""
        pooled = self.network.pool(speech, narrowband=self.narrowband)
        return min(max(float(pooled @ self.arrays["clarity_weights"] + self.arrays["clarity_offset"]), 0.5), 1.5)

    def scoring_weights(self, statistics: Floats) -> tuple[Floats, float]:
        """Weights whose product with other statistics compares the two after channel compensation.

        Compensation shrinks the directions along which one voice varies between microphones, rooms and sentences.
        The weights carry it for both sides, so a probe needs none. Also returns the compensated vector's length.
        """
        weights = statistics - (self._nuisance @ statistics * self.arrays["nuisance_share"]) @ self._nuisance
        length = max(float(weights @ statistics), 1e-12) ** 0.5
        return weights / length, length


class Background:
    """A trained background model, over the named arrays that its file holds."""

    def __init__(self, arrays: Arrays, path: str | None = None) -> None:
        self.arrays, self.path = arrays, path
        self.fingerprint = str(arrays["fingerprint"]) if "fingerprint" in arrays else _digest(arrays)
        self.network = TDNN.from_arrays(section(arrays, "network."))
        self._bands = {
            narrowband: Band(section(arrays, prefix), self.network, narrowband=narrowband)
            for narrowband, prefix in BAND_PREFIXES.items()
        }

    def __reduce__(self) -> tuple[type, tuple[Arrays, str | None]]:
        return Background, (self.arrays, self.path)

    def band(self, *, narrowband: bool) -> Band:
        return self._bands[narrowband]

    def to_bytes(self) -> bytes:
        packed = pack(self.arrays | {"fingerprint": np.array(self.fingerprint)})
        return MAGIC + packed + zlib.crc32(packed).to_bytes(4, "little")


def load_background(path: str | os.PathLike[str] | None = None) -> Background:
    """The model in a file that `speakerid train-background` wrote, or the bundled one."""
    return _bundled() if path is None else _load(os.fspath(path), check=True)


@cache
def _bundled() -> Background:
    return _load(BUNDLED_FILE, check=False)


def _load(path: str, *, check: bool) -> Background:
    import mmap

    remedy = "make one with `speakerid train-background`, or use `--background bundled`"
    try:
        with open(path, "rb") as file:  # noqa: PTH123
            if file.read(len(MAGIC)) != MAGIC:
                raise ModelError(f"{path}: not a background model of this release; {remedy}")
            # A user's file is copied, as it may be retrained in place while this process runs.
            content = memoryview(
                file.read() if check else memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))[len(MAGIC) :]
            )
    except OSError as error:
        raise ModelError(f"{path}: cannot read the background model ({error.strerror}); {remedy}") from error
    if check and (len(content) < 8 or zlib.crc32(content[:-4]).to_bytes(4, "little") != content[-4:]):
        raise ModelError(f"{path}: the background model is damaged; {remedy}")
    return Background(unpack(content), os.path.abspath(path))  # noqa: PTH100


def _digest(arrays: Arrays) -> str:
    return hashlib.sha256(pack(arrays)).hexdigest()[:16]
