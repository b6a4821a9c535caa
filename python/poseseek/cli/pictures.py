"""Pictures that a command writes."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from poseseek._checks import one_of
from poseseek.files import whole_file
from poseseek.io.errors import extra_module

if TYPE_CHECKING:
    from poseseek.outputs.per_recording import Output

# A picture may be replaced only if the same command wrote it, so a mark goes into its metadata. For
# each ending, this has the metadata field and a pattern for the bytes that Matplotlib writes before
# the mark. A picture that was saved again by an editor may keep the mark, but fails the pattern.
_FORMATS = {
    ".png": ("Software", rb"\x89PNG.{33}tEXtSoftware\0"),
    ".svg": ("Creator", rb"<\?xml[^>]*>\s*<!DOCTYPE svg[^>]*>\s*<svg[^>]*>\s*<metadata>.{0,999}"),
    ".pdf": ("Creator", rb"%PDF-1\.4\n%\xac\xdc \xab\xba\n.*/Creator \("),
}


@dataclass(frozen=True)
class Pictures:
    """The pictures of one kind, which `mark` names."""

    mark: str

    def output(self, path: Path) -> "Output":
        """Raises if the ending is no picture's, or if Matplotlib is missing."""
        from poseseek.outputs.per_recording import Output

        ending = one_of(path.suffix.lower(), "the picture's ending", tuple(_FORMATS))
        extra_module("matplotlib", "Plotting", "plot")
        return Output("a picture", {ending: b"(?s)" + _FORMATS[ending][1] + self.mark.encode()})

    def write(self, path: Path, figure: Any) -> None:
        ending = path.suffix.lower()
        with whole_file(path, self.output(path).kind(path)) as partial:
            metadata = {_FORMATS[ending][0]: self.mark}
            figure.savefig(partial, format=ending[1:], dpi=120, metadata=metadata)
