import click

from speakerid.cli.options import db_option, json_option
from speakerid.cli.output import note, print_json, print_table


@click.command("list")
@click.argument("name", required=False)
@db_option
@json_option
def command(name: str | None, db: str, as_json: bool) -> None:
    """Show who is enrolled, or one speaker's recordings.

    \b
    Examples:
      speakerid list
      speakerid list Ada
    """
    from speakerid.recognizer import Recognizer

    with Recognizer(db) as recognizer:
        speakers, recordings = (recognizer.speakers(), []) if name is None else ([], recognizer.recordings(name))
    if as_json:
        for entry in (*speakers, *recordings):
            print_json(vars(entry))
    elif speakers:
        rows = ((each.speaker, str(each.recordings), f"{each.speech_seconds:.1f} s") for each in speakers)
        print_table(("Speaker", "Recordings", "Speech"), rows, right=("Recordings", "Speech"))
    elif recordings:
        lines = (
            (str(each.number), each.file, f"{each.seconds:.1f} s", f"{each.speech_seconds:.1f} s")
            for each in recordings
        )
        print_table(("Number", "File", "Length", "Speech"), lines, right=("Number", "Length", "Speech"))
    else:
        note(f"Nobody is enrolled in {db}. Start with `speakerid enroll NAME PATH`.")
