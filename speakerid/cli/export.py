import click

from speakerid.cli.options import db_option, json_option
from speakerid.cli.output import counted, print_json, say


@click.command("export")
@click.argument("folder")
@db_option
@json_option
def command(folder: str, db: str, as_json: bool) -> None:
    """Write the enrolled audio to a new folder.

    `speakerid enroll --corpus FOLDER` takes it back, with the same names and answers.

    \b
    Example:
      speakerid export backup/
    """
    from speakerid.recognizer import Recognizer

    with Recognizer(db) as recognizer:
        count = recognizer.export(folder)
    if as_json:
        print_json({"folder": folder, "recordings": count})
    else:
        say(f"Wrote {counted(count, 'recording')} to {folder}.")
