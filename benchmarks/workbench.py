"""Time the workbench as a person sees it, in Chromium: from the action to the painted result.

python benchmarks/workbench.py [SCREENSHOT.png]
"""

import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import inputs
import numpy as np
from PIL import Image
from playwright.sync_api import Page, sync_playwright
from serving import serving

from fragvision import read_photo
from fragvision.shipped import demo_photo
from fragvision.sizing.tally import Tally

YEAR = 525_600
PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def prepare(folder: Path) -> None:
    pile = np.asarray(Image.fromarray(read_photo(demo_photo())).resize((1450, 1450)))
    photo = np.pad(pile, [(0, 1550), (0, 2550), (0, 0)], "symmetric")
    for n in range(3):
        Image.fromarray(np.roll(photo, 500 * n, 1)).save(folder / f"{n}.jpg", quality=92)
    inputs.readings(folder, YEAR, Tally())


def timed(page: Page, action: Callable[[], object], shown: str) -> float:
    started = time.perf_counter()
    action()
    page.wait_for_function(f"() => document.querySelector({shown!r})")
    page.evaluate(PAINTED)
    return round(time.perf_counter() - started, 3)


def main(page: Page, folder: Path) -> None:
    for n in range(3):
        page.locator(".stage:not(.alone)").evaluate("stage => delete stage.dataset.edits")
        upload = partial(
            page.locator(".rail input[type=file]").set_input_files, folder / f"{n}.jpg"
        )
        print("12 MP:", timed(page, upload, "[data-edits]"), "s")
    page.get_by_role("button", name="Type it").click()
    page.get_by_label("Millimetres per pixel").fill("2")
    print("Scale:", timed(page, lambda: page.keyboard.press("Enter"), "[data-figure]"), "s")
    box, seconds = page.locator("canvas").bounding_box(), []
    for n, tool in enumerate(["Draw", "Split", "Merge", "Delete", "Fines", "Exclude"] * 2):
        page.get_by_role("button", name=tool, exact=True).click()
        strokes = {
            "Split": [(30, -9), (30, 70)],
            "Merge": [(20, 30), (40, 30)],
            "Delete": [(30, 30)],
        }
        for k, (x, y) in enumerate(strokes.get(tool, [(0, 0), (60, 0), (60, 60), (0, 60)])):
            page.mouse.move(box["x"] + 200 + 200 * (n // 6) + x, box["y"] + 300 + y)
            page.mouse.down() if not k else None
        page.wait_for_timeout(300)
        seconds.append(timed(page, page.mouse.up, f'[data-edits="{n + 1}"]'))
    count = page.locator("[data-fragments]").get_attribute("data-fragments")
    print(
        f"Edits among {count} fragments: median {np.median(seconds):.3f} s, worst {max(seconds)} s"
    )
    print("Undo:", timed(page, lambda: page.keyboard.press("Control+z"), '[data-edits="11"]'), "s")
    page.get_by_role("link", name="Live").click()
    page.wait_for_selector("svg.chart")
    year = page.get_by_role("button", name="Year").click
    print("A year of readings:", timed(page, year, "svg.chart"), "s")


def screenshot(page: Page, path: str) -> None:
    page.get_by_role("link", name="Photos").click()
    page.get_by_label("Blast, for new photos").fill("Simulated")
    page.locator(".rail input[type=file]").set_input_files(demo_photo())
    page.get_by_role("heading", name="pile.jpg").wait_for()
    page.get_by_role("button", name="Type it").click()
    page.get_by_label("Millimetres per pixel").fill("3")
    timed(page, lambda: page.keyboard.press("Enter"), "[data-figure]")
    page.wait_for_timeout(500)
    page.screenshot(path=path)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        if not sys.argv[1:]:
            prepare(Path(name))
        with serving(Path(name)) as address:
            flags = ["--disable-background-networking", "--disable-component-update"]
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=flags
            )
            tab = browser.new_page(viewport={"width": 1366, "height": 768})
            tab.goto(address)
            screenshot(tab, sys.argv[1]) if sys.argv[1:] else main(tab, Path(name))
