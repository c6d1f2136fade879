"""Where the models, demo sample and site file that ship with the package are."""

from pathlib import Path

from fragvision.errors import InputError

MODELS = ("accurate", "fast")
CLASSICAL = "classical"
SAMS = {
    "sam": "facebook/sam2.1-hiera-small",
    "sam-tiny": "facebook/sam2.1-hiera-tiny",
    "sam-large": "facebook/sam2.1-hiera-large",
}
NAMES = (*MODELS, CLASSICAL, *SAMS)


def _shipped(folder: str) -> Path:
    """A wheel has these folders inside the package, and a checkout beside it."""
    package = Path(__file__).parent
    return package / folder if (package / folder).is_dir() else package.parent / folder


def demo_photo() -> Path:
    return _shipped("datasets") / "demo" / "pile.jpg"


def site_template() -> str:
    return (_shipped("deploy") / "site.toml").read_text(encoding="utf-8")


def model_path(model: str | Path) -> Path:
    if model in MODELS:
        return _shipped("weights") / f"{model}.fvm"
    if not Path(model).is_file():
        raise InputError(f"{model}: no such model; give {', '.join(NAMES)} or a file's path")
    return Path(model)
