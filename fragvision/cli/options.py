"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from fragvision.settings import Backend, Precision, Processor

Inputs = Annotated[list[Path], typer.Argument(help="Photos, or folders of photos.")]
Model = Annotated[str, typer.Option(help="accurate, fast, or the path of a model bundle.")]
RunBackend = Annotated[Backend, typer.Option(help="auto is torch on a GPU, else onnxruntime.")]
RunDevice = Annotated[Processor, typer.Option(help="auto is cuda for torch and tensorrt.")]
RunPrecision = Annotated[Precision, typer.Option(help="auto is fp16 on a GPU, else fp32.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, not a table.")]
