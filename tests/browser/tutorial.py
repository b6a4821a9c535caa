"""Follows docs/tutorial.md in Chromium: its commands as they are written, and its clicks.

Run as a program, it makes the pictures of the tutorial and of the README. That needs Pillow and the
Inter font:

    python -m tests.browser.tutorial
"""

import io
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.browser.actions import drag_on_strip, ink, press, save_marks, verdicts

DOCS = Path(__file__).parents[2].absolute() / "docs"


def commands():
    text = (DOCS / "tutorial.md").read_text(encoding="utf-8")
    return re.findall(r"^poseseek .*", text, re.MULTILINE)


def follow(run, show, picture=lambda page, name: None):
    """In the working folder. `run` takes a command's words, and `show` opens a page's path."""
    demo, view, search, refine, train, detect = commands()

    def enter(command):
        return run(*shlex.split(command)[1:])

    enter(demo)
    enter(view)
    page = show(Path("view.html"))
    drag_on_strip(page, *map(int, re.search(r"@(\d+):(\d+)", search).groups()))
    press(page, "Shift+ArrowLeft")
    assert page.locator("#command").text_content() == search
    picture(page, "tutorial-view")

    enter(search)
    page = show(Path("matches.html"))
    page.locator(".group input").fill("wave")
    press(page, "Enter" + " a" * 9)
    picture(page, "tutorial-marks")
    press(page, "r")
    save_marks(page, "marks.csv")

    enter(refine)
    page = show(Path("refined.html"))
    assert verdicts(page).startswith("a" * 9 + "u")
    page.get_by_text("Reject the rest").click()
    save_marks(page, "marks.csv")

    enter(train)
    enter(detect)
    page = show(Path("events.html"))
    picture(page, "tutorial-events")
    return page


def _picture(page, name):
    from PIL import Image

    page.mouse.move(0, 0)
    ink(page.locator("#stage"))  # which waits until the page is drawn
    shot = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    shot.quantize(256, Image.Quantize.MAXCOVERAGE).save(DOCS / f"images/{name}.png", optimize=True)


def main():
    from playwright.sync_api import sync_playwright

    def run(*words):
        subprocess.run([sys.executable, "-m", "poseseek", *words], check=True)

    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        os.chdir(folder)
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(
            viewport={"width": 1200, "height": 740},
            device_scale_factor=1.5,
            reduced_motion="reduce",
        )

        def show(path):
            page.goto(path.absolute().as_uri())
            return page

        follow(run, show, _picture)
        run("demo", "--report", "demo.html")
        press(show(Path("demo.html")), "a")
        _picture(page, "demo")


if __name__ == "__main__":
    main()
