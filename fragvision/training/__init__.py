"""Make models: labelled photos, the simulator, the trainer and its scores."""

import os

# albumentations would otherwise ask PyPI for updates each time it is imported.
os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"
