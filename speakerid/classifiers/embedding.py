"""The classifier that serves every `Embedder`: a speaker is a mean vector, and a score is a normalised cosine."""

from abc import abstractmethod
from collections.abc import Callable, Sequence

import numpy as np

from speakerid._support.arrays import Arrays, Floats
from speakerid.background.quantised import dequantise, quantise
from speakerid.classifiers.base import Classifier, Scorer
from speakerid.classifiers.normalisation import impostor_statistics
from speakerid.embedding.base import Embedder
from speakerid.features.speech import Speech
from speakerid.learning.tables import unit

REFERENCE_SPEAKERS = 48
"""This many of a store's speakers stand for all, in its whitening and in how alike they are."""
HALF_TRUSTED_RIVALS = 3
"""With this many speakers besides one, their whitening has half of its strength."""
BLOCK_SPEAKERS = 64
UNPACKED_BLOCKS = 16
"""These blocks of weights are kept as floats between probes; the rest stay at a quarter of the memory."""


class EmbeddingClassifier(Classifier):
    """Subclasses give the `embedder`.

    Scores are normalised on the speaker's side and on the probe's (AS-norm; Matějka and others, 2017) against the
    embedder's cohort. Where it has none, the enrolled speakers' decoys set the zero.
    """

    @property
    @abstractmethod
    def embedder(self) -> Embedder:
        """That of this band."""

    def summarize(self, speech: Sequence[Speech]) -> Arrays:
        embedder = self.embedder
        voice = embedder.embed_speaker(speech)
        if (cohort := embedder.cohort_of_probes) is not None:
            impostors = impostor_statistics(closeness(cohort @ voice))
        else:
            decoys = [float(closeness(decoy @ voice)) for decoy in embedder.decoys(speech)]
            zero = sum(decoys) / max(len(decoys), 1)
            impostors = zero, max(zero, 1.0)  # Where even a decoy is that close, being closer still proves less.
        return quantise(embedder.scoring_weights(voice), "weights") | {"impostors": np.array(impostors, np.float32)}

    def combine(self, summaries: Sequence[Arrays]) -> Arrays:
        model = {name: np.array([summary[name] for summary in summaries]) for name in summaries[0]}
        if self.embedder.cohort_of_speakers is None:
            # A few decoys say more of the embedder than of their speaker, and one zero each would spoil the ranking.
            model["impostors"][:] = model["impostors"].mean(axis=0)
        if self.embedder.whitening:
            voices = dequantise(model, "weights")
            model["whitening"] = _whitening(voices[:REFERENCE_SPEAKERS], self.embedder.whitening)
            model |= quantise(_whitened(voices, model["whitening"]), "weights")
        reference = unit(model["weights"][:REFERENCE_SPEAKERS].astype(np.float32))
        means, spreads = model["impostors"][:REFERENCE_SPEAKERS].T
        similarities = (closeness(reference @ reference.T) - means) / spreads
        return model | {"similarities": (similarities + similarities.T) / 2}

    def scorer(self, model: Arrays) -> Scorer:
        embed, compare = self.embedder.embed, self.comparer(model)
        return lambda speech: compare(embed(speech))

    def comparer(self, model: Arrays) -> Callable[[Floats], Floats]:
        """A function from an embedding to [speakers] of scores."""
        cohort, (means, spreads) = self.embedder.cohort_of_speakers, model["impostors"].T
        weights, steps = model["weights"], model["weights_step"][:, 0]
        blocks = [weights[start : start + BLOCK_SPEAKERS] for start in range(0, len(weights), BLOCK_SPEAKERS)]
        blocks[:UNPACKED_BLOCKS] = [block.astype(np.float32) for block in blocks[:UNPACKED_BLOCKS]]
        if cohort is not None:  # Its scores come after the speakers'.
            blocks, steps = [*blocks, cohort], np.concatenate([steps, np.ones(len(cohort), np.float32)])

        def compare(probe: Floats) -> Floats:
            if "whitening" in model:
                probe = _whitened(probe, model["whitening"])
            both = closeness(np.concatenate([block.astype(np.float32, copy=False) @ probe for block in blocks]) * steps)
            raw = both[: len(weights)]
            scores = (raw - means) / spreads
            if cohort is None:
                return scores
            mean, spread = impostor_statistics(both[len(weights) :])
            return (scores + (raw - mean) / spread) / 2

        return compare


def closeness(cosines: Floats) -> Floats:
    """Minus the logarithm of the cosine distance, which for a small cosine is about the cosine itself.

    An encoder whose cosines all lie near 1 only shifts it, so differences mean the same for any encoder.
    """
    return -np.log(np.maximum(1 - cosines, 1e-3))


def _whitening(voices: Floats, strength: float) -> Floats:
    """[directions, size]: those that [speakers, size] span, whose squared lengths are the shares to remove."""
    rivals = len(voices) - 1
    _, lengths, directions = np.linalg.svd(voices, full_matrices=False)
    kept = (1 + strength * rivals / (rivals + HALF_TRUSTED_RIVALS) * lengths**2) ** -0.5
    return directions * np.sqrt(1 - kept)[:, None]


def _whitened(vectors: Floats, whitening: Floats) -> Floats:
    return unit(vectors - vectors @ whitening.T @ whitening)
