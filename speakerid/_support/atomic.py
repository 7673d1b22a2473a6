"""Writing a file whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from speakerid._support.interrupts import tidy_termination


@contextmanager
def replacing(path: str | os.PathLike[str], *, private: bool = False) -> Iterator[BinaryIO]:
    """The file appears when the block ends without an error. It follows a link, and keeps a file's permissions.

    A new file that is `private` is readable by its owner alone.
    """
    target = Path(os.path.realpath(path))
    draft = target.with_name(f"speakerid-{os.urandom(4).hex()}.partial")
    with tidy_termination():
        try:
            with open(draft, "xb", opener=partial(os.open, mode=0o600 if private else 0o666)) as file:
                with suppress(OSError):  # The file may be new, and a memory card has no permissions.
                    shutil.copymode(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
