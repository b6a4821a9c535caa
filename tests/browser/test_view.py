"""The viewer, and the video beside the skeleton."""

import shlex
from pathlib import Path

import numpy as np
import pytest

import poseseek as ps
from tests.browser.actions import drag_on_strip, ink, picture, press, saved_marks, shown_range
from tests.outputs.scenes import MARKUP, flat, take, wave


def test_a_range_is_selected_labelled_changed_and_removed(show, tmp_path):
    page = show(ps.view(take(), [ps.Annotation(MARKUP, "take", 300, 350)]))
    drag_on_strip(page, 100, 40)
    assert page.locator("#command").text_content() == "ps.search(recording[40:100], recordings)"
    press(page, "l w a v e Enter Shift+ArrowRight Shift+ArrowRight ArrowRight i . . o 2")
    labelled = [("take", "wave", 40, 100), ("take", "wave", 101, 104)]
    assert saved_marks(page, tmp_path) == [*labelled, ("take", MARKUP, 300, 350)]
    press(page, "b Delete n")
    assert shown_range(page) == (300, 350)
    drag_on_strip(page, 350, 360)
    press(page, "0")
    page.reload()
    assert saved_marks(page, tmp_path) == [labelled[0], ("take", "", 300, 360)]


def test_the_copied_command_finds_the_range_again(show, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = "-it's $(a) `b`;c@1.npz"
    ps.save(name, [take(2).replace(person="-a b"), take(3).replace(person="c")])
    assert run("view", "--fps", 25, "--drop", "left_foot,right_foot", "--", name)[0] == 0
    page = show(Path("view.html"))
    page.locator("#track").select_option(label=f"{name} · -a b")
    drag_on_strip(page, 40, 100)
    press(page, "c")
    program, *words = shlex.split(page.evaluate("() => navigator.clipboard.readText()"))
    assert (program, words[1]) == ("poseseek", f"./{name}@40:100")
    status, printed, _ = run(*words)
    assert status == 0
    assert all(cell in printed.splitlines()[1] for cell in ("-a b", "40:100", "1.60:4.00"))


def test_an_hour_of_two_people_opens_and_is_drawn_to_its_end(show):
    short = flat(take())
    joints = np.resize(short.joints, (108_000, 20, 2))
    passer_by = np.full_like(joints, np.nan)
    passer_by[-500:] = joints[:500] + np.array([150, 0])
    people = [short.replace(joints=j, person=who) for j, who in ((joints, "a"), (passer_by, "b"))]
    page = show(ps.view(people), width=360)
    alone = sum(ink(page.locator("#stage")))
    press(page, "End")
    assert page.locator("#now").inner_text() == "59:59.97 · frame 107999"
    assert sum(ink(page.locator("#stage"))) > 1.5 * alone > 200
    before = picture(page)
    press(page, "t")
    assert picture(page) != before
    assert page.evaluate("() => document.documentElement.scrollWidth") == 360


def test_a_pair_is_enlarged_when_the_two_meet(show):
    one = flat(take())
    apart = np.linspace(3000, 100, len(one))[:, None, None] * [0, 1]
    page = show(ps.view(ps.together([one, one.replace(joints=one.joints + apart)])))
    far = sum(ink(page.locator("#stage")))
    press(page, "End")
    assert sum(ink(page.locator("#stage"))) > 1.5 * far > 0


def write_video(path, frames, fps):
    av = pytest.importorskip("av")
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libvpx", fps, width=32, height=32)
        for frame in range(frames):
            grey = np.full((32, 32, 3), 2 * frame, np.uint8)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(grey)))
        container.mux(stream.encode())


@pytest.mark.parametrize("video_fps", [30, 25])
def test_the_video_follows_after_both_have_moved(show, tmp_path, video_fps):
    """At 25, the poses' rate of 30 is a wrong guess, as it is for many a tracker's file."""
    (tmp_path / "old/data").mkdir(parents=True)
    poses = tmp_path / "old/data/a #1?%é.npz"
    ps.save(poses, take()[:120])
    write_video(poses.with_suffix(".webm"), 120, video_fps)
    [match] = matches = ps.search(wave(), ps.load(poses), k=1)
    ps.report(matches).save(tmp_path / "old/page.html")
    page = show((tmp_path / "old").rename(tmp_path / "new") / "page.html")
    frame = (match.start + match.stop) // 2
    page.wait_for_function(f"() => Math.floor(video.currentTime * {video_fps}) === {frame}")
    press(page, ".")
    page.wait_for_function(f"() => Math.floor(video.currentTime * {video_fps}) === {frame + 1}")
    press(page, "Space")
    page.wait_for_function("() => !video.paused")
    assert page.locator("#video").is_visible()


def test_a_video_that_does_not_play_is_named(show, tmp_path):
    ps.save(tmp_path / "take.npz", take())
    (tmp_path / "take.mp4").write_text("no video")
    page = show(ps.view(ps.load(tmp_path / "take.npz")))
    page.locator("#video-note").wait_for()
    assert "take.mp4 does not play" in page.locator("#video-note").inner_text()
    assert sum(ink(page.locator("#stage"))) > 200
