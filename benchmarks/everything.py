"""Time each command, Python call and web action, on a small input and one ten times as large.

python benchmarks/everything.py FOLDER [WORD]

The inputs are made in FOLDER the first time. With WORD, only the rows that hold it are run.
"""

import json
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from urllib.request import Request, urlopen

import inputs
from serving import serving

import fragvision
from fragvision import models
from fragvision.sizing.tally import Tally

MM, STORE = "--mm-per-px 5", "--store work.db"
PHOTO, PHOTOS, ROWS, DAYS = "1.2, 12 MP", "2, 20 photos", "100, 1,000 rows", "36, 365 days"
COMMANDS = [
    ("--help", ""),
    ("demo", ""),
    (f"analyze photo.jpg {MM}", PHOTO),
    (f"analyze photo.jpg {MM} --model fast", PHOTO),
    (f"analyze photo.jpg {MM} --out out/one", PHOTO),
    (f"analyze photos {MM} --out out/many --blast SIM-099 {STORE}", PHOTOS),
    (f"analyze belt.mp4 {MM} --scene belt", "6, 60 s of 720p"),
    (f"analyze belt.mp4 {MM} --scene belt --annotate --out out/film", "6, 60 s of 720p"),
    ("analyze pit.tif --out out/pit", "10, 100 MP"),
    ("segment photo.jpg --out out/labels", PHOTO),
    ("compare out/one out/many", PHOTOS),
    ("calibrate sieved.csv --out out/site.json", PHOTOS),
    ("report out/many --out out/sample.pdf", PHOTOS),
    ("report --shift belt --out out/shift.pdf", DAYS),
    ("init out/site.toml", ""),
    ("watch out/site.toml --check", ""),
    ("readings site.db", DAYS),
    ("readings site.db --by shift", DAYS),
    ("alarms site.db", DAYS),
    ("tag site.db '' --camera belt --from 2000-01-01", DAYS),
    (f"blast import log.csv {STORE}", ROWS),
    (f"blast log {STORE}", ROWS),
    (f"blast metrics {STORE}", ROWS),
    (f"blast forecast --limit 3 {STORE}", ROWS),
    (f"blast optimize --p80 900 {STORE}", ROWS),
    ("model fit backbreak log.csv --out out/backbreak.json", ROWS),
    ("model fit toughness toughness.csv --out out/toughness.json", ROWS),
    ("model fit rockburst bursts.csv --out out/rockburst.json", ROWS),
    ("model fit backfill mixes.csv --out out/backfill.json", ROWS),
    ("model evaluate backbreak log.csv", ROWS),
    ("model predict out/backbreak.json log.csv", ROWS),
    ("model explain out/backbreak.json", ROWS),
    ("model cement out/backfill.json mixes.csv --target 1", ROWS),
    ("simulate pile --out out/scenes --count {count}", "2, 20 scenes"),
    ("label photos --model accurate --out out/labelled", PHOTOS),
    ("convert labelled --to coco --out out/coco", PHOTOS),
    ("evaluate labelled", PHOTOS),
    ("export photos --model fast --out out/exports", PHOTOS),
]
Rows = Iterator[tuple[str, str, Callable[[], object]]]


def commands(folder: Path, times: int) -> Rows:
    def run(line: str) -> None:
        words = [sys.executable, "-m", "fragvision", *shlex.split(line.format(count=2 * times))]
        if (done := subprocess.run(words, cwd=folder, capture_output=True, text=True)).returncode:
            sys.exit(f"{line}: {done.stderr}")

    for line, sizes in COMMANDS:
        if line.startswith("calibrate"):
            for name in "abc":
                shutil.copytree(folder / "out/many", folder / "out" / name, dirs_exist_ok=True)
        shown = line.replace(f" {MM}", "").replace(f" {STORE}", "").replace("out/", "")
        yield f"`{shown.replace('{count}', 'N')}`", sizes, partial(run, line)


def python(folder: Path, times: int) -> Rows:
    yield "`read_photo`", PHOTO, partial(fragvision.read_photo, folder / "photo.jpg")
    rgb = fragvision.read_photo(folder / "photo.jpg")
    for model in ("accurate", "fast"):
        analyze = partial(fragvision.Analyzer(model).analyze, mm_per_px=5)
        analyze(rgb[:400, :400])
        yield f"`Analyzer('{model}').analyze`", PHOTO, partial(analyze, rgb)
    table = models.read("backbreak", folder / "log.csv")
    fitted = [models.fit(table, "xgboost")]
    yield "`models.fit`, backbreak", ROWS, lambda: fitted.append(models.fit(table))
    yield "`model.predict`", ROWS, lambda: fitted[-1].predict(folder / "log.csv")


def web(folder: Path, times: int) -> Rows:
    def ask(method: str, path: str, body: object = None) -> None:
        data = body.read_bytes() if isinstance(body, Path) else body and json.dumps(body).encode()
        kind = {} if isinstance(body, Path) else {"Content-Type": "application/json"}
        with urlopen(Request(f"{address}api/{path}", data, kind, method=method)) as answer:
            answer.read()

    loop = {"tool": "draw", "points": [[100, 100], [200, 100], [200, 200], [100, 200]]}
    last = f"SIM-{100 * times}"
    shutil.copy(folder / "site.db", folder / "out/web.db")
    with serving(folder, "--store", "out/web.db") as address:
        for name, sizes, *request in [
            ("Add a photo", PHOTO, "POST", "photos?name=a.jpg&blast=SIM-099", folder / "photo.jpg"),
            ("Open it", PHOTO, "GET", "photos/1"),
            ("Scale it", PHOTO, "PATCH", "photos/1", {"scale": {"mm_per_px": 5}}),
            ("Edit it", PHOTO, "POST", "photos/1/edits", loop),
            ("Its PDF", PHOTO, "GET", "report.pdf?photo=1"),
            ("Training data", PHOTO, "GET", "training-data.zip"),
            ("Undo", PHOTO, "DELETE", "photos/1/edits/last"),
            ("Import a log", ROWS, "POST", "blasts?name=log.csv", folder / "log.csv"),
            ("List blasts", ROWS, "GET", "blasts"),
            ("A blast's curves", ROWS, "GET", "blasts/curves?name=SIM-099"),
            ("Forecast", ROWS, "GET", f"blasts/forecast?name={last}&limit_m=3"),
            (
                "Designs",
                ROWS,
                "POST",
                "blasts/designs",
                {"name": last, "p80_mm": 900},
            ),
            ("A blast's PDF", ROWS, "GET", "report.pdf?blast=SIM-099"),
            ("Cameras", DAYS, "GET", "cameras"),
            ("A year's trend", DAYS, "GET", "cameras/belt/trend?hours=8760"),
            ("Alarms", DAYS, "GET", "alarms"),
            ("A shift's PDF", DAYS, "GET", "report.pdf?camera=belt"),
        ]:
            yield f"Web: {name}", sizes, partial(ask, *request)


def prepare(folder: Path, times: int) -> None:
    if not (folder / "sieved.csv").exists():
        shutil.rmtree(folder, ignore_errors=True)
        inputs.pictures(folder, times)
        inputs.tables(folder, times)
        rgb = fragvision.read_photo(folder / "photo.jpg")
        curve = fragvision.Analyzer("fast").analyze(rgb, mm_per_px=5).curve
        inputs.readings(folder, 52_560 * times, Tally.of(curve))
        sieves = {"size_mm": [63, 125, 250, 500] * 3, "passing_pct": [12, 30, 60, 92] * 3}
        samples = [f"out/{name}" for name in "abc" for _ in range(4)]
        inputs.write_table(folder / "sieved.csv", {"sample": samples} | sieves)
    (folder / "out").mkdir(exist_ok=True)


def main(root: Path, word: str = "") -> None:
    seconds: dict[tuple[str, str], list[str]] = {}
    for times in (1, 10):
        folder = root.resolve() / f"times-{times}"
        stale = [] if word else [folder / "out", *folder.glob("work.db*")]
        for path in [*stale, *folder.glob("out/web.db*")]:
            shutil.rmtree(path, ignore_errors=True) if path.is_dir() else path.unlink(True)
        prepare(folder, times)
        for rows in (commands, python, web):
            for name, sizes, run in rows(folder, times):
                if word in name:
                    started = time.perf_counter()
                    run()
                    took = f"{time.perf_counter() - started:.2f}"
                    seconds.setdefault((name, sizes), []).append(took)
                    print(name, took, file=sys.stderr)
    print("| Action | Inputs | Small, s | Large, s |\n|---|---|---|---|")
    for (name, sizes), (small, large) in seconds.items():
        print(f"| {name} | {sizes} | {small} | {large if sizes else ''} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
