import pytest

ANNOTATOR = (
    "Caltech Behavior Annotator - Annotation File\n\nConfiguration file:\nother o\nsniff s\n\n"
    "S1: start    end     type\n-----------------------------\n"
    "     1    30    other\n    31    75    sniff\n    76   300    other\n\n"
    "S2: start    end     type\n-----------------------------\n"
    "     1    60    base\n    61    61    bite\n"
)
BENTO = (
    "Bento annotation file\nMovie file(s): a.seq\n\nStimulus name:\nAnnotation start frame: {}\n"
    "Annotation stop frame: 300\nAnnotation framerate: 25.000000\n\nList of channels:\nCh1\n\n"
    "List of annotations:\nsniff\nbite\n\nCh1----------\n>sniff\nStart\t Stop\t Duration \n{}\n\n"
    "Ch2----------\n>bite\nStart\t Stop\t Duration \n{}\n"
)


@pytest.mark.parametrize(
    "text",
    [
        ANNOTATOR,
        BENTO.format(1, "31\t75\t45", "61\t61\t1"),
        BENTO.format(1, "1.24\t3\t1.8", "2.44\t2.44\t0.04"),
    ],
)
def test_frames_count_from_one_and_include_the_last(read, text):
    assert read(text) == [("sniff", 30, 75), ("bite", 60, 61)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ANNOTATOR + "62 sniff\n", "line 17: expected a first frame"),
        (ANNOTATOR + "70 62 sniff\n", "ends before it starts"),
        (BENTO.format(500, "31\t75\t45", ""), "begin at frame 500"),
    ],
)
def test_a_fault_is_named(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)
