"""Defaults and limits, each written once. Standard library only, so that `--help` stays quick."""

SAMPLE_RATE = 16_000
FRAME_SAMPLES = 512
HOP_SAMPLES = 320
FRAME_SECONDS = HOP_SAMPLES / SAMPLE_RATE

DEFAULT_STORE = "speakers.db"
DEFAULT_CLASSIFIER = "gmm-ubm"
DEFAULT_TOP = 3
DEFAULT_THRESHOLD = 0.6
"""Calibration is fitted so that about one stranger in twenty-five reaches this probability."""
DEFAULT_STRANGER_PRIOR = 0.5
BUNDLED = "bundled"
"""Stands for the background model that comes with the package, where a file could be named."""
UNKNOWN = "unknown"
"""What output calls a voice that has no name, so no speaker may be called that."""

MIN_SPEECH_SECONDS = 0.1
"""Less speech than this is not judged."""
ENOUGH_SPEECH_SECONDS = 15.0
"""Enrollments shorter than this work, with more errors."""
MODELLED_SPEECH_SECONDS = 600.0
"""A speaker's model is built from at most this much of their speech, drawn evenly from all of it."""

MAX_FILE_HOURS = 24
MAX_ENROLLED_FILE_HOURS = 6
"""A recording is one SQLite value, which holds a gigabyte: over eight hours of even incompressible audio."""
MAX_CHANNELS = 64
MAX_SAMPLE_RATE = 768_000
MIN_SAMPLE_RATE = 4_000
MAX_NAME_CHARACTERS = 200

MIN_BACKGROUND_SPEAKERS = 20
STEPS_A_SPEAKER = 16
"""Training steps of a background model's network, for each speaker that it learns from."""
