"""What a file's signature and headers say about it. Standard library only."""

import re
import struct
from typing import BinaryIO

HEAD_BYTES = 512
ID3_HEADER_BYTES = 10
ID3V1_BYTES = 128
OGG_PAGE = struct.Struct("<4sBBqIIIB")
"""Signature, version, flags, granule position, serial number, page number, checksum, segments (RFC 3533)."""
OPUS_FRAME_SAMPLES = (480, 960, 1920, 2880) * 3 + (480, 960) * 2 + (120, 240, 480, 960) * 4
"""By a packet's configuration number (RFC 6716, section 3.1)."""

_MEDIA = rb"""
      (?:RIFF|RIFX|RF64|BW64)....(?:WAVE|AVI\x20|QLCM) | riff\x2e\x91 | FORM....(?:AIF[FC]|8SVX|16SV)
    | fLaC | OggS | ID3[\x02-\x04] | caff\x00 | \.snd\x00 | dns\. | NIST_1A | Creative\x20Voice | \#!AMR
    | ....ftyp(?!hei[cxms]|hev[cx]|m[is]f1|avi[fs]|crx\x20|jp2) | \x00...(?:moov|mdat|wide|free|styp)
    | \x1a\x45\xdf\xa3 | \x30\x26\xb2\x75 | FLV\x01 | \.RMF | \.ra\xfd | \x00\x00\x01\xba | \x06\x0e\x2b\x34
    | wvpk | MAC\x20[\x00-\xff][\x0f\x10] | TTA1 | MPCK | DSD\x20\x1c | FRM8 | ajkg | [\x02\x03]dss
    | ADIF | \x0b\x77 | \x7f\xfe\x80\x01
    | \xff[\xe2-\xe5\xf0-\xf5\xf8-\xfd]                   # MPEG layers II and III, and AAC
    | (?:....)?\x47[\x00\x40].{186}(?:....)?\x47          # MPEG transport stream
"""
# The Xing header follows the side information; flags 1 and 2 announce the counts of frames and bytes.
_XING = re.compile(rb"\xff.{12,37}?(?:Xing|Info)\0\0\0[\x03\x07\x0b\x0f]....(....)", re.DOTALL)


def looks_like_media(head: bytes) -> bool:
    """Whether a file's first HEAD_BYTES open a kind of file that holds sound."""
    return re.match(_MEDIA, head, re.DOTALL | re.VERBOSE) is not None


def regular_start(file: BinaryIO, size_bytes: int) -> int | None:
    """The byte at which libsndfile should start reading, or None if it would stop short of the file's end.

    It reads one stream of an Ogg file, closes its gaps, and guesses the length of MPEG audio that does not state it.
    It is started after an ID3 tag because its MPEG decoder complains on stderr about untidy tags.
    """
    file.seek(0)
    head, start = file.read(HEAD_BYTES), 0
    if head.startswith(b"OggS"):
        return 0 if _is_unbroken_ogg(file, size_bytes) else None
    if head.startswith(b"ID3"):
        start = file.seek(ID3_HEADER_BYTES + sum(byte << 7 * place for place, byte in enumerate(head[9:5:-1])))
        head = file.read(HEAD_BYTES)
    elif not head.startswith(b"\xff"):
        return 0
    xing = _XING.match(head)
    return start if xing and size_bytes - start - int.from_bytes(xing[1]) in (0, ID3V1_BYTES) else None


def _is_unbroken_ogg(file: BinaryIO, size_bytes: int) -> bool:
    """Whether it is one Vorbis or Opus stream, in which no page spans more time than its packets can hold."""
    position = last_granule = packet_samples = 0
    while position + OGG_PAGE.size <= size_bytes:
        file.seek(position)
        page = file.read(HEAD_BYTES).ljust(HEAD_BYTES, b"\0")
        signature, _, flags, granule, _, _, _, count = OGG_PAGE.unpack_from(page)
        segments, body = page[OGG_PAGE.size :][:count], page[OGG_PAGE.size + count :]
        opens_stream = bool(flags & 2)
        if signature != b"OggS" or opens_stream != (position == 0):
            return False
        if body.startswith(b"\x01vorbis") and opens_stream:
            packet_samples = 2 ** (body[28] >> 4) // 2
        elif opens_stream and not body.startswith(b"OpusHead"):
            return False
        if granule > 0:
            frames = (1, 2, 2, body[1] & 63)[body[0] & 3]
            packet_samples = packet_samples or frames * OPUS_FRAME_SAMPLES[body[0] >> 3]
            if not 0 <= granule - last_granule <= (count - segments.count(255)) * packet_samples:
                return False
            last_granule = granule
        position += OGG_PAGE.size + count + sum(segments)
    return True
