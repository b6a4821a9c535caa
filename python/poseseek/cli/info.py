"""`poseseek info`."""

import poseseek
from poseseek import runtime
from poseseek.pose import PRESETS


def info() -> None:
    """Show the version, the instruction set and the threads in use."""
    print(f"poseseek {poseseek.__version__}")
    print(f"instruction set: {runtime.active_isa()} (of {', '.join(runtime.available_isas())})")
    print(f"threads: {runtime.default_threads()}")
    print(f"skeletons: {', '.join(PRESETS)}")
