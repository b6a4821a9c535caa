"""The report in Chromium. These need the `chromium` program and the `playwright` package."""

import shutil

import pytest

import poseseek as ps
from tests.outputs.scenes import MARKUP, SCENES, scene, take, wave

sync_api = pytest.importorskip("playwright.sync_api")

# The drawn pixels in the left and the right half of a canvas, and the top-most drawn row.
INK = """canvas => {
  const {width, height} = canvas;
  const pixels = canvas.getContext("2d").getImageData(0, 0, width, height).data;
  const ink = [0, 0, height];
  for (let at = 0; at < width * height; at++) {
    if (!pixels[4 * at + 3]) continue;
    ink[at % width < width / 2 ? 0 : 1]++;
    ink[2] = Math.min(ink[2], Math.floor(at / width));
  }
  return ink;
}"""


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")):
        pytest.skip("install chromium")
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a page, which must raise no error and fetch nothing."""
    context, faults = browser.new_context(offline=True), []

    def opened(html, *, motion="reduce", width=1200):
        (path := tmp_path / "page.html").write_text(html, encoding="utf-8")
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 900})
        page.emulate_media(reduced_motion=motion)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        page.on("request", lambda r: r.url != path.as_uri() and faults.append(r.url))
        page.goto(path.as_uri())
        return page

    yield opened
    context.close()
    assert not faults


def html_of(query, recordings, **options):
    return ps.report(query, recordings, ps.search(query, recordings, **options)).html


def picture(page):
    return page.locator(".figures").first.evaluate("canvas => canvas.toDataURL()")


@pytest.mark.parametrize("kind", SCENES)
def test_both_figures_and_the_timeline_are_drawn(show, kind):
    page = show(html_of(*scene(kind), k=3))
    assert page.locator("article").count() == page.locator(".chart button").count() == 3
    assert min(page.locator(".chart canvas").evaluate(INK)[:2]) > 200
    for card in page.locator("article").all():
        left, right, top = card.locator(".figures").evaluate(INK)
        frame = card.locator(".frame").inner_text()
        is_blank = kind == "gaps" and int(frame.split()[-1]) % 17 == 0
        assert left > 200
        assert (right < 200) == frame.startswith("No pose") == is_blank
        assert top > 0
    assert page.locator("#turn").is_visible() == (kind != "2D")


def test_it_plays_and_the_slider_keeps_the_match_in_step(show):
    matches = ps.search(wave(), take(), k=3)
    page = show(ps.report(wave(), take(), matches).html, motion="no-preference")
    page.wait_for_function("() => document.getElementById('phase').value > 0.1")
    for phase, step in (("0", 0), ("0.339", 20), ("1", -1)):
        page.locator("#phase").fill(phase)
        frames = [ps.explain(wave(), take(), match).frames[step] for match in matches]
        assert page.locator(".frame").all_inner_texts() == [f"Match, frame {f}" for f in frames]
    assert page.locator("#play").inner_text() == "Play"


def test_each_control_changes_the_picture(show):
    page = show(html_of(wave(), take(), k=3))
    pictures = [picture(page)]
    for change in (
        lambda: page.locator("#phase").fill("0.1"),
        lambda: page.locator("#overlay").check(),
        lambda: page.locator("#turn").fill("60"),
        lambda: page.locator(".figures").first.drag_to(
            page.locator(".figures").first, target_position={"x": 20, "y": 50}
        ),
    ):
        change()
        pictures.append(picture(page))
    assert len(set(pictures)) == 5
    page.locator(".chart button").nth(1).click()
    assert page.locator("article:focus .rank").inner_text() == "2"


def test_names_stay_text_also_on_a_phone(show):
    query, recording = scene("custom")
    page = show(html_of(query.replace(name=MARKUP), {MARKUP: recording}), width=360)
    assert page.title() == page.locator("h1").inner_text() == f"Matches for {MARKUP}"
    assert page.locator("figcaption").inner_text() == MARKUP
    assert MARKUP in page.locator(".parts span").all_text_contents()
    assert page.locator("img").count() == 0
    assert page.evaluate("() => document.documentElement.scrollWidth") == 360


def test_cards_drop_only_the_folders_that_all_names_share(show):
    page = show(html_of(wave(), {"data/s01/take.csv": take(), "data/s02/take.csv": take(3)}))
    assert set(page.locator("h3").all_inner_texts()) == {"s01/take.csv", "s02/take.csv"}


def test_without_a_match_the_query_still_plays(show):
    page = show(html_of(wave(), take(), max_distance=0))
    assert page.locator("#summary").inner_text().startswith("No match")
    assert sum(page.locator(".figures").evaluate(INK)[:2]) > 200


def test_the_notebook_displays(show):
    matches = ps.search(wave(), take(), k=2)
    shown = [wave(), matches, ps.report(wave(), take(), matches)]
    page = show("<meta charset=utf-8>" + "".join(thing._repr_html_() for thing in shown))
    assert page.locator("img").evaluate("picture => picture.naturalWidth") > 300
    assert page.locator("tbody tr").count() == 2
    sync_api.expect(page.frame_locator("iframe").locator("article")).to_have_count(2)
