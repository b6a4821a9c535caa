import pytest

from poseseek import spd


@pytest.fixture
def kernel_calls(monkeypatch):
    calls, transform = [], spd._engine._core.transform
    monkeypatch.setattr(spd._engine._core, "transform", lambda *a: calls.append(1) or transform(*a))
    return calls
