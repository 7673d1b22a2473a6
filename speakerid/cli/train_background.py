import click

from speakerid.cli.left_out import note_left_out
from speakerid.cli.options import force_option, pattern_option
from speakerid.cli.output import progress_bar, say
from speakerid.settings import STEPS_A_SPEAKER


@click.command("train-background")
@click.argument("corpus")
@click.option("--output", metavar="FILE", default="background.model", show_default=True, help="The file to make.")
@click.option("--noise", metavar="FOLDER", help="Noises to train with.  [default: synthetic ones]")
@click.option("--rooms", metavar="FOLDER", help="Impulse responses to train with.  [default: synthetic ones]")
@click.option(
    "--steps", metavar="N", type=click.IntRange(1), help=f"Of the network.  [default: {STEPS_A_SPEAKER} a speaker]"
)
@click.option("--seed", metavar="N", type=click.IntRange(0), default=0, show_default=True, help="Of all random draws.")
@pattern_option
@force_option
def command(
    corpus: str,
    output: str,
    noise: str | None,
    rooms: str | None,
    steps: int | None,
    seed: int,
    pattern: str | None,
    force: bool,
) -> None:
    """Train a background model for your language or channel.

    CORPUS should hold several hundred people whom you will not enroll, with 15 seconds or more of each.
    It takes about two seconds a speaker.

    \b
    Example:
      speakerid train-background calls/ --output calls.model
      speakerid enroll --corpus staff/ --background calls.model
    """
    from speakerid.background.training import train_background
    from speakerid.corpus import read_corpus
    from speakerid.output.files import OutputFile

    OutputFile(output, inputs=[corpus], force=force)
    listed = read_corpus(corpus, pattern=pattern)
    note_left_out(listed)
    with progress_bar() as progress:
        train_background(
            listed, output, noise=noise, rooms=rooms, steps=steps, seed=seed, force=force, progress=progress
        )
    say(f"Wrote {output}. Use it with `--background {output}`.")
