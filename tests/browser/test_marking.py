"""Marks in a report: making them, keeping them, and their file."""

import pytest

import poseseek as ps
from tests.browser.actions import (
    drag_on_strip,
    load_marks,
    press,
    save_marks,
    saved_marks,
    shown_range,
    verdicts,
)
from tests.outputs.scenes import MARKUP, take, wave


@pytest.fixture(scope="module")
def matches():
    return ps.search(wave(), take(), k=4)


def row(match, label):
    return match.recording, label, match.start, match.stop


def test_keys_and_clicks_give_verdicts(show, matches, tmp_path):
    page = show(ps.report(matches))
    press(page, "a r a ArrowLeft u")
    assert verdicts(page) == "aruu"
    last = page.locator("article").last
    last.get_by_label("Reject").click()
    assert verdicts(page) == "arur"
    last.get_by_label("Reject").click()
    assert verdicts(page) == "aruu"
    press(page, "Space Space z")  # Space plays, and does not press the clicked button again
    assert verdicts(page) == "arur"
    press(page, "Shift+L w a r m Enter")  # letters in a label are no shortcuts
    expected = {row(matches[0], "warm"), row(matches[1], ""), row(matches[3], "")}
    assert set(saved_marks(page, tmp_path)) == expected
    assert page.locator("#tally").inner_text() == "3 marks · 2 rejected"
    page.locator("#show").select_option("unmarked")
    assert page.locator("article:visible .rank").all_inner_texts() == ["3"]


def test_ends_move_by_dragging_by_key_and_by_number(show, matches, tmp_path):
    page, (start, stop) = show(ps.report(matches)), (matches[0].start, matches[0].stop)
    drag_on_strip(page, start, start - 7)
    assert (shown_range(page), verdicts(page)) == ((start - 7, stop), "auuu")
    press(page, ". . i")
    assert shown_range(page) == (start - 5, stop)
    page.locator("#stop").fill("99999")
    page.locator("#next").click()  # which must not take the edit to the next clip
    assert saved_marks(page, tmp_path) == [("take", "gesture", start - 5, len(take()))]


def test_marks_survive_a_reload_but_stay_out_of_other_reports(show, matches):
    page = show(ps.report(matches))
    press(page, "a r")
    page.reload()
    assert (verdicts(page), page.locator("#rank").inner_text()) == ("aruu", "3")
    assert verdicts(show(ps.report(matches[:3]))) == "uuu"  # at the same address
    assert verdicts(show(ps.report(matches))) == "aruu"


def test_the_file_is_read_back_with_names_and_labels_as_they_were(show, tmp_path):
    name, label = f'=1+1,"é"\n{MARKUP}', f'@SUM("a,b") {MARKUP}'
    people = [take(seed, name).replace(person=person) for seed, person in ((2, "1"), (3, "2"))]
    matches = ps.search(wave(), people, k=6)
    page = show(ps.report(matches))
    page.locator(".group input").fill(label)
    press(page, "Enter . i a r a a a a")
    rows = saved_marks(page, tmp_path)
    assert {row[:2] for row in rows} >= {(f"'{name}, person {n}", f"'{label}") for n in "12"}
    page.evaluate("() => localStorage.clear()")
    page.reload()
    assert load_marks(page, tmp_path / "marks.csv") == "Loaded 6 new marks from marks.csv."
    assert load_marks(page, tmp_path / "marks.csv") == "Loaded 0 new marks from marks.csv."
    assert (verdicts(page), page.locator(".group input").input_value()) == ("araaaa", label)
    assert saved_marks(page, tmp_path) == rows
    assert page.locator("img").count() == 0


def test_a_second_round_keeps_the_first_rounds_marks(show, matches, tmp_path):
    earlier = [
        ps.Annotation(label, "take", m.start, m.stop)
        for label, m in zip(("wave", None), matches[::3], strict=True)
    ]
    page = show(ps.report(matches[:3], marks=earlier))
    assert verdicts(page) == "auu"
    press(page, "a")
    added = ps.Annotation("wave", "take", matches[1].start, matches[1].stop)
    path = save_marks(page, tmp_path / "marks.csv")
    assert set(ps.load_annotations(path, take())) == {*earlier, added}


def test_a_wrong_file_changes_nothing(show, matches, tmp_path):
    page, path = show(ps.report(matches)), tmp_path / "other.csv"
    for text, cause in [
        ("x,y\n1,2\n", "expected the columns recording, label, start, stop"),
        ("recording,label,start,stop\ntake,a,1,5\ntake,a,5,1.5\n", "row 3 needs whole frames"),
        ('recording,label,start,stop\n"take', "row 2 needs whole frames"),
    ]:
        path.write_text(text)
        assert cause in load_marks(page, path)
        assert page.locator("#tally").inner_text() == "No marks"
