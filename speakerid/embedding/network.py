"""An encoder's graph in onnxruntime, with the front end that its ports call for."""

import os
import threading
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np

from speakerid._support.arrays import Floats
from speakerid.errors import ModelError
from speakerid.features.filterbank import BANDS, THREE_D_SPEAKER, WESPEAKER, FrontEnd
from speakerid.learning.tables import unit
from speakerid.settings import SAMPLE_RATE

GPU_PROVIDERS: dict[str, dict[str, str]] = {
    "CUDAExecutionProvider": {"cudnn_conv_algo_search": "HEURISTIC"},  # The default searches anew for each length.
    "ROCMExecutionProvider": {},
    "DmlExecutionProvider": {},
}
CPU_PROVIDER = "CPUExecutionProvider"
EXPECTED = (
    f"expected a 16 kHz speaker encoder from [batch, frames, {BANDS}] to [batch, size]: WeSpeaker's ('feats' to"
    " 'embs') or 3D-Speaker's ('feature' to 'embedding', or 'x' to 'embedding' with the metadata framework=3d-speaker)"
)

Provider = tuple[str, dict[str, str]]


class Network:
    """A loaded graph. On a CPU each call takes one core, and calls from several threads run side by side."""

    def __init__(self, graph: Path | bytes, location: str, *, gpus: Sequence[Provider] = ()) -> None:
        self._location = location
        options = _runtime().SessionOptions()
        options.intra_op_num_threads = 1  # Two calls on a core each beat one call on two.
        options.enable_mem_pattern = False  # It would keep a plan for every length, and gains nothing.
        options.log_severity_level = 4  # Failures arrive as exceptions too.
        options.add_session_config_entry("session.load_model_format", "ONNX")  # Whatever the file is called.
        try:  # The runtime's own fallback prints to standard output, where our answers go.
            session = _runtime().InferenceSession(graph, options, providers=[*gpus, CPU_PROVIDER], enable_fallback=0)
            self.front_end = _front_end(session, location)
        except ModelError:
            raise
        except Exception as error:  # The errors of onnxruntime have no other base in common.
            raise ModelError(
                f"{location}: does not load as an ONNX model ({_first_line(error)}); update onnxruntime"
                " or use another encoder"
            ) from error
        self._session, self._input = session, session.get_inputs()[0].name
        self.on_gpu = session.get_providers()[0] != CPU_PROVIDER
        self._turn = threading.Lock() if self.on_gpu else nullcontext()  # DirectML allows one call at a time.

    def run(self, features: Floats) -> Floats:
        """A log filterbank, [frames, 80], to [size] of unit length. Each band's mean is removed here."""
        batch = (features - features.mean(axis=0))[None].astype(np.float32, copy=False)
        try:
            with self._turn:
                vector = np.asarray(self._session.run(None, {self._input: batch})[0][0], np.float32)
        except Exception as error:
            raise ModelError(f"{self._location}: fails to run ({_first_line(error)}); use another encoder") from error
        if vector.ndim != 1 or not np.isfinite(vector).all():
            raise ModelError(f"{self._location}: does not give a vector of finite numbers; use another encoder")
        return unit(vector)


def gpu_providers() -> list[Provider]:
    """The best GPU provider of the installed onnxruntime, if it has any."""
    available = _runtime().get_available_providers()
    return [(name, settings) for name, settings in GPU_PROVIDERS.items() if name in available][:1]


def _runtime() -> Any:
    # Its official builds report to Microsoft unless told not to (Privacy.md in the package).
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    try:
        import onnxruntime
    except ImportError as error:
        raise ModelError(f"onnxruntime does not load ({_first_line(error)}); reinstall it") from error
    return onnxruntime


def _front_end(session: Any, location: str) -> FrontEnd:
    inputs, outputs, metadata = session.get_inputs(), session.get_outputs(), session.get_modelmeta().custom_metadata_map
    names = [port.name for port in (*inputs, *outputs)]
    rate = metadata.get("sample_rate", str(SAMPLE_RATE))
    shape = inputs[0].shape if len(inputs) == 1 and inputs[0].type == "tensor(float)" else []
    if len(shape) == 3 and not isinstance(shape[1], int) and shape[2] == BANDS and rate == str(SAMPLE_RATE):
        if names == ["feats", "embs"]:
            return WESPEAKER
        from_sherpa = names == ["x", "embedding"] and metadata.get("framework") == "3d-speaker"
        if from_sherpa or names == ["feature", "embedding"]:
            return THREE_D_SPEAKER
    takes, gives = (", ".join(f"{port.name!r} {port.shape}" for port in ports[:3]) for ports in (inputs, outputs))
    at_rate = "" if rate == str(SAMPLE_RATE) else f" at a sample rate of {rate!r}"
    raise ModelError(f"{location}: takes {takes}{at_rate} and gives {gives}; {EXPECTED}")


def _first_line(error: Exception) -> str:
    """Without the codes that onnxruntime puts in front, or the control characters that a file could put in it."""
    line = str(error).strip().partition("\n")[0].rpartition(" : ")[2].rpartition(" failed:")[2]
    return "".join(filter(str.isprintable, line)).strip(" .")[:200]
