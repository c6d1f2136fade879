"""The commands of the workbench, and of reports."""

import os
from pathlib import Path
from typing import Annotated

import typer

from fragvision.cli.options import Model, RunBackend, RunDevice, RunPrecision
from fragvision.cli.terminal import warn
from fragvision.errors import InputError
from fragvision.extras import needs_extra
from fragvision.settings import PHOTO_MODEL, STORE, Backend, Precision, Processor, ReportFormat

TOKEN, TOKEN_LENGTH = "FRAGVISION_TOKEN", 16


def serve(
    port: Annotated[int, typer.Option(min=1, max=65535)] = 8000,
    host: Annotated[
        str, typer.Option(help=f"Any but loopback needs {TOKEN} to be set.")
    ] = "127.0.0.1",
    store: Annotated[Path | None, typer.Option(help="The site's SQLite file: site.db.")] = None,
    site: Annotated[
        Path | None, typer.Option(help="Use its store, and let its cameras be aimed.")
    ] = None,
    model: Model = PHOTO_MODEL,
    backend: RunBackend = Backend.AUTO,
    device: RunDevice = Processor.AUTO,
    precision: RunPrecision = Precision.AUTO,
) -> None:
    """Serve the workbench: photos, live cameras, blasts and reports in a browser."""
    import socket

    from fragvision.live.site import is_loopback

    token = os.environ.get(TOKEN) or None
    if (token or not is_loopback(host)) and len(token or "") < TOKEN_LENGTH:
        raise InputError(
            f"to serve on {host}, set {TOKEN} to a secret of {TOKEN_LENGTH} or more characters"
        )
    if store and site:
        raise InputError("give --store or --site, which names its own store")
    with needs_extra("web"):
        import uvicorn

        from fragvision.live.aiming import store_of
        from fragvision.web.app import create_app
        from fragvision.web.context import Context
        from fragvision.workbench.library import Library
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise InputError(f"cannot serve on {host}:{port}: {error.strerror}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    store = store_of(site) if site else store or STORE
    library = Library(store, model, backend=backend, device=device, precision=precision)
    library.start()
    name = f"[{host}]" if ":" in host else host
    warn(f"The workbench is at http://{name}:{port}/ and keeps its work in {store}")
    settings = uvicorn.Config(create_app(Context(library, site, token)), log_level="warning")
    uvicorn.Server(settings).run([listener])


def report(
    out: Annotated[list[Path], typer.Option(help="A .html, .pdf, .xlsx or .csv file; repeat it.")],
    sample: Annotated[Path | None, typer.Argument(help="A folder from analyze --out.")] = None,
    blast: Annotated[str | None, typer.Option(help="Or this blast in the store.")] = None,
    shift: Annotated[
        str | None, typer.Option(metavar="CAMERA", help="Or a camera's shift.")
    ] = None,
    at: Annotated[str | None, typer.Option(help="A time in that shift; else now.")] = None,
    photo: Annotated[int | None, typer.Option(help="Or this photo of the workbench.")] = None,
    store: Annotated[Path, typer.Option(help="The site's SQLite file.")] = STORE,
    spec: Annotated[Path | None, typer.Option(help="An envelope, in place of the store's.")] = None,
) -> None:
    """Write the report of a sample, a blast or a shift."""
    if [sample, blast, shift, photo].count(None) != 3:
        raise InputError("give a folder from analyze --out, or --blast, --shift or --photo")
    if sample and spec:
        raise InputError("a sample has the envelope that it was analyzed with; use analyze --spec")
    if odd := [path for path in out if path.suffix[1:].lower() not in list(ReportFormat)]:
        raise InputError(f"{odd[0]}: a report ends in .{', .'.join(ReportFormat)}")
    import time
    from dataclasses import replace

    from fragvision.report.preferences import site_questions
    from fragvision.sizing.sieves import read_envelope
    from fragvision.store.calendar import Calendar
    from fragvision.store.database import open_store
    from fragvision.workbench.library import Library

    with needs_extra("web"):
        from fragvision.documents import subjects
        from fragvision.documents.formats import rendered
    if sample:
        contents = subjects.sample_report(sample)
    else:
        with open_store(store) as opened:
            questions = site_questions(opened)
            questions = replace(questions, envelope=read_envelope(spec)) if spec else questions
            if shift is not None:
                time_s = Calendar.of(opened).parse(at) if at else time.time()
                contents = subjects.shift_report(opened, shift, time_s, questions)
            elif blast is not None:
                contents = subjects.blast_report(opened, Library(store), blast, questions)
            else:
                contents = subjects.photo_report(Library(store), photo or 0, questions)
    for path in out:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(rendered(contents, ReportFormat(path.suffix[1:].lower())))
        print(f"Wrote {path}.")
