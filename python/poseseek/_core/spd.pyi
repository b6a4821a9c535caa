from typing import Any

from poseseek._checks import FloatArray

class MatrixError(Exception): ...

def lanes() -> int: ...
def transform(
    matrices: FloatArray,
    function: tuple[int, float, float],
    part: int,
    wanted: int,
    whiteners: FloatArray | None,
    pairing: int,
    threads: int,
    /,
) -> tuple[Any, Any, Any]: ...
def pull_back(
    function: tuple[int, float, float],
    values: FloatArray,
    vectors: FloatArray,
    gradients: FloatArray,
    threads: int,
    /,
) -> FloatArray: ...
def map_spectra(
    function: tuple[int, float, float], values: FloatArray, with_slopes: bool, /
) -> tuple[FloatArray, Any]: ...
def moments(
    series: FloatArray,
    length: int,
    first_stop: int,
    step: int,
    embed: bool,
    ddof: int,
    threads: int,
    /,
) -> FloatArray: ...
