"""What the plots and the notebook displays have in common with the report."""

from poseseek.pose import PoseSequence
from poseseek.retrieval import Match
from poseseek.retrieval.results import track_name

BLUE, LIGHT_BLUE, ORANGE, GREY = "#2563eb", "#8db4f8", "#ea6a12", "#8491a5"


def readable(text: str, most: int = 200) -> str:
    """The last `most` characters of a text, with unprintable ones written as escapes."""
    text = text if len(text) <= most else "…" + text[-most:]
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def label(of: Match | PoseSequence) -> str:
    """The recording's name and person, as a caption."""
    name = readable((of.recording if isinstance(of, Match) else of.name) or "")
    return track_name(name, of.person and readable(of.person))
