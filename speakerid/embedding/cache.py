"""What is slow to work out about an encoder, kept between runs. Without it, the next start is only slower."""

import os
from contextlib import suppress
from pathlib import Path


def cache_path(name: str) -> Path:
    """Where the entry of that name is kept, whether or not it exists."""
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "speakerid", name)  # noqa: PTH111


def keep(content: bytes, path: Path) -> None:
    """Write all of an entry or, if the disk refuses, none of it."""
    from speakerid._support.atomic import replacing

    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            file.write(content)
