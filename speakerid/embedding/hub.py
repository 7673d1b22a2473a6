"""Where an encoder's file is: on this machine, or on the Hugging Face Hub, from which it is fetched once."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

from speakerid.embedding.cache import cache_path, keep
from speakerid.errors import ModelError

DEFAULT_ENCODER = "csukuangfj/speaker-embedding-models:3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced.onnx"
"""sherpa-onnx's export of 3D-Speaker's CAM++."""
DEFAULT_REVISION = "0743f301363dec56491a490f6d6cbc9d67f9a3bf"
DEFAULT_SHA256 = "aa3cfc16963a10586a9393f5035d6d6b57e98d358b347f80c2a30bf4f00ceba2"
LARGEST_BYTES = 1 << 30

_ON_THE_HUB = re.compile(r"(\w[\w.-]*/\w[\w.-]*(?<!\.onnx)(?<!\.ort))(?::(.+))?", re.ASCII | re.IGNORECASE)
_FORMS = "give an ONNX file, or OWNER/REPO[:FILE] for one on the Hugging Face Hub"
_BY_HAND = "fetch it elsewhere and give --encoder FILE"


def settle(location: str) -> str:
    """The same location, such that it means the same from any working folder."""
    if not location or "://" in location:
        raise ModelError(f"the encoder is {location!r}; {_FORMS}")
    if _ON_THE_HUB.fullmatch(location) and not os.path.lexists(location):
        return location
    return os.path.abspath(os.path.expanduser(location))  # noqa: PTH100, PTH111


def locate(location: str) -> tuple[Path, str]:
    """The file at a settled location, and its SHA-256. Only what has not been downloaded needs the network."""
    try:
        if named := _ON_THE_HUB.fullmatch(location):
            path = _from_hub(named[1], named[2] or _only_model(named[1]))
        elif not (path := Path(location)).is_file():
            cause = "is not a file" if path.exists() else "there is no such encoder"
            raise ModelError(f"{location}: {cause}; with --encoder, {_FORMS}")
        return path, _digest(path)
    except OSError as error:
        raise ModelError(f"{location}: cannot be read ({error.strerror}); check its path and permissions") from error


def _from_hub(repository: str, file: str) -> Path:
    location = f"{repository}:{file}"
    revision, checksum = (DEFAULT_REVISION, DEFAULT_SHA256) if location == DEFAULT_ENCODER else (None, None)
    path = _snapshot(repository, revision) / file
    if path.is_file() and checksum in (None, _digest(path)):
        return path
    import logging

    from huggingface_hub import hf_hub_download

    logging.getLogger(__name__).info("downloading %s at revision %s", location, revision or "main")
    with _explained(location):
        if checksum:  # The client would hand a wrong copy back, from its link or from the blob behind it.
            path.unlink(missing_ok=True)
        path = Path(hf_hub_download(repository, file, revision=revision, force_download=bool(checksum)))
    if checksum not in (None, _digest(path)):
        raise ModelError(f"{location}: what was downloaded has the wrong checksum; try again, or {_BY_HAND}")
    return path


def _snapshot(repository: str, revision: str | None = None) -> Path:
    """A revision's folder in the Hub's documented cache. Asking its client would add 0.1 s to every start."""
    from huggingface_hub.constants import HF_HUB_CACHE

    folder = Path(HF_HUB_CACHE, f"models--{repository.replace('/', '--')}")
    with suppress(OSError, ValueError):
        revision = revision or (folder / "refs/main").read_text()
    return folder / "snapshots" / (revision or "main")


def _only_model(repository: str) -> str:
    """What is downloaded does not show what else a repository holds, so the Hub is asked once."""
    answer = cache_path(f"{repository}.only-model")
    with suppress(OSError, ValueError):
        return answer.read_text("utf-8")
    from huggingface_hub import HfApi

    try:
        with _explained(repository):
            files = HfApi().list_repo_files(repository)
    except ModelError:
        snapshot = _snapshot(repository)
        if files := [path.relative_to(snapshot).as_posix() for path in snapshot.rglob("*.onnx")]:
            return _sole(repository, files)
        raise
    keep((model := _sole(repository, files)).encode(), answer)
    return model


def _sole(repository: str, files: Iterable[str]) -> str:
    models = sorted(file for file in files if file.lower().endswith(".onnx"))
    if not models:
        raise ModelError(f"{repository}: holds no .onnx file; name a repository that has an ONNX export")
    if len(models) > 1:
        raise ModelError(f"{repository}: holds several models ({', '.join(models)}); name one as {repository}:FILE")
    return models[0]


@contextmanager
def _explained(location: str) -> Iterator[None]:
    from huggingface_hub import errors

    try:
        yield
    except Exception as error:  # The hub's client lets its HTTP library's errors through, and has changed library.
        advice = f"could not be downloaded from the Hugging Face Hub; check the connection, or {_BY_HAND}"
        if isinstance(error, OSError) and error.strerror and not isinstance(error, ConnectionError):
            advice = f"cannot be saved ({error.strerror}); set HF_HOME to a folder of yours with free space"
        elif location != DEFAULT_ENCODER and not isinstance(error, errors.LocalEntryNotFoundError):
            if isinstance(error, errors.GatedRepoError):
                advice = "is gated; accept its terms on the Hub, then run `hf auth login`"
            elif isinstance(error, errors.RepositoryNotFoundError | errors.HFValidationError):
                advice = "is neither a file nor a repository on the Hugging Face Hub; check the spelling"
            elif isinstance(error, errors.EntryNotFoundError):
                advice = "the repository has no such file; check the spelling"
        raise ModelError(f"{location}: {advice}") from error


def _digest(path: Path) -> str:
    status = path.stat()
    if status.st_size > LARGEST_BYTES:
        raise ModelError(f"{path}: is over {LARGEST_BYTES >> 30} GiB; give a speaker encoder in ONNX")
    return _hash(path, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


@lru_cache(maxsize=16)
def _hash(path: Path, version: tuple[int, ...]) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
