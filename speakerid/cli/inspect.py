import click

from speakerid.cli.options import Part, force_option, json_option, part_options
from speakerid.cli.output import note, print_json, say
from speakerid.settings import SAMPLE_RATE


@click.command("inspect")
@click.argument("file")
@click.option("--plot", metavar="FILE.png", help="Draw the waveform, what is kept as speech and why, and the MFCCs.")
@force_option
@part_options
@json_option
def command(file: str, plot: str | None, force: bool, part: Part, as_json: bool) -> None:
    """Explain one recording's quality and speech.

    \b
    Example:
      speakerid inspect memo.m4a --plot memo.png
    """
    from speakerid.evaluation import inspect

    found = inspect(file, **part, plot=plot, force=force)
    if as_json:
        print_json(vars(found))
    else:
        band = " (telephone)" if found.telephone else " (all that is used)" * (found.bandwidth_hz == SAMPLE_RATE // 2)
        channels = {1: "mono", 2: "stereo"}.get(found.channels, f"{found.channels} channels")
        tracks = f", {found.tracks} tracks mixed" if found.tracks > 1 else ""
        facts = {
            "File": found.file,
            "Format": f"{found.format}, {found.sample_rate:,} Hz, {channels}{tracks}",
            "Length": f"{found.seconds:.1f} s",
            "Speech": f"{found.speech_seconds:.1f} s",
            "Bandwidth": f"{found.bandwidth_hz:,} Hz{band}",
            "Clipping": f"{found.clipped_share:.2%} of samples" if found.clipped_share else "none",
            "SNR": "unknown" if found.snr_db is None else f"about {found.snr_db:.0f} dB",
        }
        for line in (*(f"{heading:<11}{fact}" for heading, fact in facts.items()), *found.remarks):
            say(line)
    if plot is not None:
        note(f"Wrote {plot}.")
