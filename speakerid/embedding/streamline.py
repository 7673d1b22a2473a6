"""An encoder's first use: prove that it works, and keep each rewrite of its graph that leaves its output alone."""

import logging
from pathlib import Path

import numpy as np
import onnx
from google.protobuf.message import DecodeError  # type: ignore[import-untyped]

from speakerid._support.arrays import Floats
from speakerid.embedding.network import Network
from speakerid.embedding.rewrites import drop_last_rectifier, quantise_pointwise, respell_pooling, share_gates
from speakerid.errors import ModelError
from speakerid.settings import SAMPLE_RATE

REWRITES = {share_gates: 1e-6, quantise_pointwise: 0.1}
"""Each with the mean squared error that it may cause, as a share of the variance between the trial voices.

A bare cosine would pass anything from an encoder whose vectors all point much the same way.
"""
TRIAL_VOICES = ((0.63, 230, 1.2), (1.51, 95, 0.85), (2.09, 170, 1.1), (4.33, 125, 1.0))
"""Seconds, pitch in Hz and scale of the formants. No length is a whole number of CAM++'s 2 s segments."""

_log = logging.getLogger(__name__)


def read_graph(path: Path, location: str) -> tuple[bytes, bool]:
    """A file's graph, made alike for every export and every onnxruntime, and whether that differs from the file."""
    try:
        model = onnx.load_model_from_string(path.read_bytes())
    except DecodeError:
        model = onnx.ModelProto()
    if not model.graph.node:
        raise ModelError(f"{location}: is not an ONNX model, or is cut short; give a complete .onnx file")
    if any(tensor.external_data for tensor in model.graph.initializer):  # The digest would not cover them.
        raise ModelError(f"{location}: keeps its weights in another file; export it as one file")
    changed = respell_pooling(model) | drop_last_rectifier(model)
    return model.SerializeToString(), changed


def streamline(path: Path, location: str) -> tuple[Network, bytes]:
    """The quickest network that embeds as the file does, and its graph if that is not the file's."""
    graph, changed = read_graph(path, location)
    network = Network(graph, location)
    trials = [network.front_end.log_filterbank(_synthetic_speech(*voice)) for voice in TRIAL_VOICES]
    expected = [network.run(trial) for trial in trials]
    if len(set(map(len, expected))) > 1 or len(expected[0]) < 2:
        raise ModelError(f"{location}: does not give embeddings of one size; use another encoder")
    variance = max(np.var(expected, axis=0).sum(), 1e-20)
    for rewrite, tolerance in REWRITES.items():
        try:
            if not (rewritten := rewrite(graph)):
                continue
            quicker = Network(rewritten, location)
            error = np.square(np.subtract([quicker.run(trial) for trial in trials], expected)).sum(axis=1).mean()
        except Exception as failure:  # A graph may resemble what a rewrite looks for, and differ in any way.
            _log.info("%s: %s dropped: %s", location, rewrite.__name__, failure)
            continue
        if kept := error <= tolerance * variance:
            network, graph, changed = quicker, rewritten, True
        _log.info("%s: %s %s: error %.2g", location, rewrite.__name__, "kept" if kept else "dropped", error / variance)
    return network, graph if changed else b""


def _synthetic_speech(seconds: float, pitch_hz: float, formant_scale: float) -> Floats:
    """[samples] of syllables: a gliding buzz through three moving formants, with a hiss between them."""
    random = np.random.default_rng(int(pitch_hz))
    time = np.arange(int(seconds * SAMPLE_RATE), dtype=np.float32) / SAMPLE_RATE
    pitch = pitch_hz * (1 + 0.15 * np.sin(5 * time))
    harmonics = np.arange(1, 4000 // pitch_hz, dtype=np.float32)[:, None]
    waves = np.sin(harmonics * np.cumsum(pitch) * (2 * np.pi / SAMPLE_RATE)) / harmonics
    syllables = np.arange(0, seconds + 0.25, 0.25)
    buzz = np.zeros_like(time)
    for low_hz, high_hz in (300, 800), (900, 2200), (2400, 3000):
        formant = np.interp(time, syllables, formant_scale * random.uniform(low_hz, high_hz, len(syllables)))
        buzz += (waves / (1 + np.square((harmonics * pitch - formant.astype(np.float32)) / 60))).sum(axis=0)
    voicing = np.sin(2 * np.pi * 4 * time) + 0.6
    hiss = random.standard_normal(len(time)) * (0.002 - 0.05 * voicing.clip(max=0))
    return (0.3 * (buzz * voicing.clip(0) + hiss)).astype(np.float32)
