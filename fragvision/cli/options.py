"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from fragvision.settings import Backend, Precision, Processor

Inputs = Annotated[list[Path], typer.Argument(help="Photos, or folders of photos.")]
MODELS_HELP = "accurate, fast, classical, sam, or a bundle or YOLO file."
Model = Annotated[str, typer.Option(help=MODELS_HELP)]
RunBackend = Annotated[Backend, typer.Option(help="auto is torch on a GPU, else onnxruntime.")]
RunDevice = Annotated[Processor, typer.Option(help="auto is cuda for torch and tensorrt.")]
RunPrecision = Annotated[Precision, typer.Option(help="auto is fp16 on a GPU, else int8 or fp32.")]
StorePath = Annotated[Path, typer.Argument(metavar="STORE", help="The site's SQLite file.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, not a table.")]
Labelled = Annotated[
    Path, typer.Argument(help="Labelled photos: COCO, YOLO-seg, LabelMe or label images.")
]
Partial = Annotated[
    bool, typer.Option("--partial", help="Only some fragments are outlined: judge nothing else.")
]
