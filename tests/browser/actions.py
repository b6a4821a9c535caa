"""What a user does in a page, and what they then see."""

import csv
from pathlib import Path

# The drawn pixels in the left and the right half of a canvas, above its captions.
_INK = """async canvas => {
  for (const _ of [0, 1]) await new Promise(requestAnimationFrame);
  const {width, height} = canvas;
  const pixels = canvas.getContext("2d").getImageData(0, 0, width, height).data;
  const ink = [0, 0];
  for (let at = 0; at < width * (height - 18); at++) {
    if (pixels[4 * at + 3]) ink[at % width < width / 2 ? 0 : 1]++;
  }
  return ink;
}"""


def ink(canvas):
    return canvas.evaluate(_INK)


def picture(page):
    return page.locator("#stage").evaluate("canvas => canvas.toDataURL()")


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def save_marks(page, path):
    with page.expect_download() as download:
        page.locator("#save").click()
    download.value.save_as(path)
    return Path(path)


def saved_marks(page, folder):
    """The saved file's rows, as (recording, label, start, stop)."""
    with save_marks(page, folder / "marks.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    return [(row["recording"], row["label"], int(row["start"]), int(row["stop"])) for row in rows]


def load_marks(page, path):
    """Gives what the page says about the file."""
    page.locator("#file").set_input_files(path)
    page.wait_for_function("() => !document.getElementById('file').value")
    return page.locator("#status").text_content()


def drag_on_strip(page, start, stop):
    """From one frame to another, with the mouse."""
    box = page.locator("#strip").bounding_box()
    first, last = (box["x"] + page.evaluate("frame => stripPlace(frame)", f) for f in (start, stop))
    page.mouse.move(first, box["y"] + 50)
    page.mouse.down()
    page.mouse.move(last, box["y"] + 50, steps=2)
    page.mouse.up()


def shown_range(page):
    return tuple(int(page.locator(end).input_value()) for end in ("#start", "#stop"))


def verdicts(page):
    """A letter for each card: a, r or u."""
    return page.locator("article").evaluate_all(
        "all => all.map(c => c.dataset.verdict[0]).join('')"
    )
