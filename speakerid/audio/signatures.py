"""What a file's signature and headers say about it. Standard library only."""

import re
from typing import BinaryIO

HEAD_BYTES = 512
ID3_HEADER_BYTES = 10
ID3V1_BYTES = 128
LARGEST_OGG_PAGE_BYTES = 65_307

_MEDIA = re.compile(
    rb"""
      (?:RIFF|RIFX|RF64|BW64)....(?:WAVE|AVI\x20|QLCM) | riff\x2e\x91 | FORM....(?:AIF[FC]|8SVX|16SV)
    | fLaC | OggS | ID3[\x02-\x04] | caff\x00 | \.snd\x00 | dns\. | NIST_1A | Creative\x20Voice | \#!AMR
    | ....ftyp(?!hei[cxms]|hev[cx]|m[is]f1|avi[fs]|crx\x20|jp2) | \x00...(?:moov|mdat|wide|free|styp)
    | \x1a\x45\xdf\xa3 | \x30\x26\xb2\x75 | FLV\x01 | \.RMF | \.ra\xfd | \x00\x00\x01\xba | \x06\x0e\x2b\x34
    | wvpk | MAC\x20[\x00-\xff][\x0f\x10] | TTA1 | MPCK | DSD\x20\x1c | FRM8 | ajkg | [\x02\x03]dss
    | ADIF | \x0b\x77 | \x7f\xfe\x80\x01
    | \xff[\xe2-\xe5\xf0-\xf5\xf8-\xfd]                   # MPEG layers II and III, and AAC
    | (?:....)?\x47[\x00\x40].{186}(?:....)?\x47          # MPEG transport stream
    """,
    re.DOTALL | re.VERBOSE,
)
# The Xing header follows the side information; flags 1 and 2 announce the counts of frames and bytes.
_XING = re.compile(rb"\xff.{12,37}?(?:Xing|Info)\0\0\0[\x03\x07\x0b\x0f]....(....)", re.DOTALL)


def looks_like_media(head: bytes) -> bool:
    """Whether a file's first HEAD_BYTES open a kind of file that holds sound."""
    return _MEDIA.match(head) is not None


def regular_start(file: BinaryIO, size_bytes: int) -> int | None:
    """The byte at which libsndfile should start reading, or None if it would stop short of the file's end.

    It reads one stream of a chained Ogg file, and guesses the length of MPEG audio that does not state it.
    It is started after an ID3 tag because its MPEG decoder complains on stderr about untidy tags.
    """
    file.seek(0)
    head, start = file.read(HEAD_BYTES), 0
    if head.startswith(b"OggS"):
        return None if _is_chained_ogg(file, head, size_bytes) else 0
    if head.startswith(b"ID3"):
        start = file.seek(ID3_HEADER_BYTES + sum(byte << 7 * place for place, byte in enumerate(head[9:5:-1])))
        head = file.read(HEAD_BYTES)
    elif not head.startswith(b"\xff"):
        return 0
    xing = _XING.match(head)
    return start if xing and size_bytes - start - int.from_bytes(xing[1]) in (0, ID3V1_BYTES) else None


def _is_chained_ogg(file: BinaryIO, head: bytes, size_bytes: int) -> bool:
    """Whether the last page has another serial number than the first (RFC 3533, section 6)."""
    file.seek(max(0, size_bytes - LARGEST_OGG_PAGE_BYTES))
    tail = file.read(LARGEST_OGG_PAGE_BYTES)
    last_page = tail[tail.rfind(b"OggS\0") :]
    return last_page[14:18] != head[14:18]
