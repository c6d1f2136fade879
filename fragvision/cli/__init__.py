"""The command line: parse, call the library, present. Heavy imports wait until a command runs."""

import sys
import warnings
from collections.abc import Callable
from typing import Annotated

import typer

from fragvision import InputError, __version__
from fragvision.cli import (
    analysis,
    blast,
    data,
    live,
    model,
    photos,
    records,
    samples,
    speed,
    training,
    web,
)
from fragvision.cli.terminal import warn

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
COMMANDS: list[Callable[..., None]] = [
    analysis.analyze,
    samples.compare,
    samples.calibrate,
    photos.segment,
    analysis.demo,
    web.serve,
    web.report,
    live.init,
    live.watch,
    records.readings,
    records.alarms,
    records.tag,
    speed.bench,
    speed.export,
    training.simulate,
    data.label,
    data.convert,
    training.train,
    data.evaluate,
]
for command in COMMANDS:
    app.command()(command)
app.add_typer(blast.app, name="blast")
app.add_typer(model.app, name="model")


def _version(wanted: bool) -> None:
    if wanted:
        print(__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, help="Print the version.")
    ] = False,
) -> None:
    """Measure how well rock broke, from photos, video or cameras, and design the next blast."""


def main() -> None:
    warnings.filterwarnings("ignore", module="PIL")  # a damaged file gets our one line
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="fragvision")
    except InputError as error:
        warn(str(error))
        sys.exit(1)
    except OSError as error:
        warn(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        sys.exit(1)
