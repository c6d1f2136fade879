"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Inputs = Annotated[list[Path], typer.Argument(help="Photos, or folders of photos.")]
Model = Annotated[str, typer.Option(help="accurate, fast, or the path of a model bundle.")]
