"""Which of the user's ELAN files belongs to each recording."""

from pathlib import Path

from poseseek.io.annotations import eaf
from poseseek.io.annotations.finding import Finder
from poseseek.io.annotations.loading import label_files, places_by_name
from poseseek.pose import PoseSequence


def originals_of(path: Path, recordings: list[PoseSequence]) -> list[tuple[Path, float]]:
    """For each recording its file, and the seconds into it at which that file's timeline begins.

    A file belongs to the recordings that it or its media are named like. A lone file belongs to a
    lone recording whatever their names.
    """
    is_folder, finder = path.is_dir(), Finder(recordings)
    files = label_files(path, recordings) if is_folder else [path]
    files = [file for file in files if not is_folder or file.suffix.lower() == ".eaf"]
    # For each recording, the files that are named like it, and those that only link its video.
    named: list[list[tuple[Path, float]]] = [[] for _ in recordings]
    linked: list[list[tuple[Path, float]]] = [[] for _ in recordings]
    for file, by_name in zip(files, places_by_name(files, finder), strict=True):
        try:
            media = eaf.media_of(eaf.parse(file.read_bytes()))
            finder.compare(each.name for each in media)
            shifts = {at: each.shift for each in media[::-1] for at in finder.places_of(each.name)}
        except ValueError as error:
            raise ValueError(f"{file}: {error}") from None
        if not is_folder and len({each.name for each in recordings}) == 1:
            by_name = list(range(len(recordings)))
        for place in by_name:
            named[place].append((file, shifts.get(place, media[0].shift if media else 0.0)))
        for place, shift in shifts.items():
            linked[place].append((file, shift))
    found = [these or those for these, those in zip(named, linked, strict=True)]
    for recording, own in zip(recordings, found, strict=True):
        if len(own) != 1:
            raise ValueError(
                f"expected one ELAN file for {recording.name!r} in {path}, found "
                + (" and ".join(str(file) for file, _ in own) or "none")
            )
    return [own[0] for own in found]
