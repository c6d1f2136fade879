"""The report of a saved sample, a workbench photo, a blast or a shift."""

import json
import math
from collections import Counter
from pathlib import Path

import numpy as np

from fragvision.blast.design import predicted_curves, predicted_sizes
from fragvision.blast.feedback import open_log
from fragvision.blast.log import find_blast
from fragvision.blast.metrics import measured_curve
from fragvision.documents.contents import Picture, Report, Table, add_sizes, plotted
from fragvision.errors import InputError
from fragvision.frames.photos import OVERLAY_SUFFIX, read_photo
from fragvision.report.folder import output_paths
from fragvision.report.overlay import PRINT_PX, jpeg, overlay, shrunk
from fragvision.report.saved import RESULT_NAME, SavedCurve, read_saved
from fragvision.report.series import series_figure
from fragvision.report.summary import Questions, curve_summary
from fragvision.settings import State
from fragvision.store.calendar import Calendar
from fragvision.store.database import Store, beside
from fragvision.store.readings import Choice, pooled_curve, readings
from fragvision.survey.sample import Series
from fragvision.tabular.tasks import given, rows_of
from fragvision.workbench.library import Library
from fragvision.workbench.opened import Opened

MOST_PHOTOS, MOST_SNAPSHOTS = 48, 12
DESIGN = {
    "burden_m": "Burden (m)",
    "spacing_m": "Spacing (m)",
    "stemming_m": "Stemming (m)",
    "bench_height_m": "Bench height (m)",
    "hole_diameter_mm": "Hole diameter (mm)",
    "charge_kg": "Charge in a hole (kg)",
    "powder_factor_kg_m3": "Powder factor (kg/m³)",
    "backbreak_m": "Surveyed backbreak (m)",
    "measured_rock_factor": "Rock factor, measured",
    "tracked_rock_factor": "Rock factor, expected",
}


def _model_note(name: str, sha256: str) -> str:
    return f"Model: {name}" + f", SHA-256 {sha256[:12]}" * bool(sha256) + "."


def _some(report: Report, count: int, most: int, what: str) -> None:
    if count > most:
        report.notes.append(f"The first {most} of {count} {what} are shown.")


def sample_report(path: Path) -> Report:
    """Of a folder from `analyze --out`."""
    read_saved(str(path))
    folder = path if path.is_dir() else path.parent
    result = json.loads((path / RESULT_NAME if path.is_dir() else path).read_bytes())
    report = Report(
        title=f"Sample {folder.resolve().name}", subtitle=f"{result['photos_pooled']} files pooled"
    )
    add_sizes(report, result, SavedCurve(result))
    rows = [
        [Path(p["path"]).name, ", ".join(p["flags"]), p["fragments"], p["p50_mm"], p["p80_mm"]]
        for p in result["photos"]
    ]
    report.tables.append(
        Table("Files", ["File", "Left out as", "Fragments", "P50 (mm)", "P80 (mm)"], rows, 2)
    )
    overlays = output_paths(
        [Path(photo["path"]) for photo in result["photos"]], folder, OVERLAY_SUFFIX
    )
    found = [(photo.name, own) for photo, own in overlays.items() if own.exists()]
    report.photos = [
        Picture(name, jpeg(shrunk(read_photo(own), PRINT_PX))) for name, own in found[:MOST_PHOTOS]
    ]
    _some(report, len(found), MOST_PHOTOS, "photos")
    report.notes += [note for note in result["notes"] if not note.startswith("Uncalibrated")]
    calibration = (
        f"Calibrated on {result['calibration']['samples']} sieved samples."
        if result["calibration"]
        else "Uncalibrated."
    )
    report.notes += [
        f"{_model_note(result['model'], result['model_sha256'])} "
        f"Measured by fragvision {result['fragvision']}. {calibration}"
    ]
    return report


def _picture(opened: Opened) -> Picture:
    edits = f", corrected by {len(opened.applied)} edits" * bool(opened.applied)
    return Picture(
        opened.name + edits, jpeg(overlay(opened.photo.rgb, opened.measured(), PRINT_PX))
    )


def photo_report(library: Library, number: int, questions: Questions) -> Report:
    with library.opened(number) as (opened, _):
        if not opened.scaled:
            raise InputError(f"{opened.name} has no scale yet")
        result, blast = opened.result(), opened.settings.blast
        report = Report(
            title=opened.name, subtitle=f"A photo of blast {blast}" if blast else "One photo"
        )
        report.photos.append(_picture(opened))
    add_sizes(report, curve_summary(result.curve, questions), result.curve)
    report.notes += [
        f"The photo is {flag}, so its sizes are not to be trusted." for flag in result.flags
    ]
    report.notes.append(_model_note(result.provenance.model, result.provenance.model_sha256))
    return report


def blast_report(store: Store, library: Library, blast: str, questions: Questions) -> Report:
    log = open_log(store, questions.fines_mm, questions.oversize_mm)
    own = rows_of(log, [find_blast(log, blast)])
    blast, facts = (
        own["blast"][0],
        [own[name][0] for name in ("date", "domain", "stage") if name in own],
    )
    report = Report(title=f"Blast {blast}", subtitle=" \N{MIDDLE DOT} ".join(filter(None, facts)))
    if found := measured_curve(store, blast):
        add_sizes(report, curve_summary(found[0], questions), found[0], predicted_curves(own))
    else:
        report.notes.append("It has not been measured before a crusher.")
    design = [
        [name, float(own[key][0])]
        for key, name in DESIGN.items()
        if key in own and given(own[key])[0]
    ]
    if len(design) > 1:  # any blast has an expected rock factor
        report.tables.append(Table("Design and rock", ["", "Value"], design))
    sizes = {
        name: float(values[0])
        for name, values in predicted_sizes(own, questions.fines_mm, questions.oversize_mm).items()
    }
    if not math.isnan(sizes["predicted_p50_mm"]):
        names = {"p80_mm": "P80 (mm)", "fines_pct": "Fines (%)", "oversize_pct": "Oversize (%)"}
        rows = [["P50 (mm)", float(own["p50_mm"][0]), *[sizes["predicted_p50_mm"]] * 2]]
        rows += [
            [name, float(own[k][0]), sizes[f"kuz_ram_{k}"], sizes[f"kco_{k}"]]
            for k, name in names.items()
        ]
        report.tables.append(
            Table("Measured and predicted", ["", "Measured", "Kuz-Ram", "KCO"], rows)
        )
    samples = store.execute(
        "SELECT * FROM samples WHERE blast = ? AND stage = ? ORDER BY id", [blast, own["stage"][0]]
    ).fetchall()
    for sample in samples[:MOST_PHOTOS]:
        if (identity := sample["identity"]).startswith("photo "):
            with library.opened(int(identity.split()[1])) as (opened, _):
                report.photos.append(_picture(opened))
        elif (path := beside(library.path, "photos") / f"sample-{sample['id']}.jpg").exists():
            report.photos.append(Picture(sample["source"], path.read_bytes()))
    _some(report, len(samples), MOST_PHOTOS, "photos")
    used = (
        "SELECT model FROM samples WHERE blast = ?1 UNION "
        "SELECT model FROM readings WHERE blast = ?1"
    )
    report.notes += [_model_note(model, "") for (model,) in store.execute(used, [blast])]
    return report


def shift_report(store: Store, camera: str, time_s: float, questions: Questions) -> Report:
    calendar = Calendar.of(store)
    start_s, end_s = calendar.shift(time_s), calendar.shift_end(time_s)
    (choice := Choice(camera=camera, start_s=start_s, end_s=end_s)).check(store)
    span = " to ".join(calendar.text(own)[:16].replace("T", " ") for own in (start_s, end_s))
    if not (rows := list(readings(store, choice, tallies=True))):
        raise InputError(f"{camera} has no readings from {span}")
    report, curve = Report(title=f"Shift on {camera}", subtitle=span), pooled_curve(rows)
    add_sizes(report, curve_summary(curve, questions), curve)

    names = "p20_mm", "p50_mm", "p80_mm", "fragments", "speed_m_s", "start_s", "end_s"
    columns = {name: np.array([row[name] for row in rows], float) for name in names}
    columns |= {name: columns[name] - start_s for name in ("start_s", "end_s")}
    columns["state"] = np.array([State(row["state"]).code for row in rows])
    minutes = Counter[str]()
    for row in rows:
        minutes["good"] += row["good_s"] / 60  # type: ignore[assignment]
        rest = "of short breaks" if row["state"] == State.GOOD else row["state"]
        minutes[rest] += (row["end_s"] - row["start_s"] - row["good_s"]) / 60
    report.plots.append(
        plotted(
            series_figure(Series(columns, {}, end_s - start_s, False)),
            "From the start of the shift",
        )
    )
    totals = [[f"Minutes {state}", float(own)] for state, own in minutes.items() if own >= 0.005]
    for key, name in (("tonnes", "Tonnes, by the belt scale"), ("travel_m", "Metres of belt")):
        totals += [[name, float(total)]] if (total := sum(row[key] or 0 for row in rows)) else []
    report.tables.append(Table("The shift", ["", "Value"], totals))

    where, values = choice.where("time_s")
    alarms = store.execute(
        f"SELECT * FROM alarms WHERE {where} AND active ORDER BY id", values
    ).fetchall()
    listed = [
        [calendar.text(a["time_s"])[11:19], a["alarm"].replace("_", " "), a["detail"]]
        for a in alarms
    ]
    report.tables += [Table("Alarms", ["Time", "Alarm", "Cause"], listed, 3)] * bool(listed)
    pictured = [
        Picture(f"{own[0]}: {own[2]}", a["snapshot"])
        for own, a in zip(listed, alarms, strict=True)
        if a["snapshot"]
    ]
    report.photos = pictured[:MOST_SNAPSHOTS]
    _some(report, len(pictured), MOST_SNAPSHOTS, "snapshots")
    report.notes += [_model_note(model, "") for model in sorted({row["model"] for row in rows})]
    return report
