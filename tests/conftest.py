"""Fixtures for the tests that drive the real program, which DESKPROOF names."""
import pytest

pytest.register_assert_rewrite("program")
from program import Program  # noqa: E402
from scripted_model import ScriptedModel  # noqa: E402


def pytest_configure(config):
    config.addinivalue_line("markers", "once: slow, and as telling on one build as on all")
    config.addinivalue_line("markers", "uncounted: disturbed by the files that gcov writes")


@pytest.fixture
def deskproof(tmp_path):
    """The program, run in an empty folder."""
    return Program(tmp_path)


@pytest.fixture
def model(deskproof):
    """A scripted model's server, and a way to run the program against it."""
    server = ScriptedModel(deskproof)
    yield server
    server.shutdown()
    server.server_close()
