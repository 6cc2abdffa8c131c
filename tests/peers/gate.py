"""Runs a program, but the first to find the file `gate` waits until the test lets it go on.

With --lines, it also looks for that file before it passes on each line of the program's input."""
import os
import subprocess
import sys
import time
from pathlib import Path

FOLDER = Path(os.environ["GATE_FOLDER"])


def pass_gate():
    try:
        (FOLDER / "gate").rename(FOLDER / "held")
    except FileNotFoundError:
        return
    while (FOLDER / "held").exists():
        time.sleep(0.01)


pass_gate()
if sys.argv[1] != "--lines":
    os.execv(sys.argv[1], sys.argv[1:])
with subprocess.Popen(sys.argv[2:], stdin=subprocess.PIPE, bufsize=0) as program:
    for line in sys.stdin.buffer:
        pass_gate()
        program.stdin.write(line)
