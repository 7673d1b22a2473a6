"""A pretrained speaker encoder in ONNX: from speech to a vector that is alike for the same voice."""

import hashlib
import os
import threading
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from speakerid._support.arrays import Floats, Ints
from speakerid.embedding.hub import locate
from speakerid.errors import ModelError
from speakerid.features.filterbank import BANDS, THREE_D_SPEAKER, WESPEAKER, FrontEnd
from speakerid.learning.tables import unit
from speakerid.settings import SAMPLE_RATE

EXTRA_MODULES = ("onnxruntime", "onnx", "huggingface_hub")
GPU_PROVIDERS: dict[str, dict[str, str]] = {
    "CUDAExecutionProvider": {"cudnn_conv_algo_search": "HEURISTIC"},  # The default searches anew for each length.
    "ROCMExecutionProvider": {},
    "DmlExecutionProvider": {},
}
CPU_PROVIDER = "CPUExecutionProvider"
EXPECTED = (
    f"expected a 16 kHz speaker encoder from [batch, frames, {BANDS}] to [batch, size]: WeSpeaker's ('feats' to"
    " 'embs') or 3D-Speaker's ('x' to 'embedding', with the metadata framework=3d-speaker)"
)
LARGEST_BYTES = 1 << 30
AS_GOOD_IN_EIGHT_BITS = {"ff63d9353dd258416272b563b3b67b7e9ee44b9d89a0303c88dac333a8b9523c"}
"""The digests of encoders that were measured both ways: CAM++, as docs/neural.md describes it."""
SAME, ALIKE = 0.99999, 0.97
"""The least cosine with the original's answer, for an exact rewrite and for one in eight bits."""
STREAMLINED_VERSION = 1
"""Raise it when streamline.py changes, and cached graphs will be made again."""
CHECKED_FRAMES = 400
"""Two whole segments of CAM++, on which every release of onnxruntime pools alike."""

Provider = tuple[str, dict[str, str]]
_loading = threading.Lock()


@dataclass(frozen=True)
class Encoder:
    """Names one model. The model itself is loaded once a process, so this is cheap to pickle and to share."""

    location: str
    digest: str
    """The SHA-256 of its file."""

    def embed(self, samples: Floats, *, at: Ints | None = None) -> Floats:
        """[size] of unit length, from [samples] at 16 kHz or from those of their 10 ms frames numbered in `at`."""
        network = self.network()
        features = network.front_end.log_filterbank(samples, at=at)
        return network.run(features - features.mean(axis=0))

    def network(self) -> "Network":
        with _loading:
            return _load(self)


def open_encoder(location: str) -> Encoder:
    """The encoder at a settled location, downloaded if need be, and known to work."""
    if missing := [name for name in EXTRA_MODULES if not find_spec(name)]:
        raise ModelError(
            f"the neural classifier needs {', '.join(missing)}; in speakerid's source folder,"
            ' run pip install ".[neural]"'
        )
    _runtime()
    encoder = Encoder(location, _digest(locate(location)))
    encoder.network()
    return encoder


class Network:
    """A loaded graph. On a CPU each call takes one core, and calls from several threads run side by side."""

    def __init__(self, graph: Path | bytes, location: str, *, gpus: Sequence[Provider] = ()) -> None:
        self._location = location
        try:
            self._session = _start_session(graph, gpus)
        except Exception as error:  # The errors of onnxruntime have no other base in common.
            raise ModelError(
                f"{location}: does not load as an ONNX model ({_first_line(error)});"
                " give a complete .onnx file, or update onnxruntime"
            ) from error
        self.front_end = _front_end(self._session, location)
        self._input = self._session.get_inputs()[0].name
        self.on_gpu = self._session.get_providers()[0] != CPU_PROVIDER
        self._turn = threading.Lock() if self.on_gpu else nullcontext()  # DirectML allows one call at a time.

    def run(self, features: Floats) -> Floats:
        """[frames, 80] to [size] of unit length."""
        try:
            with self._turn:
                vector = self._session.run(None, {self._input: features[None].astype(np.float32, copy=False)})[0][0]
        except Exception as error:
            raise ModelError(f"{self._location}: fails to run ({_first_line(error)}); use another encoder") from error
        if vector.ndim != 1 or not np.isfinite(vector).all():
            raise ModelError(f"{self._location}: does not give a vector of finite numbers; use another encoder")
        return unit(vector.astype(np.float32))


def _runtime() -> Any:
    # Its official builds report to Microsoft unless told not to (Privacy.md in the package).
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    try:
        import onnxruntime
    except ImportError as error:
        raise ModelError(f"onnxruntime does not load ({_first_line(error)}); reinstall it") from error
    return onnxruntime


def _gpu_providers() -> list[Provider]:
    available = _runtime().get_available_providers()
    return [(name, settings) for name, settings in GPU_PROVIDERS.items() if name in available][:1]


def _start_session(graph: Path | bytes, gpus: Sequence[Provider]) -> Any:
    options = _runtime().SessionOptions()
    options.intra_op_num_threads = 1  # Two calls on a core each beat one call on two.
    options.enable_mem_pattern = False  # It would keep a plan for every length, and gains nothing.
    options.log_severity_level = 4  # Failures arrive as exceptions too.
    # Its own fallback prints to standard output, where our answers go.
    return _runtime().InferenceSession(graph, options, providers=[*gpus, CPU_PROVIDER], enable_fallback=0)


def _front_end(session: Any, location: str) -> FrontEnd:
    inputs, outputs, metadata = session.get_inputs(), session.get_outputs(), session.get_modelmeta().custom_metadata_map
    names = [port.name for port in (*inputs, *outputs)]
    rate = metadata.get("sample_rate", str(SAMPLE_RATE))
    shape = inputs[0].shape if len(inputs) == 1 and inputs[0].type == "tensor(float)" else []
    if len(shape) == 3 and not isinstance(shape[1], int) and shape[2] == BANDS and rate == str(SAMPLE_RATE):
        if names == ["feats", "embs"]:
            return WESPEAKER
        if names == ["x", "embedding"] and metadata.get("framework") == "3d-speaker":
            return THREE_D_SPEAKER
    takes, gives = (", ".join(f"{port.name!r} {port.shape}" for port in ports[:3]) for ports in (inputs, outputs))
    at_rate = "" if rate == str(SAMPLE_RATE) else f" at a sample rate of {rate!r}"
    raise ModelError(f"{location}: takes {takes}{at_rate} and gives {gives}; {EXPECTED}")


@lru_cache(maxsize=2)
def _load(encoder: Encoder) -> Network:
    """Streamlining takes a second, so its outcome is kept on disk: an empty file if there was nothing to gain."""
    path = locate(encoder.location)
    if _digest(path) != encoder.digest:
        raise ModelError(f"{encoder.location}: is not the model that this run began with; run it again")
    if gpus := _gpu_providers():
        with suppress(ModelError):  # A build for GPUs may find no card or no driver.
            if (network := Network(path, encoder.location, gpus=gpus)).on_gpu:
                return network
    cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "speakerid")  # noqa: PTH111
    kept = cache / f"{encoder.digest}-{STREAMLINED_VERSION}.onnx"
    with suppress(OSError, ModelError):
        return Network(kept if kept.stat().st_size else path, encoder.location)
    network, graph = _quickest(path, encoder)
    _keep(graph, kept)
    return network


def _quickest(path: Path, encoder: Encoder) -> tuple[Network, bytes]:
    """The network after each rewrite that leaves its answer alone, and its graph if that is not the file's."""
    network, graph = Network(path, encoder.location), b""
    features = np.random.default_rng(0).standard_normal((CHECKED_FRAMES, BANDS), np.float32)
    features *= np.linspace(0.5, 3, CHECKED_FRAMES, dtype=np.float32)[:, None]  # So that the segments differ.
    expected = network.run(features)
    from speakerid.embedding.rewrites import quantise_pointwise, share_gates

    rewrites = {share_gates: SAME} | ({quantise_pointwise: ALIKE} if encoder.digest in AS_GOOD_IN_EIGHT_BITS else {})
    for rewrite, least_cosine in rewrites.items():
        with suppress(ModelError):
            if rewritten := rewrite(graph or path.read_bytes()):
                quicker = Network(rewritten, encoder.location)
                if quicker.run(features) @ expected >= least_cosine:
                    network, graph = quicker, rewritten
    return network, graph


def _keep(graph: bytes, path: Path) -> None:
    """All or nothing. Without a cache, the next start is only slower."""
    partial = path.with_suffix(f".{os.getpid()}")
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            partial.write_bytes(graph)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def _digest(path: Path) -> str:
    try:
        status = path.stat()
        if status.st_size > LARGEST_BYTES:
            raise ModelError(f"{path}: is over {LARGEST_BYTES >> 30} GiB; {EXPECTED}")
        return _hash(path, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    except OSError as error:
        raise ModelError(f"{path}: cannot be read ({error.strerror}); check its permissions") from error


@lru_cache(maxsize=16)
def _hash(path: Path, revision: tuple[int, ...]) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _first_line(error: Exception) -> str:
    """Without the codes that onnxruntime puts in front, or the control characters that a file could put in it."""
    line = str(error).strip().partition("\n")[0].rpartition(" : ")[2].rpartition(" failed:")[2]
    return "".join(filter(str.isprintable, line)).strip(" .")[:200]
