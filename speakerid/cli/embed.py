from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, BinaryIO

import click

from speakerid.cli.batch import Batch
from speakerid.cli.options import Method, Part, db_option, force_option, method_options, part_options
from speakerid.cli.output import complain, counted, note, say
from speakerid.errors import AudioError, SettingError

if TYPE_CHECKING:
    from speakerid.results import Embedding

NPZ_SIGNATURE = rb"\APK\x03\x04.{26}speech_seconds\.npy"
JSON_SIGNATURE = rb'\A\{"file": "[^\n]*?", "status": "\w+", "vector": '


@click.command("embed")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option("--output", metavar="FILE", help="Write to a file: NumPy's .npz, or JSON lines as .jsonl or .json.")
@force_option
@click.option("--telephone", is_flag=True, help="Use only 300 to 3400 Hz, which suits calls.")
@click.option("--json", is_flag=True, expose_value=False, help="Print one JSON object a line, as it does anyway.")
@part_options
@db_option
@method_options
def command(
    paths: tuple[str, ...], output: str | None, force: bool, telephone: bool, part: Part, db: str, method: Method
) -> None:
    """Give each recording's voice as a vector.

    Vectors have unit length, and the product of two is high for one voice. No store is needed; if there is one, its
    classifier is used. Exits with 1 if a file could not be read.

    \b
    Examples:
      speakerid embed memos/ --output voices.npz
      speakerid embed call.wav --classifier neural
    """
    from speakerid.comparison import embed_all
    from speakerid.output.files import OutputFile

    output = None if output == "-" else output
    if output is not None and not output.lower().endswith((".npz", ".jsonl", ".ndjson", ".json")):
        raise SettingError(f"{output}: is neither .npz nor JSON lines; end the name in .npz or .jsonl")
    as_npz = output is not None and output.lower().endswith(".npz")
    signature = NPZ_SIGNATURE if as_npz else JSON_SIGNATURE
    file = None if output is None else OutputFile(output, signature, inputs=[*paths, *method.files], force=force)
    batch = Batch(paths)
    with method.open_if_there(db) as (recognizer, progress):
        found = embed_all(
            batch, **method.in_force(recognizer), telephone=telephone, executor=recognizer.executor, **part
        )
        embeddings = _reported(batch.counted(found, progress, "Embedding"))
        if file is None:
            for embedding in embeddings:
                say(_json(embedding))
        else:
            with file.open(private=True) as opened:
                (_write_npz if as_npz else _write_json)(embeddings, opened)
                batch.require_audio()
                if not batch.statuses["ok"]:
                    raise AudioError(f"no recording gave a vector, so {output} was not written")
            note(f"Wrote {counted(batch.statuses['ok'], 'vector')} to {output}.")
    batch.finish()


def _reported(embeddings: Iterable[Embedding]) -> Iterator[Embedding]:
    for embedding in embeddings:
        if embedding.error:
            complain(embedding.error)
        elif embedding.vector is None:
            note(f"{embedding.file}: no speech was found, so it has no vector.")
        yield embedding


def _json(embedding: Embedding) -> str:
    vector = None if embedding.vector is None else embedding.vector.astype(float).round(6).tolist()
    return json.dumps(
        {key: value for key, value in vars(embedding).items() if key != "error" or value} | {"vector": vector}
    )


def _write_json(embeddings: Iterable[Embedding], file: BinaryIO) -> None:
    file.writelines(f"{_json(embedding)}\n".encode() for embedding in embeddings)


def _write_npz(embeddings: Iterable[Embedding], file: BinaryIO) -> None:
    import numpy as np

    kept = [each for each in embeddings if each.vector is not None]
    np.savez(
        file,
        speech_seconds=np.array([each.speech_seconds for each in kept]),
        files=np.array([each.file for each in kept], str),
        vectors=np.array([each.vector for each in kept], np.float32) if kept else np.empty((0, 0), np.float32),
    )
