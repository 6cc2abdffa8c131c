"""Makes a real program slow: it cannot go on until the test has done something else."""
import os
import shlex
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from desktops import until
from serving import PEERS

GATE = [sys.executable, str(PEERS / "gate.py")]


def gated(folder, *programs):
    """The environment in which these programs, and any that GATE runs, stop at the gate."""
    (folder / "bin").mkdir()
    for name in programs:
        script = folder / "bin" / name
        words = ["env", f"GATE_FOLDER={folder}", *GATE, shutil.which(name)]
        script.write_text(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n')
        script.chmod(0o755)
    return {"GATE_FOLDER": str(folder), "PATH": f"{folder / 'bin'}:{os.environ['PATH']}"}


@contextmanager
def held(folder, action):
    """Starts `action`, which stays at the gate throughout the block. Gives its future."""
    (folder / "gate").touch()
    with ThreadPoolExecutor() as pool:
        future = pool.submit(action)
        until((folder / "held").exists)
        try:
            yield future
        finally:
            (folder / "held").unlink()
