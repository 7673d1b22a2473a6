"""Where an encoder's file is: on this machine, or on the Hugging Face Hub, from which it is fetched once."""

import os
import re
from pathlib import Path

from speakerid.errors import ModelError

_ON_THE_HUB = re.compile(r"(?P<repository>\w[\w.-]*/\w[\w.-]*(?<!\.onnx))(:(?P<file>.+))?", re.ASCII | re.IGNORECASE)
_FORMS = "give an ONNX file, or OWNER/REPO[:FILE] for one on the Hugging Face Hub"
LISTED_FILES = 8


def settle(location: str) -> str:
    """The same location, such that it means the same from any working folder."""
    if not location or "://" in location:
        raise ModelError(f"the encoder is {location!r}; {_FORMS}")
    if _ON_THE_HUB.fullmatch(location) and not os.path.lexists(location):
        return location
    return os.path.abspath(os.path.expanduser(location))  # noqa: PTH100, PTH111


def locate(location: str) -> Path:
    """The file at a settled location. The network is used only if the file has never been downloaded."""
    if named := _ON_THE_HUB.fullmatch(location):
        return _from_hub(location, named["repository"], named["file"])
    if not (path := Path(location)).is_file():
        cause = "is not a file" if path.exists() else "there is no such encoder"
        raise ModelError(f"{location}: {cause}; with --encoder, {_FORMS}")
    return path


def _from_hub(location: str, repository: str, file: str | None) -> Path:
    from huggingface_hub import errors, hf_hub_download, list_repo_files, try_to_load_from_cache

    try:
        file = file or _only_model(repository, _downloaded(repository) or list_repo_files(repository))
        cached = try_to_load_from_cache(repository, file)
        return Path(cached if isinstance(cached, str) else hf_hub_download(repository, file))
    except ModelError:
        raise
    except errors.GatedRepoError as error:
        raise ModelError(f"{location}: is gated; accept its terms on the Hub, then run `hf auth login`") from error
    except Exception as error:  # The hub's client lets its HTTP library's errors through, and has changed library.
        if isinstance(error, errors.RepositoryNotFoundError | errors.HFValidationError):
            advice = "is neither a file nor a repository on the Hugging Face Hub; check the spelling"
        elif isinstance(error, errors.EntryNotFoundError) and not isinstance(error, errors.LocalEntryNotFoundError):
            advice = "the repository has no such file; check the spelling"
        elif isinstance(error, OSError) and error.strerror and not isinstance(error, ConnectionError):
            advice = f"cannot be saved ({error.strerror}); set HF_HOME to a folder of yours with free space"
        else:
            advice = (
                "could not be downloaded from the Hugging Face Hub; check the name and the connection,"
                " or fetch it elsewhere and give --encoder FILE"
            )
        raise ModelError(f"{location}: {advice}") from error


def _downloaded(repository: str) -> list[str]:
    from huggingface_hub.constants import HF_HUB_CACHE

    snapshots = Path(HF_HUB_CACHE, f"models--{repository.replace('/', '--')}", "snapshots").glob("*")
    return [path.relative_to(snapshot).as_posix() for snapshot in snapshots for path in snapshot.rglob("*.onnx")]


def _only_model(repository: str, files: list[str]) -> str:
    models = sorted({file for file in files if file.endswith(".onnx")})
    if not models:
        raise ModelError(f"{repository}: holds no .onnx file; name a repository that has an ONNX export")
    if len(models) > 1:
        listed = ", ".join(models[:LISTED_FILES]) + (", ..." if len(models) > LISTED_FILES else "")
        raise ModelError(f"{repository}: holds several models ({listed}); name one as {repository}:FILE")
    return models[0]
