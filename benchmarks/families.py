"""Print the table of docs/families.md: each model's scores on the check sets, and its speed.

python benchmarks/families.py CHECK_SETS accurate fast classical sam runs/yolo/model.fvm
"""

import sys
from pathlib import Path

from fragvision import Analyzer
from fragvision.training.datasets.formats import open_data_set
from fragvision.training.evaluation import evaluate

if __name__ == "__main__":
    sets = [open_data_set(Path(sys.argv[1], name)) for name in ("muckpile", "pebbles", "tunnel")]
    for model in sys.argv[2:]:
        analyzer = Analyzer(model)
        reports = [evaluate(analyzer, data) for data in sets]
        cells = [f"{r['f1']:.2f}, {r['area_f1']:.2f}, {r['p80_error_pct']:.0f}%" for r in reports]
        print(
            "|", " | ".join([model, *cells, f"{1000 * reports[0]['seconds_per_photo']:,.0f}"]), "|"
        )
