"""The commands of the live service."""

import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from fragvision.cli.terminal import warn
from fragvision.errors import InputError


def init(
    site: Annotated[Path, typer.Argument(help="The file to write.")] = Path("site.toml"),
) -> None:
    """Write a commented site file for fragvision watch."""
    from fragvision.shipped import site_template

    with site.open("x", encoding="utf-8") as file:
        file.write(site_template())
    print(f"Wrote {site}. Set its camera's source and scale, then run: fragvision watch {site}")


def watch(
    site: Annotated[Path | None, typer.Argument(help="From fragvision init.")] = None,
    demo: Annotated[bool, typer.Option("--demo", help="Watch a simulated belt.")] = False,
    out: Annotated[
        Path | None, typer.Option(help="Keep the demo's video, site file and store here.")
    ] = None,
    check: Annotated[bool, typer.Option("--check", help="Only check the site file.")] = False,
) -> None:
    """Follow a site's cameras until stopped, storing and publishing what they measure."""
    if demo == bool(site) or (out and not demo):
        raise InputError("give a site file, or else --demo; fragvision init writes one")
    import logging
    import signal

    from fragvision.live.secrets import Discreet
    from fragvision.live.service import Service

    with ExitStack() as stack:
        if not site:
            from fragvision.training.simulator.footage import write_demo_site

            warn("Filming a simulated belt. It runs, stops, and runs empty. Ctrl+C ends the demo.")
            site = write_demo_site(out or Path(stack.enter_context(tempfile.TemporaryDirectory())))
        service = Service(site)
        if check:
            print(f"{site} is in order.")
            return
        handler = logging.StreamHandler()
        handler.setFormatter(Discreet("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
        logging.basicConfig(handlers=[handler], level=logging.CRITICAL)
        logging.getLogger("fragvision").setLevel(logging.INFO)  # which says what libraries would
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: service.interrupt())
        raise typer.Exit(0 if service.run() else 1)
