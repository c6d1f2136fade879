"""The commands that work on saved results."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from fragvision.cli.options import AsJson
from fragvision.cli.terminal import print_table, printable
from fragvision.errors import InputError
from fragvision.settings import PERCENTILES

Saved = Annotated[str, typer.Argument(help="A folder from analyze --out, or its result.json.")]
Blasts = Annotated[
    Path | None, typer.Option("--in", help="A result in which the samples are names of blasts.")
]


def compare(first: Saved, second: Saved, blasts: Blasts = None, as_json: AsJson = False) -> None:
    """Say whether two samples really differ, and how many more photos would tell."""
    from fragvision.report.saved import read_saved
    from fragvision.sizing.comparison import difference

    a, b = (read_saved(name, blasts=blasts) for name in (first, second))
    a.check_like(b)
    changes = {f"p{p}": difference(*a.sizes[p], *b.sizes[p]) for p in PERCENTILES}
    differing = [name.upper() for name, change in changes.items() if change.different]
    if as_json:
        parts = {name: asdict(change) for name, change in changes.items()}
        print(json.dumps({"format_version": 1, "different": bool(differing), **parts}))
        return
    rows = [
        (
            name.upper(),
            change.first_mm,
            change.second_mm,
            f"{change.change_pct:+.0f}%",
            "{:+.0f}% to {:+.0f}%".format(*change.change_interval_pct),
            "yes" if change.different else "not shown",
            "" if change.different else "{} and {}".format(*change.more_photos),
        )
        for name, change in changes.items()
    ]
    header = ["Size", "First mm", "Second mm", "Change", "Could be", "Real", "More photos"]
    print_table(header, rows)
    if differing:
        print(f"\nThe samples differ in {' and '.join(differing)}.")
    else:
        print("\nNo difference is shown. That many more photos of each would probably show one of")
        print("the size seen here, or of 5% where less is seen.")


def calibrate(
    table: Annotated[Path, typer.Argument(help="A CSV of sample, size_mm and passing_pct.")],
    out: Annotated[Path, typer.Option(help="The file for the calibration.")],
    blasts: Blasts = None,
    as_json: AsJson = False,
) -> None:
    """Fit a site's correction to sieved samples, for analyze --calibration."""
    from fragvision.report.saved import read_saved
    from fragvision.sizing.calibration import fit_calibration, rms_pct
    from fragvision.sizing.sieves import read_sieved
    from fragvision.sizing.site import read_calibration, write_calibration

    if out.exists():
        read_calibration(out)  # only an earlier calibration is replaced
    sieved = read_sieved(table)
    saved = [read_saved(name, folder=table.parent, blasts=blasts) for name in sieved]
    for sample in saved:
        if sample.method["calibration"]:
            raise InputError(f"{sample.name} is already calibrated; analyze it without that")
        saved[0].check_like(sample)
    method = saved[0].method if saved else {}
    calibration, trials = fit_calibration(
        {sample.name: (sample.curve, sieved[sample.name]) for sample in saved},
        scene=str(method.get("scene")),
        model=str(method.get("model")),
        fines=bool(method.get("fines_counted")),
    )
    write_calibration(calibration, out)
    before = rms_pct([trial.before_pct for trial in trials.values()])
    after = rms_pct([trial.left_out_pct for trial in trials.values()])
    if as_json:
        errors = {"uncalibrated_rms_pct": before, "leave_one_out_rms_pct": after}
        print(json.dumps({"format_version": 1, **errors, "calibration": asdict(calibration)}))
        return
    rows = [[name, *trial.before_pct, *trial.left_out_pct] for name, trial in trials.items()]
    header = [f"P{p} {when}" for when in ("before", "left out") for p in PERCENTILES]
    print_table(["Error in %", *header], [*rows, ["RMS", *before.values(), *after.values()]])
    print("\n'Left out' is each sample's error with a calibration that was fitted to the others.")
    print(printable(f"Use it with: fragvision analyze ... --calibration {out}"))
