"""Training the voice network to tell the corpus's speakers apart, by backpropagation."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from speakerid._support.arrays import Floats, Ints
from speakerid._support.progress import Progress, tracked
from speakerid.background.tdnn import STRIDE, TDNN, Layer, convolve, mean_and_deviation, network_input
from speakerid.background.training.augment import Augmenter
from speakerid.background.training.material import Voice
from speakerid.features.mfcc import BANDS
from speakerid.learning.optimisers import Adam, Muon
from speakerid.learning.tables import log_softmax, unit

Shape = Sequence[tuple[int, int, int]]
SHAPE: Shape = ((3, 1, 160), (3, 2, 160), (1, 1, 384))
"""Taps, spacing and units of each layer."""
EMBEDDING = 128
BATCH, CROP_FRAMES = 128, 44
"""Many short crops teach more than a few long ones of the same cost."""
LEARNING_RATE = 1e-2
WEIGHT_DECAY = 0.1
MARGIN, SHARPNESS = 0.2, 24.0
"""Of the additive-margin softmax (Wang and others, 2018)."""
COLOUR_DB = 1.5
NARROWBAND_SHARE = 0.2
MASKED_BANDS = 6
NORMALISER_DECAY = 0.97


def train_network(voices: Sequence[Voice], augmenter: Augmenter, steps: int, progress: Progress | None) -> TDNN:
    student = Student(len(voices), augmenter.random)
    matrices = Muon(student.matrices, learning_rate=LEARNING_RATE, weight_decay=WEIGHT_DECAY)
    others = Adam(student.others, learning_rate=LEARNING_RATE, weight_decay=WEIGHT_DECAY, betas=(0.9, 0.99))
    shares = np.sqrt([voice.takes.shape[1] for voice in voices])
    for step in tracked(range(steps), progress, "Training the network", steps):
        labels = augmenter.random.choice(len(voices), BATCH, p=shares / shares.sum())
        batch = np.stack([_example(voices[label], augmenter) for label in labels], axis=1)
        _, of_matrices, of_others = student.gradients(batch, labels, margin=MARGIN * min(1, step / (0.3 * steps)))
        rate = LEARNING_RATE * min(1, (step + 1) / 30, (1 - step / steps) / 0.7 + 0.01)
        matrices.step(of_matrices, learning_rate=rate)
        others.step(of_others, learning_rate=rate)
    return student.network()


def _example(voice: Voice, augmenter: Augmenter) -> Floats:
    random = augmenter.random
    power = augmenter.draw(voice, CROP_FRAMES, colour_db=COLOUR_DB)
    rows = network_input(power, narrowband=random.random() < NARROWBAND_SHARE)
    if random.random() < 0.5:
        low = random.integers(BANDS - 4)
        hidden = rows[:, low : low + random.integers(1, MASKED_BANDS)]
        hidden[:] = hidden.mean()
    return rows


@dataclass
class _Normaliser:
    """Batch normalisation without parameters. Its running averages are folded into the finished network."""

    mean: Floats | float = 0.0
    scale: Floats | float = 1.0

    def forward(self, rows: Floats) -> Floats:
        mean = np.full(len(rows), 1 / len(rows), rows.dtype) @ rows
        rows -= mean
        self._scale = 1 / np.sqrt(np.einsum("rc,rc->c", rows, rows) / len(rows) + 1e-5)
        rows *= self._scale
        self.mean = mean + NORMALISER_DECAY * (self.mean - mean)
        self.scale = self._scale + NORMALISER_DECAY * (self.scale - self._scale)
        self._output = rows
        return rows

    def backward(self, gradient: Floats) -> Floats:
        """Overwrites both `gradient` and the output of `forward`."""
        along = self._output
        along *= np.einsum("rc,rc->c", gradient, along) / len(gradient)
        along += np.full(len(gradient), 1 / len(gradient), gradient.dtype) @ gradient
        gradient -= along
        gradient *= self._scale
        return gradient


class Student:
    """The network in training, with a unit vector for each class to pull its embeddings towards."""

    def __init__(
        self, classes: int, random: np.random.Generator, dtype: type = np.float32, shape: Shape = SHAPE
    ) -> None:
        def drawn(*shape: int) -> Floats:
            return (0.05 * random.standard_normal(shape)).astype(dtype)

        widths = [BANDS, *(units for _, _, units in shape)]
        first, *later = layers = tuple(
            Layer(drawn(taps, inputs, units), np.zeros(units, dtype), spacing)
            for (taps, spacing, units), inputs in zip(shape, widths, strict=False)
        )
        self._projection, self._centres = drawn(2 * widths[-1], EMBEDDING), drawn(classes, EMBEDDING)
        self._network = TDNN(layers, self._projection, np.zeros(EMBEDDING, dtype))
        # Views of the same weights, as they apply to the rows of `_spliced`.
        self._layers = [Layer(first.weights.reshape(1, -1, widths[1]), first.offsets, 1)]
        self._layers += [Layer(layer.weights, layer.offsets, layer.spacing // STRIDE) for layer in later]
        self._normalisers = [_Normaliser() for _ in shape]
        self._of_pooled, self._of_embedding = _Normaliser(), _Normaliser()
        self.matrices = [*(layer.weights for layer in self._layers), self._projection]
        self.others = [*(layer.offsets for layer in self._layers), self._centres]

    def gradients(self, batch: Floats, labels: Ints, *, margin: float) -> tuple[float, list[Floats], list[Floats]]:
        """The loss on [frames, examples, 64], and its gradients for `matrices` and for `others`."""
        size = len(labels)
        outputs = [self._spliced(batch)]
        for layer, normaliser in zip(self._layers, self._normalisers, strict=True):
            rows = normaliser.forward(convolve(outputs[-1], layer.weights, layer.spacing * size)) + layer.offsets
            outputs.append(np.maximum(rows, 0, out=rows))
        last = outputs[-1].reshape(-1, size * outputs[-1].shape[1])
        mean, deviation = mean_and_deviation(last)
        pooled = self._of_pooled.forward(np.hstack([mean.reshape(size, -1), deviation.reshape(size, -1)]))
        embeddings = self._of_embedding.forward(pooled @ self._projection)
        loss, gradient, of_centres = _margin_loss(embeddings, self._centres, labels, margin)

        gradient = self._of_embedding.backward(gradient)
        of_projection = pooled.T @ gradient
        of_mean, of_deviation = np.hsplit(self._of_pooled.backward(gradient @ self._projection.T) / len(last), 2)
        slope = of_deviation.ravel() / deviation
        gradient = last * slope
        gradient += of_mean.ravel() - slope * mean
        of_weights, of_offsets = self._backward(outputs, gradient.reshape(outputs[-1].shape), size)
        return loss, [*of_weights, of_projection], [*of_offsets, of_centres]

    def _spliced(self, batch: Floats) -> Floats:
        """The first layer's taps side by side, for every `STRIDE`th frame of each example."""
        first = self._network.layers[0]
        reach = np.arange(len(first.weights)) * first.spacing
        taps = [batch[start : len(batch) - reach[-1] + start : STRIDE] for start in reach]
        return np.concatenate(taps, axis=2).reshape(-1, len(taps) * BANDS)

    def _backward(self, outputs: list[Floats], gradient: Floats, size: int) -> tuple[list[Floats], list[Floats]]:
        of_weights: list[Floats] = []
        of_offsets: list[Floats] = []
        for index, layer in reversed(list(enumerate(self._layers))):
            gradient *= outputs[index + 1] > 0
            of_offsets.append(np.ones(len(gradient), gradient.dtype) @ gradient)
            gradient = self._normalisers[index].backward(gradient)
            starts = np.arange(len(layer.weights)) * layer.spacing * size
            taps = [slice(start, start + len(gradient)) for start in starts]
            of_weights.append(np.stack([outputs[index][tap].T @ gradient for tap in taps]))
            if index:
                below = np.zeros_like(outputs[index])
                for tap, weights in zip(taps, layer.weights, strict=True):
                    below[tap] += gradient @ weights.T
                gradient = below
        return of_weights[::-1], of_offsets[::-1]

    def network(self) -> TDNN:
        layers = tuple(
            Layer(layer.weights * norm.scale, layer.offsets - norm.mean * norm.scale, layer.spacing)
            for layer, norm in zip(self._network.layers, self._normalisers, strict=True)
        )
        before, after = self._of_pooled, self._of_embedding
        projection = (self._projection.T * before.scale).T * after.scale
        return TDNN(layers, projection, -np.dot(before.mean, projection) - after.mean * after.scale)


def _margin_loss(embeddings: Floats, centres: Floats, labels: Ints, margin: float) -> tuple[float, Floats, Floats]:
    """Cross-entropy over cosines, the right class's lowered by `margin`; and its gradients for both arguments."""
    right = np.arange(len(labels)), labels
    directions, targets = unit(embeddings), unit(centres)
    cosines = directions @ targets.T
    cosines[right] -= margin
    logs = log_softmax(SHARPNESS * cosines)
    errors = np.exp(logs.clip(-40))
    errors[right] -= 1
    errors *= SHARPNESS / len(labels)
    of_embeddings = _through_unit(errors @ targets, embeddings, directions)
    return -float(logs[right].mean()), of_embeddings, _through_unit(errors.T @ directions, centres, targets)


def _through_unit(gradient: Floats, vectors: Floats, units: Floats) -> Floats:
    return (gradient - units * np.vecdot(gradient, units)[:, None]) / np.vecdot(vectors, units)[:, None]
