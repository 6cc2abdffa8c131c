"""Fixtures for the tests that drive the real program, which DESKPROOF names."""
import pytest

pytest.register_assert_rewrite("program")
from program import Program  # noqa: E402


@pytest.fixture
def deskproof(tmp_path):
    """The program, run in an empty folder."""
    return Program(tmp_path)
