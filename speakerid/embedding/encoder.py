"""A pretrained speaker encoder in ONNX: from speech to a vector that is alike for the same voice."""

import threading
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from importlib.util import find_spec

from speakerid._support.arrays import Floats, Ints
from speakerid.embedding.cache import cache_path, keep
from speakerid.embedding.hub import locate
from speakerid.embedding.network import Network, gpu_providers
from speakerid.errors import ModelError

EXTRA_MODULES = ("onnxruntime", "onnx", "huggingface_hub")
STREAMLINED_VERSION = 3
"""Raise it when streamline.py or rewrites.py changes, and cached graphs will be made again."""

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
        return network.run(network.front_end.log_filterbank(samples, at=at))

    def network(self) -> Network:
        with _loading:
            return _load(self)


def open_encoder(location: str) -> Encoder:
    """The encoder at a settled location, downloaded if need be, and known to work."""
    if missing := [name for name in EXTRA_MODULES if not find_spec(name)]:
        raise ModelError(
            f"the neural classifier needs {', '.join(missing)}; in speakerid's source folder,"
            ' run pip install ".[neural]"'
        )
    encoder = Encoder(location, locate(location)[1])
    encoder.network()
    return encoder


@lru_cache(maxsize=2)
def _load(encoder: Encoder) -> Network:
    """Streamlining takes a second, so its outcome is kept on disk: an empty file if the graph stays as it is."""
    path, digest = locate(encoder.location)
    if digest != encoder.digest:
        raise ModelError(f"{encoder.location}: is not the model that this run began with; run it again")
    if gpus := gpu_providers():
        from speakerid.embedding.streamline import read_graph

        with suppress(ModelError):  # A build for GPUs may find no card or no driver.
            if (network := Network(read_graph(path, encoder.location)[0], encoder.location, gpus=gpus)).on_gpu:
                return network
    kept = cache_path(f"{digest}-{STREAMLINED_VERSION}.onnx")
    with suppress(OSError, ModelError):
        return Network(kept if kept.stat().st_size else path, encoder.location)
    from speakerid.embedding.streamline import streamline

    network, graph = streamline(path, encoder.location)
    keep(graph, kept)
    return network
