import pytest

from poseseek import Annotation
from poseseek.pose.labels import annotations_by_recording


def place(recordings, name):
    found = annotations_by_recording(recordings, [Annotation("wave", name, 1, 2)])
    return [len(own) for own in found].index(1)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("day1/take.csv", 0),
        ("/data/day2/take.csv", 1),
        (r"C:\data\day2\take.csv", 1),
        ("day2/take", 1),
        ("other.v2", 2),
        ("other.v2.h5", 2),
        ("#3", 3),
        ("two.csv, person bo", 5),
        ("two, person ann", 4),
    ],
)
def test_a_name_finds_its_recording(blank, name, expected):
    recordings = list(map(blank, ["day1/take.csv", "day2/take.csv", "in/other.v2.h5", None]))
    recordings += [blank("two.csv", person=person) for person in ("ann", "bo")]
    assert place(recordings, name) == expected


def test_a_dict_gives_the_names(blank):
    assert place({7: blank(), "b": blank()}, "b") == 1
    assert place({7: blank(), "b": blank()}, "7") == 0


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("take", "ambiguous.*'day1/take.csv', 'day2/take.csv'"),
        ("two.csv", "ambiguous.*'two.csv, person ann'"),
        ("day3/take.csv", "unknown recording"),
        ("two.csv, person cy", "unknown recording"),
    ],
)
def test_a_name_must_find_one(blank, name, message):
    recordings = [blank("day1/take.csv"), blank("day2/take.csv")]
    recordings += [blank("two.csv", person=person) for person in ("ann", "bo")]
    with pytest.raises(ValueError, match=message):
        place(recordings, name)


def test_an_end_within_a_second_is_clipped(blank):
    marks = [Annotation("a", "take", 290, 329), Annotation("b", "take", 300, 310)]
    assert annotations_by_recording(blank(), marks) == [[Annotation("a", "take.csv", 290, 300)]]
    with pytest.raises(ValueError, match=r"ends at frame 330 .* has 300 frames"):
        annotations_by_recording(blank(), [Annotation("a", "take", 290, 330)])


@pytest.mark.parametrize("frames", [(5, 5), (-1, 5), (1.5, 3), (7, 3)])
def test_ranges_are_whole_and_forwards(blank, frames):
    with pytest.raises(ValueError, match="0 <= start < stop"):
        annotations_by_recording(blank(), [Annotation("a", "take", *frames)])
