import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import threadpoolctl

import poseseek as ps
from poseseek import runtime, synthetic
from tests.forking import forked
from tests.systems import needs_fork


def python(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, timeout=300
    )


@pytest.fixture(scope="module")
def job():
    recording = synthetic.perform([("wave", 1), ("kick", 1)] * 40).recordings["synthetic"]
    return lambda **options: ps.search(recording[50:100], [recording] * 3, **options)


def test_environment_chooses_the_instruction_set_and_threads():
    slowest = runtime.available_isas()[0]
    code = "from poseseek.runtime import *; print(active_isa(), default_threads())"
    assert (
        python(code, POSESEEK_ISA=slowest.upper(), POSESEEK_THREADS="5").stdout == f"{slowest} 5\n"
    )
    assert "POSESEEK_ISA must be one that this CPU runs" in python(code, POSESEEK_ISA="mmx").stderr
    assert "POSESEEK_THREADS must be" in python(code, POSESEEK_THREADS="many").stderr


def test_threadpoolctl_sets_and_restores_the_threads():
    before = runtime.default_threads()
    with threadpoolctl.threadpool_limits(before + 3, user_api="poseseek"):
        assert runtime.default_threads() == before + 3
    assert runtime.default_threads() == before


def test_results_do_not_depend_on_threads(job):
    expected = job(threads=1)
    with ThreadPoolExecutor(4) as pool:
        assert (
            list(pool.map(lambda threads: job(threads=threads), [1, 2, 3, 7] * 2)) == [expected] * 8
        )


@needs_fork
def test_a_forked_child_searches_on_threads(job):
    expected = job(threads=2)
    child = forked(lambda: job(threads=2) == expected)
    assert os.waitpid(child, 0)[1] == 0


@pytest.mark.parametrize(
    "call",
    ["ps.search(endless[:50_000], endless)", "ps.kernels.elastic_profile(joints[:90_000], joints)"],
)
def test_ctrl_c_stops_a_call_that_would_take_many_minutes(call):
    # The timer thread only gets to send the signal if the call has released the GIL.
    result = python(f"""
import signal, threading
import numpy as np, poseseek as ps
signal.signal(signal.SIGINT, signal.default_int_handler)
joints = np.broadcast_to(np.random.rand(20, 3).astype("f"), (10**8, 20, 3))
endless = ps.PoseSequence(joints, "kinect20")
threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
try:
    {call}
except KeyboardInterrupt:
    print("stopped")
""")
    assert result.stdout == "stopped\n", result.stderr


def test_progress_is_reported_and_its_error_stops_the_search():
    pose = np.random.default_rng(0).random((20, 3), np.float32)
    endless = ps.PoseSequence(np.broadcast_to(pose, (10**8, 20, 3)), "kinect20")
    shares = []

    def progress(share):
        shares.append(share)
        if share > 0:
            raise LookupError

    with pytest.raises(LookupError):
        ps.search(endless[:300], endless, progress=progress)
    assert 0 < shares[-1] < 1


def test_importing_loads_no_heavy_library():
    heavy = "{'sklearn', 'scipy', 'torch', 'pandas', 'rich', 'typer', 'matplotlib'}"
    assert python(f"import sys, poseseek; print({heavy} & set(sys.modules))").stdout == "set()\n"
