"""The background model: its parts and its file."""

import hashlib
import os
import zlib
from functools import cache, cached_property

import numpy as np

from speakerid._support.arrays import Arrays, Floats
from speakerid._support.packing import pack, restore, section, unpack
from speakerid.background.tdnn import TDNN
from speakerid.errors import ModelError
from speakerid.features.speech import Speech, cepstral_features
from speakerid.learning.mixture import Mixture
from speakerid.learning.pca import Projection

BUNDLED_FILE = os.path.join(os.path.dirname(__file__), "bundled.model")  # noqa: PTH118, PTH120
MAGIC = b"speakerid bg v1\n"
"""A change that earlier files cannot be read or scored under needs a new version here."""
CALIBRATION_PREFIX = "level calibration."
BAND_PREFIXES = {False: "wide.", True: "narrow."}


class Band:
    """The background in one frequency band: the whole, or the telephone's."""

    def __init__(self, arrays: Arrays, network: TDNN, *, narrowband: bool) -> None:
        self.arrays, self.network, self.narrowband = arrays, network, narrowband

    @cached_property
    def pca(self) -> Projection:
        return restore(Projection, self.arrays, "pca.")

    @cached_property
    def mixture(self) -> Mixture:
        return restore(Mixture, self.arrays, "mixture.")

    def cepstra(self, speech: Speech) -> Floats:
        """[frames, features] of MFCCs and deltas."""
        return cepstral_features(speech.power, narrowband=self.narrowband)


class Background:
    """A trained background model, over the named arrays that its file holds."""

    def __init__(self, arrays: Arrays, path: str | None = None) -> None:
        self.arrays, self.path = arrays, path
        self.fingerprint = str(arrays["fingerprint"]) if "fingerprint" in arrays else _digest(arrays)
        self.network = TDNN.from_arrays(section(arrays, "network."))
        self.calibrations = section(arrays, CALIBRATION_PREFIX)
        """The weights of each classifier's, by its name."""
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
    return _bundled() if path is None or path == BUNDLED_FILE else _load(os.fspath(path), check=True)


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
