"""Every error this package raises on purpose. Each message is one line: the thing, the cause, the remedy."""


class SpeakerIdError(Exception):
    """The root of this package's errors."""


class AudioError(SpeakerIdError):
    """A recording is missing, unreadable or past a limit."""


class NotAudioError(AudioError):
    """A file holds something other than audio."""


class EnrollmentError(SpeakerIdError):
    """An enrollment was refused, and nothing was changed."""


class SpeakerError(SpeakerIdError):
    """A speaker's name is invalid, taken or not enrolled."""


class StoreError(SpeakerIdError):
    """The store is missing, foreign, damaged, too new or cannot be written."""


class ModelError(SpeakerIdError):
    """A background model or an encoder cannot be used."""


class CorpusError(SpeakerIdError):
    """A corpus, list or label file cannot be used as given."""


class ClusterError(SpeakerIdError):
    """The cluster cannot be reached, or cannot do the work."""


class SettingError(SpeakerIdError, ValueError):
    """An option or argument has a value that makes no sense."""
