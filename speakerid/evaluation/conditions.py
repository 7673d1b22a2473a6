"""The states in which probes are scored: as they are, in noise, on the telephone."""

import os
import random
import zlib
from dataclasses import dataclass
from itertools import islice

import numpy as np

from speakerid._support.arrays import Floats
from speakerid.audio.decode import read_blocks
from speakerid.audio.degrade import add_noise, coloured_noise, telephone
from speakerid.audio.files import AudioFiles
from speakerid.audio.pieces import pieces
from speakerid.errors import AudioError
from speakerid.evaluation.plan import DEFAULT_SNRS_DB, Plan
from speakerid.settings import SAMPLE_RATE

MOST_NOISES = 40
NOISE_SECONDS = 20


@dataclass(frozen=True, eq=False)
class Condition:
    name: str
    snr_db: float | None = None
    noises: tuple[Floats, ...] = ()
    phone: bool = False
    seed: int = 0

    def apply(self, piece: Floats) -> Floats:
        """The same piece and seed get the same stretch of noise, at every ratio and on any worker."""
        if self.snr_db is None:
            return telephone(piece) if self.phone else piece
        draws = np.random.default_rng([self.seed, zlib.crc32(piece.tobytes())])
        return add_noise(piece, self.noises[draws.integers(len(self.noises))], draws, snr_db=self.snr_db)


CLEAN = Condition("clean")


def make_conditions(plan: Plan) -> tuple[Condition, ...]:
    """The clean one, then ever louder noise, then the telephone."""
    snrs_db = sorted(set(plan.noise_snrs_db or (() if plan.noise is None else DEFAULT_SNRS_DB)), reverse=True)
    noises = _noises(plan) if snrs_db else ()
    noisy = [Condition(f"noise {snr_db:g} dB", snr_db, noises, seed=plan.seed) for snr_db in snrs_db]
    return CLEAN, *noisy, *([Condition("phone", phone=True)] if plan.phone else [])


def _noises(plan: Plan) -> tuple[Floats, ...]:
    if plan.noise is None:
        return (coloured_noise(NOISE_SECONDS * SAMPLE_RATE, np.random.default_rng(plan.seed)),)
    files = list(AudioFiles(plan.noise))
    chosen = random.Random(plan.seed).sample(files, min(len(files), MOST_NOISES))
    noises = (piece[: NOISE_SECONDS * SAMPLE_RATE] for file in chosen for piece in islice(pieces(read_blocks(file)), 1))
    # A silent stretch, such as a clip's padding, cannot be brought to any ratio.
    if audible := tuple(sound for noise in noises if len(sound := noise[noise != 0])):
        return audible
    raise AudioError(f"{os.fspath(plan.noise)}: no sound in it; name a recording of noise, or a folder of them")
