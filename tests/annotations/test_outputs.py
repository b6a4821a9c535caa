import csv
import json

import pytest

import poseseek as ps
from poseseek import Annotation
from tests.annotations.test_elan import aligned, document, referring, tier


def detection(label, recording, start, stop, person=None):
    return ps.Detection(label, recording, start, stop, start / 30, stop / 30, 0.75, person)


def ordered(marks):
    return sorted(marks, key=lambda mark: (mark.recording, mark.start, mark.label))


@pytest.fixture
def recordings(blank):
    people = [blank("day1/two.csv", person=person) for person in ("ann", "bo")]
    return [blank("day1/a.csv"), blank("day2/a.csv"), *people]


FOUND = [
    detection("start", "day1/a.csv", 30, 60),
    detection("=stop", "day1/a.csv", 45, 300),
    detection("start", "day1/a.csv", 90, 150),
    detection("stop", "day1/two.csv", 0, 30, "bo"),
]
MARKS = [
    Annotation("start", "day1/a.csv", 30, 60),
    Annotation("=stop", "day1/a.csv", 45, 300),
    Annotation("start", "day1/a.csv", 90, 150),
    Annotation("stop", "day1/two.csv, person bo", 0, 30),
]


@pytest.mark.parametrize("name", ["all", "{name}"])
@pytest.mark.parametrize(
    ("save", "ending"),
    [
        *(("save_detections", ending) for ending in (".csv", ".json", ".eaf")),
        ("save_frame_table", ".csv"),
    ],
)
def test_each_output_reads_back_and_is_replaced(tmp_path, recordings, save, ending, name):
    for found in ([], FOUND):
        files = getattr(ps, save)(tmp_path / f"{name}{ending}", found, recordings)
    stems = ["all"] if name == "all" else ["day1_a", "day2_a", "day1_two"]
    assert [file.stem for file in files] == stems
    # An ELAN file without a video says by its own name which recording it is for.
    own = [recordings] if name == "all" else [recordings[:1], recordings[1:2], recordings[2:]]
    loaded = [
        m for file, its in zip(files, own, strict=True) for m in ps.load_annotations(file, its)
    ]
    assert ordered(loaded) == MARKS


@pytest.mark.parametrize("save", ["save_detections", "save_frame_table", "save_tally"])
def test_other_files_are_never_replaced(tmp_path, recordings, save):
    (tmp_path / "day2_a.csv").write_text("my own")
    with pytest.raises(FileExistsError):
        getattr(ps, save)(tmp_path / "{name}.csv", FOUND, recordings)
    assert [path.name for path in tmp_path.iterdir()] == ["day2_a.csv"]


def test_json_has_every_field(tmp_path, recordings):
    [file] = ps.save_detections(tmp_path / "found.json", FOUND, recordings)
    assert [ps.Detection(**record) for record in json.loads(file.read_text())] == FOUND


def test_counts_and_durations(tmp_path, recordings):
    rows = ps.tally(FOUND, recordings, labels=["never"])
    assert len(rows) == 4 * 4
    assert rows[2] == ("day1/a.csv", None, "start", 2, 3.0, 0.3, 1.5, 1.0)
    assert rows[1] == ("day1/a.csv", None, "never", 0, 0.0, 0.0, None, None)
    files = ps.save_tally(tmp_path / "new/{name}.csv", FOUND, recordings)
    with files[2].open(encoding="utf-8-sig") as file:
        saved = [(row["person"], row["label"], row["bouts"]) for row in csv.DictReader(file)]
    assert (saved[0], saved[-1]) == (("ann", "'=stop", "0"), ("bo", "stop", "1"))


def test_tiers_are_added_to_a_copy(tmp_path, blank):
    media = (
        '<MEDIA_DESCRIPTOR MEDIA_URL="file:///v/a.mp4" RELATIVE_MEDIA_URL="./a.mp4" '
        'TIME_ORIGIN="500"/>'
    )
    text = document(
        tier("gloss", aligned("A", 1000, "u", "a7"), aligned("B", "u", 3000, "a8")),
        tier("note", referring("a9", "a7"), more='PARENT_REF="gloss"'),
        media=media,
    )
    (original := tmp_path / "session.eaf").write_text(text)
    take, found = blank("day1/a.csv"), FOUND[:3]
    before = ps.load_annotations(original, take)
    [copy] = ps.save_detections(tmp_path / "copies/{name}.eaf", found, take, add_to=tmp_path)
    assert original.read_text() == text
    assert ps.load_annotations(copy, take, tiers=["gloss", "note"]) == before
    assert ps.load_annotations(copy, take, tiers="* (detected)") == MARKS[:3]
    assert 'RELATIVE_MEDIA_URL="./../a.mp4"' in copy.read_text()
    assert 'ANNOTATION_ID="a10"' in copy.read_text()
    with pytest.raises(ValueError, match="never changed"):
        ps.save_detections(original, found, take, add_to=original)
    with pytest.raises(ValueError, match=r"one ELAN file for 'b\.csv' in .* found none"):
        ps.save_detections(tmp_path / "{name}.eaf", found, [take, blank("b.csv")], add_to=original)


def test_an_ethogram_has_a_bar_for_each_event(recordings):
    figure = pytest.importorskip("matplotlib.figure").Figure()
    ax = ps.viz.plot_ethogram(FOUND[:3], recordings[0], ax=figure.subplots())
    assert [tick.get_text() for tick in ax.get_yticklabels()] == ["=stop", "start"]
    extents = [path.get_extents() for bars in ax.collections[1:] for path in bars.get_paths()]
    assert sorted((box.x0, box.x1, int(box.y0)) for box in extents) == [
        *((1, 2, 1), (1.5, 10, 0), (3, 5, 1))
    ]
    ax = ps.viz.plot_ethogram(FOUND, recordings, annotations=MARKS, ax=figure.subplots())
    legend = [text.get_text() for text in ax.get_legend().get_texts()]
    assert (len(ax.get_yticks()), legend) == (4, ["=stop", "start", "stop", "marked"])
