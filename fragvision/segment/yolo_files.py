"""Open the files that Ultralytics writes: a checkpoint, or an ONNX export."""

from pathlib import Path

from fragvision.errors import InputError
from fragvision.extras import needs_extra
from fragvision.runtimes.bundle import (
    Architecture,
    Bundle,
    Preprocessing,
    SizeCorrection,
    Thresholds,
)
from fragvision.runtimes.onnx_runtime import open_session
from fragvision.segment.yolo import Inlet
from fragvision.settings import Family

CONFIDENCE = 0.25  # Ultralytics' own default


def read_yolo(path: Path) -> Bundle:
    graph, network, parameters, design = b"", None, {}, ""
    if path.suffix.lower() == ".onnx":
        graph = path.read_bytes()
    else:
        with needs_extra("yolo"):
            from fragvision.runtimes.yolo_network import Yolo
        try:
            network = Yolo.saved(path)
        except Exception as error:  # unpickling can raise anything
            raise InputError(f"{path}: not a YOLO checkpoint ({_line(error)})") from error
        state, design = network.state_dict().items(), network.design
        parameters = {name: value.numpy() for name, value in state if value.is_floating_point()}
    return Bundle(
        architecture=Architecture(family=Family.YOLO, design=design),
        preprocessing=Preprocessing(),
        thresholds=Thresholds(confidence=CONFIDENCE),
        size_correction=SizeCorrection(),
        graph=graph,
        parameters=parameters,
        network=network,
    )


def inlet_of(name: str, bundle: Bundle) -> Inlet:
    if bundle.parameters:
        return Inlet(task=bundle.network.model.task if bundle.network else "segment")
    try:
        session = open_session(bundle.graph, {})
    except Exception as error:  # ONNX Runtime's errors share no class
        raise InputError(f"{name}: not a readable ONNX file ({_line(error)})") from error
    given, outputs = session.get_inputs()[0], session.get_outputs()
    if len(given.shape) != 4 or given.shape[1] != 3 or len(outputs[0].shape) != 3:
        raise InputError(f"{name}: not a YOLO export; give our own models as their .fvm bundles")
    batch, _, height, width = (side if isinstance(side, int) else 0 for side in given.shape)
    usual = "segment" if len(outputs) > 1 else "detect"
    return Inlet(
        task=session.get_modelmeta().custom_metadata_map.get("task", usual),
        size_px=(height, width) if height and width else None,
        batch=batch or 1,
        dtype="float16" if "16" in given.type else "float32",
    )


def _line(error: Exception) -> str:
    return " ".join(str(error).split())[:200]
