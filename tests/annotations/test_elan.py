import pytest

import poseseek as ps
from poseseek.io import LoadWarning


def document(*tiers, media=""):
    """Slots are named after their milliseconds. The slots u and v have no time."""
    slots = (f'<TIME_SLOT TIME_SLOT_ID="{ms}" TIME_VALUE="{ms}"/>' for ms in range(0, 9000, 1000))
    return (
        f'<?xml version="1.0"?><ANNOTATION_DOCUMENT><HEADER>{media}</HEADER><TIME_ORDER>'
        f'{"".join(slots)}<TIME_SLOT TIME_SLOT_ID="u"/><TIME_SLOT TIME_SLOT_ID="v"/></TIME_ORDER>'
        f"{''.join(tiers)}</ANNOTATION_DOCUMENT>"
    )


def tier(name, *annotations, more=""):
    inner = "".join(f"<ANNOTATION>{each}</ANNOTATION>" for each in annotations)
    return f'<TIER TIER_ID="{name}" {more}>{inner}</TIER>'


def aligned(value, start, stop, name="a"):
    return (
        f'<ALIGNABLE_ANNOTATION ANNOTATION_ID="{name}" TIME_SLOT_REF1="{start}" '
        f'TIME_SLOT_REF2="{stop}"><ANNOTATION_VALUE>{value}</ANNOTATION_VALUE>'
        "</ALIGNABLE_ANNOTATION>"
    )


def referring(value, parent, more=""):
    return (
        f'<REF_ANNOTATION ANNOTATION_ID="{value}" ANNOTATION_REF="{parent}" {more}>'
        f"<ANNOTATION_VALUE>{value}</ANNOTATION_VALUE></REF_ANNOTATION>"
    )


def test_labels_are_values_or_tiers(read):
    text = document(
        tier("gloss", aligned("R&amp;D", 1000, 2000)),
        tier("nod", aligned("", 2000, 3000)),
        tier("blink", aligned("x", 3000, 4000)),
    )
    assert read(text) == [("R&D", 30, 60), ("nod", 60, 90), ("blink", 90, 120)]
    assert read(text, tiers="gl*", labels_from="tiers") == [("gloss", 30, 60)]
    assert read(text, tiers=["blink"], labels_from="values") == [("x", 90, 120)]
    with pytest.raises(ValueError, match="no tier 'hand': its tiers are 'gloss'"):
        read(text, tiers="hand")


def test_dependent_tiers_take_their_times_from_above(read):
    text = document(
        tier("kind", referring("c", "b"), more='PARENT_REF="parts"'),
        tier(
            "parts",
            referring("b", "p", 'PREVIOUS_ANNOTATION="a"'),
            referring("a", "p"),
            more='PARENT_REF="segments"',
        ),
        tier("unfilled", referring("", "p"), more='PARENT_REF="segments"'),
        tier("segments", aligned("", 1000, 3000, "p")),
    )
    assert sorted(read(text)) == [("a", 30, 60), ("b", 60, 90), ("c", 60, 90)]


def test_unaligned_slots_divide_their_parent(read):
    parts = aligned("hold", "u", "v"), aligned("rise", 1000, "u"), aligned("fall", "v", 4000)
    text = document(tier("phases", *parts))
    assert read(text) == [("rise", 30, 60), ("hold", 60, 90), ("fall", 90, 120)]
    with pytest.warns(LoadWarning, match="lack a value or a time"):
        assert read(document(tier("phases", parts[0]))) == []


def test_each_camera_has_its_origin(read, blank):
    media = (
        '<MEDIA_DESCRIPTOR MEDIA_URL="file:///v/front%20view.mp4" TIME_ORIGIN="500"/>'
        '<MEDIA_DESCRIPTOR MEDIA_URL="file:///v/side.mp4" TIME_ORIGIN="2000"/>'
    )
    text = document(tier("gloss", aligned("A", 1000, 2000)), media=media)
    assert read(text) == [("A", 45, 75)]
    assert read(text, [blank("front view.csv"), blank("side.csv")]) == [
        ("front view.csv", "A", 45, 75),
        ("side.csv", "A", 90, 120),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('<?xml version="1.0"?><!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', "no DOCTYPE"),
        ('<?xml version="1.0"?><svg/>', "got the XML element 'svg'"),
        (document()[:-9], "damaged"),
        (document("<a>" * 99), "deep"),
        (document(tier("t", aligned("a", 1, 2))), "time slot '1'"),
        (document(tier("t", more='PARENT_REF="t"')), "own ancestors"),
    ],
)
def test_a_fault_is_named(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_files_pass_to_and_from_pympi(tmp_path, blank):
    elan = pytest.importorskip("pympi").Elan
    theirs = elan.Eaf()
    theirs.add_annotation("default", 1000, 2500, "wave")
    theirs.to_file(str(tmp_path / "theirs.eaf"))
    marks = ps.load_annotations(tmp_path / "theirs.eaf", blank())
    assert marks == [ps.Annotation("wave", "take.csv", 30, 75)]
    ps.save_annotations(tmp_path / "ours.eaf", marks, blank())
    ours = elan.Eaf(str(tmp_path / "ours.eaf"))
    assert ours.get_annotation_data_for_tier("wave") == [(1000, 2500, "wave")]
    found = [ps.Detection("nod", "take.csv", 0, 15, 0.0, 0.5, 0.9)]
    ps.save_detections(tmp_path / "both.eaf", found, blank(), add_to=tmp_path / "theirs.eaf")
    both = elan.Eaf(str(tmp_path / "both.eaf"))
    assert list(map(both.get_annotation_data_for_tier, ["default", "nod (detected)"])) == [
        [(1000, 2500, "wave")],
        [(0, 500, "nod")],
    ]
