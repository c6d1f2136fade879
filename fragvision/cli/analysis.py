"""The commands that measure photos into a sample."""

import json
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

import typer

from fragvision.cli.options import MODELS_HELP, AsJson, Model, RunBackend, RunDevice, RunPrecision
from fragvision.cli.photos import find
from fragvision.cli.results import print_result
from fragvision.cli.terminal import print_table, progress, warn
from fragvision.errors import InputError
from fragvision.settings import (
    FINES_MM,
    OVERSIZE_MM,
    PERCENTILES,
    PHOTO_MODEL,
    STORE,
    VIDEO_MODEL,
    Backend,
    Precision,
    Processor,
    Scene,
    Stage,
    check_positive,
)

SCALE, WHERE, CURVE = "Scale (give one)", "What to measure", "What to report"
VIDEO, KEEP = "Video and long jobs", "The store"
Out = Annotated[
    Path | None, typer.Option(help="Write the result, tables, plot and overlays to this folder.")
]


def _in(panel: str, metavar: str | None, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, rich_help_panel=panel)


def analyze(
    inputs: Annotated[
        list[Path] | None, typer.Argument(help="Photos, orthophotos, videos, or folders of them.")
    ] = None,
    mm_per_px: Annotated[float | None, _in(SCALE, "X", "Millimetres across one pixel.")] = None,
    ball: Annotated[float | None, _in(SCALE, "MM", "The diameter of the scale balls.")] = None,
    line: Annotated[str | None, _in(SCALE, "POINTS", "X1,Y1,X2,Y2,MM: a known length.")] = None,
    plane: Annotated[
        str | None, _in(SCALE, "POINTS", "A rectangle's four corners, then its two sides in mm.")
    ] = None,
    distance: Annotated[float | None, _in(SCALE, "METRES", "To the rock at the centre.")] = None,
    tilt: Annotated[
        float | None, _in(SCALE, "DEGREES", "With --distance: how far the pile leans away.")
    ] = None,
    focal_35mm: Annotated[
        float | None, _in(SCALE, "MM", "The 35 mm equivalent, if not the photo's own.")
    ] = None,
    table: Annotated[
        Path | None, _in(SCALE, "CSV", "Each photo's own scale, region and blast.")
    ] = None,
    scene: Annotated[Scene, _in(WHERE, None, "A pile, or a layer or heap on a belt.")] = Scene.PILE,
    region: Annotated[
        list[str] | None, _in(WHERE, "AREA", "Only here: corners X,Y X,Y ..., a mask or GeoJSON.")
    ] = None,
    exclude: Annotated[list[str] | None, _in(WHERE, "AREA", "Not here.")] = None,
    no_fines: Annotated[
        bool, _in(WHERE, None, "A screened product: count only outlined rock.", "--no-fines")
    ] = False,
    keep_flagged: Annotated[
        bool, _in(WHERE, None, "Pool blurred, dark and blown-out photos too.", "--keep-flagged")
    ] = False,
    calibration: Annotated[Path | None, _in(WHERE, "FILE", "From fragvision calibrate.")] = None,
    percentile: Annotated[list[float] | None, _in(CURVE, "P", "Another Pxx; repeat it.")] = None,
    sieves: Annotated[str, _in(CURVE, "SIZES", "metric, inch, 10,20,50 or 1/2,1,2in.")] = "metric",
    fines: Annotated[float, _in(CURVE, "MM", "Report the share under this size.")] = FINES_MM,
    oversize: Annotated[float, _in(CURVE, "MM", "Report the share over this.")] = OVERSIZE_MM,
    spec: Annotated[Path | None, _in(CURVE, "CSV", "An envelope to pass or fail.")] = None,
    cell: Annotated[float | None, _in(CURVE, "METRES", "Of an orthophoto's P80 map.")] = None,
    rate: Annotated[float, _in(VIDEO, "PER_S", "Readings in each second.")] = 1.0,
    annotate: Annotated[
        bool, _in(VIDEO, None, "Write each video with its outlines to --out.", "--annotate")
    ] = False,
    workers: Annotated[int | None, _in(VIDEO, "N", "Share the work among N processes.")] = None,
    scheduler: Annotated[str | None, _in(VIDEO, "ADDRESS", "Or with a Dask cluster.")] = None,
    store: Annotated[Path | None, _in(KEEP, "FILE", "Keep the sample in this store.")] = None,
    blast: Annotated[str | None, _in(KEEP, "ID", "Keep it for this blast.")] = None,
    stage: Annotated[
        Stage | None, _in(KEEP, None, "A pile is muck-pile and a belt crushed, unless this says.")
    ] = None,
    model: Annotated[
        str | None, typer.Option(help=f"{MODELS_HELP} For video alone it is fast, else accurate.")
    ] = None,
    backend: RunBackend = Backend.AUTO,
    device: RunDevice = Processor.AUTO,
    precision: RunPrecision = Precision.AUTO,
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """Measure photos or video, and pool them into one sieve curve."""
    if not inputs and not table:
        raise InputError("give photos, videos, folders of them, or a --table that lists them")
    check_positive(rate, "the rate", "readings in a second")
    if annotate and not out:
        raise InputError("--annotate needs --out, for the video that it writes")
    if workers is not None and (workers < 1 or scheduler):
        raise InputError("give either --workers with 1 or more, or --scheduler")
    from fragvision.frames.orthophotos import is_orthophoto
    from fragvision.frames.photos import is_video
    from fragvision.pipeline import Analyzer, Method
    from fragvision.report.run import Run
    from fragvision.report.summary import Questions, summary
    from fragvision.sizing.sieves import read_envelope, sieve_series
    from fragvision.sizing.site import read_calibration
    from fragvision.store.database import open_store
    from fragvision.survey.areas import parse_area
    from fragvision.survey.crews import Engine, cluster
    from fragvision.survey.scaling import NO_SCALE, Scaling
    from fragvision.survey.shots import Shot, plan_shots

    scaling = Scaling(
        mm_per_px=mm_per_px,
        ball_mm=ball,
        line=line,
        plane=plane,
        distance_m=distance,
        focal_35mm=focal_35mm,
        tilt_deg=tilt,
    )
    inside, outside = ([parse_area(a, Path()) for a in areas or []] for areas in (region, exclude))
    questions = Questions(
        percentiles=percentile or (),
        sieves=sieve_series(sieves),
        fines_mm=fines,
        oversize_mm=oversize,
        envelope=read_envelope(spec) if spec else (),
    )
    site = read_calibration(calibration) if calibration else None
    method = Method(scene=scene, fines=not no_fines, calibration=site, keep_flagged=keep_flagged)
    if cell is not None:
        check_positive(cell, "a cell's side", "metres")
    usual = Shot(scaling=scaling, inside=inside, outside=outside, blast=blast and blast.strip())
    shots, unused = plan_shots(find(inputs or [], videos=True), usual, table)
    for message in unused:
        warn(message)
    if not any(shot.scaling.given or is_orthophoto(shot.path) for shot in shots):
        raise InputError(NO_SCALE)

    model = model or (VIDEO_MODEL if all(is_video(shot.path) for shot in shots) else PHOTO_MODEL)
    engine, stage = Engine(model, backend, device, precision), stage or Stage.usual(scene)
    with ExitStack() as stack:
        kept = (store or blast) and stack.enter_context(open_store(store or STORE, create=True))
        shared = cluster(engine, scheduler, workers, warn) if scheduler or workers else None
        run = Run(
            Analyzer(model) if scheduler else Analyzer(**vars(engine)),
            shots,
            method,
            questions=questions,
            out=out,
            cell_m=cell,
            period_s=1 / rate,
            annotate=annotate,
            pictured=bool(kept),
            crew=stack.enter_context(shared) if shared else None,
            warn=warn,
            progress=progress,
        )
        if not (sample := run.measure()).photos:
            raise typer.Exit(1)
        if kept:
            from fragvision.report.records import keep_with_pictures

            keep_with_pictures(kept, store or STORE, sample, stage)
            warn(f"Kept in {store or STORE} as {stage}.")
    result = summary(sample, questions) | {"stage": stage}
    try:
        if as_json:
            print(json.dumps(result))
        else:
            print_result(result, questions.all_percentiles)
            print(sample.provenance)
        for note in result["notes"]:
            warn(note)
    finally:  # even if whatever reads our output has closed it
        run.save(sample, result)
    raise typer.Exit(1 if sample.skipped else 0)


def demo(model: Model = PHOTO_MODEL, out: Out = None) -> None:
    """Measure a simulated pile, and print its sizes beside the true ones."""
    from fragvision.pipeline import Analyzer, Method
    from fragvision.report.run import Run
    from fragvision.report.summary import Questions, summary
    from fragvision.shipped import demo_photo
    from fragvision.survey.scaling import Scaling
    from fragvision.survey.shots import Shot
    from fragvision.training.simulator.truth import read_truth

    truth, mm_per_px = read_truth(demo_photo())
    shot = Shot(path=demo_photo(), scaling=Scaling(mm_per_px=mm_per_px))
    run = Run(Analyzer(model), [shot], Method(), out=out, warn=warn)
    sample = run.measure()
    if not sample.photos:
        raise typer.Exit(1)
    curve, rows = sample.curve, []
    for p in PERCENTILES:
        measured, true = curve.percentile(p), truth.percentile(p)
        interval = "{:.0f} to {:.0f}".format(*curve.interval(p))
        rows.append((f"P{p}", measured, true, f"{measured / true - 1:+.0%}", interval))
    print(f"A simulated muck pile: {len(curve.size_mm):,} fragments outlined.\n")
    print_table(["Size", "Measured mm", "True sieve mm", "Error", "90% interval"], rows)
    if out:
        run.save(sample, summary(sample, Questions()), truth)
        print(f"\nThe overlay and the curve are in {out}.")
