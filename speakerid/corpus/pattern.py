"""Speakers named in file names, such as 7_jackson_32.wav."""

import re

from speakerid._support.names import label
from speakerid.audio.files import has_audio_extension
from speakerid.corpus.folders import list_audio
from speakerid.corpus.model import Corpus, Recording, collect, split_named
from speakerid.errors import CorpusError, SettingError

KEPT_FIELDS = ("speaker", "group", "split")
_PLACEHOLDER = re.compile(r"(\{\w*\*?\}|\*)")


def read_by_pattern(folder: str, pattern: str) -> Corpus:
    expression, depth = _compile(pattern), pattern.count("/") + 1
    found, skipped = list_audio(folder)
    recordings = []
    for path, parts in found:
        name = label("/".join(parts[-depth:]))
        if not has_audio_extension(pattern):
            name = re.sub(r"\.\w*$", "", name) if has_audio_extension(name) else name
        if not (match := expression.fullmatch(name)):
            raise CorpusError(
                f"{path}: its name does not fit the pattern {pattern!r}; move it away, or change the pattern "
                "(* matches anything, and {speaker*} a name with separators in it)"
            )
        fields = match.groupdict()
        split = split_named(fields.get("split", ""), path)
        recordings.append(Recording(path, label(fields["speaker"]), fields.get("group"), split))
    return collect(folder, recordings, "pattern", skipped)


def _compile(pattern: str) -> re.Pattern[str]:
    pieces = _PLACEHOLDER.split(label(pattern))
    names = [piece.strip("{*}") for piece in pieces[1::2]]
    if "speaker" not in names or any(names.count(name) > 1 for name in KEPT_FIELDS):
        raise SettingError(f"pattern {pattern!r}: it needs {{speaker}}, once, as in '{{digit}}_{{speaker}}_{{take}}'")
    if not all(pieces[2:-1:2]) or any(brace in text for text in pieces[::2] for brace in "{}"):
        raise SettingError(f"pattern {pattern!r}: write each field as {{name}}, with a separator between fields")
    expression = re.escape(pieces[0])
    for before, field, after in zip(pieces[::2], pieces[1::2], pieces[2::2], strict=False):
        # A field stops at the separators beside it, so that a name can be divided in only one way.
        separators = [] if "*" in field else [text for text in (before, after) if text and not text.isalnum()]
        stops = "".join(f"(?!{re.escape(text)})" for text in separators)
        body = f"(?:{stops}[^/])" + ("*" if field == "*" else "+")
        name = field.strip("{*}")
        expression += (f"(?P<{name}>{body})" if name in KEPT_FIELDS else body) + re.escape(after)
    return re.compile(expression, re.IGNORECASE)
