"""Correcting the length in a WAV, AIFF, CAF or AU header, which a recorder that died has left out of date."""

import re
from typing import BinaryIO, Literal, NamedTuple

from speakerid.audio.signatures import ID3V1_BYTES
from speakerid.audio.view import View

MOST_CHUNKS = 1000
MOST_PADDING_BYTES = 256
MOST_TAG_BYTES = 2**22


class _Layout(NamedTuple):
    """A file of chunks: each a name of four letters, a size, and that many bytes."""

    first_chunk: int
    sound_name: bytes
    order: Literal["little", "big"]
    size_bytes: int = 4
    alignment: int = 2


_WAV = _Layout(12, b"data", "little")
_LAYOUTS = {
    b"RIFF": _WAV,
    b"RF64": _WAV,
    b"BW64": _WAV,
    b"RIFX": _Layout(12, b"data", "big"),
    b"FORM": _Layout(12, b"SSND", "big"),
    b"caff": _Layout(8, b"data", "big", size_bytes=8, alignment=1),
    b".snd": _Layout(0, b"", "big"),
}
_CHUNK_NAME = re.compile(rb"[\w(][\w ()-]{3}")
_BARE_TAG = re.compile(rb"ID3[\x02-\x04]\x00|APETAGEX")
_TAG = re.compile(
    rb"LIST|id3 |ID3 |cue |smpl|bext|iXML|_PMX|JUNK|NAME|AUTH|ANNO|COMT|MARK|APPL|info|" + _BARE_TAG.pattern
)


def with_true_length(file: BinaryIO, size_bytes: int) -> View:
    """A view in which the header states all the sound, and none of the tags after it. Most files need no patch."""
    whole = View(file, size_bytes)
    head = _read(file, 0, 16)
    layout = _LAYOUTS.get(head[:4])
    if layout is None:
        return whole
    if layout.sound_name:
        found = _sound_chunk(file, size_bytes, layout)
        if found is None:
            return whole
        start = found + 4 + layout.size_bytes
        field_at, width = (28, 8) if head[12:] == b"ds64" else (found + 4, layout.size_bytes)
    else:
        start, field_at, width = int.from_bytes(head[4:8]), 8, 4
    stated_end = start + int.from_bytes(_read(file, field_at, width), layout.order)
    if start >= size_bytes or (stated_end <= size_bytes and _is_end_of_sound(file, stated_end, size_bytes, layout)):
        return whole
    end = _start_of_tags(file, stated_end if stated_end < size_bytes else start, size_bytes, layout)
    # The largest size stands for "up to the end of the file".
    return View(file, end, field_at, min(end - start, 256**width - 1).to_bytes(width, layout.order))


def _read(file: BinaryIO, position: int, count: int) -> bytes:
    file.seek(position)
    return file.read(count)


def _chunk_end(file: BinaryIO, position: int, layout: _Layout) -> int | None:
    """Where the chunk that starts here ends, its padding included. None if no chunk starts here."""
    header = _read(file, position, 4 + layout.size_bytes)
    size = int.from_bytes(header[4:], layout.order)
    return position + len(header) + size + size % layout.alignment if _CHUNK_NAME.match(header) else None


def _sound_chunk(file: BinaryIO, size_bytes: int, layout: _Layout) -> int | None:
    position: int | None = layout.first_chunk
    for _ in range(MOST_CHUNKS):
        if position is None or position >= size_bytes:
            break
        if _read(file, position, 4) == layout.sound_name:
            return position
        position = _chunk_end(file, position, layout)
    return None


def _is_end_of_sound(file: BinaryIO, position: int, size_bytes: int, layout: _Layout) -> bool:
    """Whether a tag follows, even one cut short, or a chunk of any name that fits, or next to nothing."""
    return size_bytes - position <= MOST_PADDING_BYTES or any(
        _TAG.match(_read(file, start, 8)) or 0 < (_chunk_end(file, start, layout) or 0) <= size_bytes + 1
        for start in (position, position + 1)
    )


def _start_of_tags(file: BinaryIO, earliest: int, size_bytes: int, layout: _Layout) -> int:
    """The first tag from which chunks lead exactly to the end of the file, or else that end."""
    if size_bytes - ID3V1_BYTES >= earliest and _read(file, size_bytes - ID3V1_BYTES, 3) == b"TAG":
        size_bytes -= ID3V1_BYTES
    first = max(earliest, size_bytes - MOST_TAG_BYTES)
    for tag in _TAG.finditer(_read(file, first, size_bytes - first)):
        position: int | None = first + tag.start()
        while position is not None and position < size_bytes and not _BARE_TAG.match(tag[0]):
            position = _chunk_end(file, position, layout)
        if position is not None and position <= size_bytes + 1:
            return first + tag.start()
    return size_bytes
