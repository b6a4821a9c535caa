import numpy as np
import pytest
from hypothesis import HealthCheck, settings

from poseseek import cli, runtime
from tests.systems import IS_WINDOWS

collect_ignore = [] if IS_WINDOWS else ["test_windows.py"]

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=30,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(params=runtime.available_isas())
def isa(request):
    """Runs the test once on each instruction set that this machine has."""
    with runtime.use_isa(request.param):
        yield request.param


@pytest.fixture(params=[np.float32, np.float64])
def dtype(request):
    return request.param


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def run(capsys):
    """run(*arguments) gives the command's exit status, output and error output."""

    def command(*arguments):
        with pytest.raises(SystemExit) as stop:
            cli.main([str(argument) for argument in arguments])
        return stop.value.code, *capsys.readouterr()

    return command
