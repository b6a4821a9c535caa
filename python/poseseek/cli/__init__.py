"""The `poseseek` command."""

import atexit
import gc
import sys
import warnings

import typer

from poseseek._platform import SHELL_EXPANDS_WILDCARDS
from poseseek.cli import (
    classify,
    demo,
    detect,
    discover,
    evaluate,
    export,
    extract,
    index,
    info,
    search,
    train,
    view,
    watch,
)
from poseseek.cli.terminal import complain, standard_streams
from poseseek.cli.wildcards import expand_wildcards

app = typer.Typer(
    help="Find and recognise gestures in pose data.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(view.view)
app.command()(search.search)
app.command()(discover.discover)
app.command()(train.train)
app.command()(detect.detect)
app.command()(classify.classify)
app.command()(evaluate.evaluate)
app.command()(watch.watch)
app.command()(export.export)
app.add_typer(index.app, name="index")
app.command()(demo.demo)
app.command()(extract.extract)
app.command()(info.info)


def main(arguments: list[str] | None = None) -> None:
    """Run a command. An error that the user can fix prints one line and exits with 1 or 2."""
    given = sys.argv[1:] if arguments is None else arguments
    if arguments is None:
        # Libraries bring so many objects that looking through them for garbage, while they are
        # imported and again at exit, would take a fifth of a short command's time.
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
    if arguments is None and not SHELL_EXPANDS_WILDCARDS:
        given = expand_wildcards(given, typer.main.get_command(app))
    try:
        with standard_streams(), warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: complain("warning", message)
            warnings.simplefilter("default", UserWarning)
            status = app(given or ["--help"], prog_name="poseseek", standalone_mode=False)
    except BrokenPipeError:  # the reader has had enough, as `head` does
        status = 1
    except (ValueError, TypeError, OSError, ImportError, MemoryError) as error:
        complain("error", str(error) or type(error).__name__)
        status = 1
    except Exception as error:
        # Typer does not export the base class of its usage errors.
        if not hasattr(error, "format_message"):
            raise
        complain("error", error.format_message())
        status = 2
    sys.exit(status or 0)
