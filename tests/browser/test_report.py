"""What a report shows."""

import pytest

import poseseek as ps
from tests.browser.actions import ink, picture, press, saved_marks, verdicts
from tests.outputs.scenes import MARKUP, SCENES, scene, take, wave


def report_of(query, recordings, **options):
    return ps.report(ps.search(query, recordings, **options))


@pytest.mark.parametrize("kind", SCENES)
def test_both_figures_the_cards_and_the_timeline_are_drawn(show, kind):
    page = show(report_of(*scene(kind), k=3))
    assert page.locator("article").count() == page.locator(".chart button").count() == 3
    assert min(ink(page.locator(".chart canvas"))) > 200
    if int(page.locator("#now").inner_text().split()[-1]) % 17 == 0:  # "gaps" has no pose there
        press(page, ".")
    assert min(ink(page.locator("#stage"))) > 200
    assert sum(ink(page.locator("article canvas").first)) > 100
    assert page.locator("#turn").is_visible() == (kind != "2D")


def test_it_plays_and_every_card_keeps_in_step(show):
    matches = ps.search(wave(), take(), k=3)
    page = show(ps.report(matches), motion="no-preference")
    page.wait_for_function(f"() => player.frame > {matches[0].start + 3}")
    press(page, "Space")
    assert page.locator("#play").inner_text() == "Play"
    paths = [ps.explain(wave(), take(), match).frames for match in matches]
    for step in (0, 20, -1):
        page.evaluate("frame => seek(frame)", int(paths[0][step]))
        frames = page.evaluate("() => data.clips.map(frameOnCard)")
        assert frames == pytest.approx([path[step] for path in paths], abs=2)


def test_each_control_changes_the_picture(show):
    page = show(report_of(wave(), take(), k=3))
    stage, pictures = page.locator("#stage"), [picture(page)]
    for change in (
        lambda: page.locator("#strip").click(position={"x": 150, "y": 8}),
        lambda: page.locator("#overlay").check(),
        lambda: page.locator("#turn").fill("60"),
        lambda: stage.drag_to(stage, target_position={"x": 20, "y": 50}),
        lambda: page.emulate_media(color_scheme="dark") or ink(stage),
        lambda: page.locator(".chart button").nth(1).click(),
    ):
        change()
        pictures.append(picture(page))
    assert len(set(pictures)) == 7
    assert page.locator("article[aria-current] .rank").inner_text() == "2"


def test_names_stay_text_also_on_a_phone(show):
    query, recording = scene("custom")
    page = show(report_of(query.replace(name=MARKUP), {MARKUP: recording}), width=360)
    assert page.title() == page.locator("h1").inner_text() == f"Matches for {MARKUP}"
    assert page.locator("#name").get_attribute("title") == MARKUP
    page.locator("article canvas").nth(2).click()
    assert page.locator(".cards #inspector #rank").inner_text() == "3"
    assert MARKUP in page.locator("#parts span").all_text_contents()
    assert page.locator("img").count() == 0
    assert page.evaluate("() => document.documentElement.scrollWidth") == 360


def test_without_a_match_the_query_still_plays(show):
    page = show(report_of(wave(), take(), max_distance=0))
    assert page.locator("#summary").inner_text().startswith("No match")
    assert sum(ink(page.locator("#stage"))) > 200
    assert show(ps.report([], take())).locator("#summary").inner_text() == "No event"


def test_the_notebook_displays(show):
    matches = ps.search(wave(), take(), k=2)
    shown = [wave(), matches, ps.report(wave(), take(), matches)]
    page = show("<meta charset=utf-8>" + "".join(thing._repr_html_() for thing in shown))
    assert page.locator("img").evaluate("picture => picture.naturalWidth") > 300
    assert page.locator("tbody tr").count() == 2
    frame = page.frame_locator("iframe")
    frame.locator("#accept").click()
    assert frame.locator("#tally").inner_text() == "1 mark · unsaved, and lost on reload"


def test_each_group_gets_its_own_label(show, tmp_path):
    recording = take()
    waves, others = ps.search(wave(), recording, k=2), ps.search(recording[170:230], recording, k=1)
    page = show(ps.viz.report_groups({MARKUP: waves, "Motif 2": others}, recording))
    assert page.locator(".group h2").all_text_contents() == [MARKUP, "Motif 2"]
    page.locator(".group input").first.fill("wave")
    for button in page.get_by_text("Accept the rest").all():
        button.click()
    expected = [("wave", m.start) for m in waves] + [("Motif 2", others[0].start)]
    assert {row[1:3] for row in saved_marks(page, tmp_path)} == set(expected)


def test_accepted_clips_of_a_motif_get_the_label_of_its_annotations(show, tmp_path):
    takes = ps.synthetic.perform([("wave", 1), ("kick", 1)] * 3)
    motifs = ps.discover(takes.recordings, k=2)
    page = show(ps.report(motifs))
    for button in page.get_by_text("Accept the rest").all():
        button.click()
    expected = {(each.label, each.start) for each in motifs.annotations()}
    assert {row[1:3] for row in saved_marks(page, tmp_path)} == expected


def test_500_events_come_least_sure_first_and_only_those_in_view_are_drawn(show, tmp_path):
    events = [ps.Detection("ab"[n % 2], "take", n, n + 9, 0, 0, 1 - n / 600) for n in range(510)]
    page = show(ps.report(events, take()))
    assert page.locator("#summary").inner_text().startswith("The 500 least sure of 510 events")
    press(page, "a r")
    page.locator("#show-label").select_option("a")
    page.get_by_text("Reject the rest").click()
    assert verdicts(page) == "ar" + "ur" * 249
    assert saved_marks(page, tmp_path)[-2:] == [("take", "", 508, 517), ("take", "b", 509, 518)]
    assert ink(page.locator("article canvas").last) == [0, 0]
