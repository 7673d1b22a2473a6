"""Defaults and limits, each written once. Standard library only, so that `--help` stays quick."""

SAMPLE_RATE = 16_000

DEFAULT_STORE = "speakers.db"
DEFAULT_CLASSIFIER = "gmm-ubm"
DEFAULT_TOP = 3

MAX_FILE_HOURS = 24
MAX_CHANNELS = 64
MAX_SAMPLE_RATE = 768_000
MIN_SAMPLE_RATE = 4_000
MAX_NAME_CHARACTERS = 200
