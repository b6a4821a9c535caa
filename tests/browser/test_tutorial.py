"""The tutorial's whole loop: view, select, search, mark, refine, train and detect."""

import poseseek as ps
from tests.browser.actions import saved_marks
from tests.browser.tutorial import follow

# Where the performer whom the detector has not seen waves.
WAVES = [(310, 355), (627, 675), (1348, 1401)]


def test_the_tutorial_leads_to_a_detector_that_finds_the_waves(run, show, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def succeed(*words):
        status, _, complaints = run(*words)
        assert status == 0
        assert all(line.startswith("wrote: ") for line in complaints.splitlines())

    page = follow(succeed, show)
    takes = [ps.load(path) for path in ps.io.find_recordings("takes")]
    labels = [mark.label for mark in ps.load_annotations("marks.csv", takes)]
    assert (labels.count("wave"), labels.count(None)) == (9, 1 + 20)
    scores = [int(text[:-1]) for text in page.locator(".score").all_text_contents()]
    assert scores == sorted(scores)
    page.get_by_text("Accept the rest").click()
    found = [
        ps.Annotation(label, name, *span) for name, label, *span in saved_marks(page, tmp_path)
    ]
    assert len(found) == len(WAVES)
    for event, (start, stop) in zip(found, WAVES, strict=True):
        assert (event.label, event.recording) == ("wave", "new/di.npz")
        assert event.start < (start + stop) / 2 < event.stop
