"""Cutting a stream into the pieces that are analysed one at a time, so that memory stays bounded."""

from collections.abc import Iterable, Iterator

import numpy as np

from speakerid._support.arrays import Floats
from speakerid.settings import SAMPLE_RATE

PIECE_SAMPLES = 30 * SAMPLE_RATE
SHORTEST_TAIL_SAMPLES = 5 * SAMPLE_RATE
"""Less than this says too little about its own noise floor, so it stays with the piece before."""


def pieces(blocks: Iterable[Floats]) -> Iterator[Floats]:
    """30 s pieces and a last one of up to 35 s. The sizes of `blocks` do not change them."""
    held: list[Floats] = []
    count = 0
    for block in blocks:
        held.append(block)
        count += len(block)
        while count >= PIECE_SAMPLES + SHORTEST_TAIL_SAMPLES:
            samples = _joined(held)
            yield samples[:PIECE_SAMPLES].copy()
            held, count = [samples[PIECE_SAMPLES:]], count - PIECE_SAMPLES
    if count:
        yield _joined(held)


def _joined(blocks: list[Floats]) -> Floats:
    return blocks[0] if len(blocks) == 1 else np.concatenate(blocks)
