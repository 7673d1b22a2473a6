"""A pretrained neural encoder."""

from collections.abc import Mapping
from functools import cached_property
from typing import ClassVar

from speakerid.background.model import Background
from speakerid.classifiers.base import Setting, Value
from speakerid.classifiers.embedding import EmbeddingClassifier
from speakerid.embedding.encoder import Encoder, open_encoder
from speakerid.embedding.hub import DEFAULT_ENCODER, settle
from speakerid.embedding.pretrained import Pretrained


class Neural(EmbeddingClassifier):
    description = (
        "A pretrained neural encoder, run by onnxruntime. The most accurate by far, above all in noise and in rooms; "
        "needs the extra 'neural' and a download of 28 MB."
    )
    options: ClassVar[Mapping[str, Setting]] = {
        "encoder": Setting(DEFAULT_ENCODER, "A WeSpeaker or 3D-Speaker model: an ONNX file, or OWNER/REPO[:FILE].")
    }
    calibration_terms: ClassVar[Mapping[str, float]] = {
        "slope": 16.0,
        "constant": 0.46,
        "brevity": -0.26,
        "rivals": 1.03,
        "both_narrowband": 0.17,
        "one_narrowband": 0.04,
    }
    """One rule for every encoder: a name takes a cosine distance of about 0.7 times that of the nearest rivals."""
    version = 2

    def __init__(self, settings: Mapping[str, Value], background: Background, *, narrowband: bool) -> None:
        super().__init__(settings, background, narrowband=narrowband)
        self.settings["encoder"] = settle(str(self.settings["encoder"]))

    @cached_property
    def encoder(self) -> Encoder:
        return open_encoder(str(self.settings["encoder"]))

    @cached_property
    def embedder(self) -> Pretrained:
        return Pretrained(self.encoder, narrowband=self.band.narrowband)

    def variant(self) -> str:
        return self.encoder.digest
