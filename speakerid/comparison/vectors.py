"""A recording's voice as one vector, for other programs."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping

from speakerid._support.threads import Executor, Threads, single_threaded_blas
from speakerid.audio.decoding import Decoding
from speakerid.audio.files import AudioFiles
from speakerid.classifiers.base import Value
from speakerid.classifiers.embedding import EmbeddingClassifier
from speakerid.decision.configuration import configure
from speakerid.embedding.base import Embedder
from speakerid.enrollment.reservoir import Reservoir
from speakerid.errors import AudioError, SettingError
from speakerid.learning.tables import unit
from speakerid.results import Embedding
from speakerid.sources import Source, describe


def embed(
    source: Source,
    *,
    classifier: str | None = None,
    settings: Mapping[str, Value] | None = None,
    background: str | os.PathLike[str] | None = None,
    telephone: bool = False,
    sample_rate: int | None = None,
    channel: int | None = None,
    track: int | None = None,
) -> Embedding:
    """One vector of unit length for a recording. The product of two is their cosine, and is high for one voice.

    Parameters
    ----------
    source
        A path, a `Clip`, a binary file or an array, of one voice.
    classifier
        "gmm-ubm", the default, or "neural". The classic methods have no vector.
    telephone
        Use only 300 to 3400 Hz, which suits calls. Such vectors cannot be compared with the others.
    settings, background, sample_rate, channel, track
        As for `Recognizer`.

    Raises
    ------
    AudioError
        If the source cannot be read. Without speech, the result's `vector` is None.

    Examples
    --------
    >>> embed("monday.m4a").vector @ embed("friday.wav").vector
    """
    embedder = _embedder(classifier, settings, background, telephone)
    with single_threaded_blas():  # As in `embed_all`, whose vectors would otherwise differ in their last bits.
        return _embed(embedder, Decoding(sample_rate, channel, track), source)


def embed_all(
    sources: Source | Iterable[Source],
    *,
    classifier: str | None = None,
    settings: Mapping[str, Value] | None = None,
    background: str | os.PathLike[str] | None = None,
    telephone: bool = False,
    sample_rate: int | None = None,
    channel: int | None = None,
    track: int | None = None,
    executor: Executor | None = None,
) -> Iterator[Embedding]:
    """`embed` each source, or each file in a folder, in order and on all cores. A bad file has the status "error"."""
    shared = _embedder(classifier, settings, background, telephone), Decoding(sample_rate, channel, track)
    return (executor or Threads()).map(_embedding_or_error, shared, AudioFiles(sources))


def _embedder(
    name: str | None, settings: Mapping[str, Value] | None, background: str | os.PathLike[str] | None, telephone: bool
) -> Embedder:
    configuration = configure({}, name, settings, background)
    if not isinstance(classifier := configuration.band(telephone), EmbeddingClassifier):
        raise SettingError(f"the classifier {configuration.name!r} has no vector; use gmm-ubm or neural")
    return classifier.embedder


def _embed(embedder: Embedder, decoding: Decoding, source: Source) -> Embedding:
    speech = Reservoir(decoding.blocks(source))
    if not (windows := speech.windows()):
        return Embedding(describe(source), "no_speech")
    vector = unit(embedder.compensate(embedder.embed_speaker(windows))).astype("float32")
    return Embedding(describe(source), "ok", vector, round(speech.speech_seconds, 2))


def _embedding_or_error(shared: tuple[Embedder, Decoding], source: Source) -> Embedding:
    try:
        return _embed(*shared, source)
    except AudioError as error:
        return Embedding(describe(source), "error", error=str(error))
