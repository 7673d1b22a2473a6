from __future__ import annotations

import click

from speakerid.cli.options import Method, db_option, json_option, method_options
from speakerid.cli.output import counted, note, print_json, say
from speakerid.settings import BUNDLED

CALIBRATIONS = {
    "none": "bundled",
    "in use": "yours",
    "outdated": "bundled, as yours no longer applies; run `speakerid calibrate` again, or with --reset",
}


@click.command("use")
@click.argument("name", required=False)
@db_option
@method_options
@json_option
def command(name: str | None, db: str, method: Method, as_json: bool) -> None:
    """Switch the store to a classifier, or show which is in use.

    The models are built first, so a failure or Ctrl-C changes nothing. It can come before the first `enroll`.
    `speakerid classifiers` lists the names and settings.

    \b
    Examples:
      speakerid use neural
      speakerid use mlp --set hidden=200,100
      speakerid use
    """
    from speakerid.background.model import BUNDLED_FILE

    if name is not None and method.classifier not in (None, name):
        raise click.UsageError("give the classifier once, as NAME")
    method = method._replace(classifier=method.classifier if name is None else name)
    switching = method.classifier is not None or bool(method.settings) or method.background is not None
    with method.open(db) as (recognizer, _):
        configuration = recognizer.use() if switching else recognizer.configuration()
        count = len(recognizer.speakers())
        remarks = recognizer.remarks() if switching and count else []
    settings, path = configuration.wideband.settings, configuration.wideband.background.path
    background = BUNDLED if path == BUNDLED_FILE else path
    if as_json:
        fields = {"classifier": configuration.name, "settings": settings, "background": background}
        print_json(fields | {"saved_calibration": configuration.saved_calibration, "speakers": count})
    else:
        enrolled = f"for {counted(count, 'speaker')}" if count else "and nobody is enrolled in it yet"
        say(f"{db} {'now uses' if switching else 'uses'} {configuration.name}, {enrolled}.")
        if settings:
            say(f"Settings: {' '.join(f'{key}={value}' for key, value in settings.items())}")
        say(f"Background: {background}")
        say(f"Calibration: {CALIBRATIONS[configuration.saved_calibration]}")
    for remark in remarks:
        note(remark)
