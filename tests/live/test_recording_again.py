"""A recording of a real desktop, and its pictures, give way only to a whole one."""
import socket
import stat

from hardship import files_in
from program import step

START = step("desktop://novnc/session/command/start")
STOP = step("desktop://novnc/session/command/stop")


def shot(name):
    return step("desktop://novnc/screen/query/screenshot", name=name)


def test_only_a_whole_recording_replaces_one(deskproof):
    out = deskproof.folder / "deskproof-out"
    deskproof.run([START, shot("one"), shot("two"), STOP], "--live")
    first = files_in(out)
    assert {stat.S_IMODE((out / name).stat().st_mode) for name in first} == {0o600}

    with socket.socket() as down:
        down.bind(("127.0.0.1", 0))
        deskproof("run", "--plan", deskproof.write("plan.json", [START, shot("one"), STOP]),
                  "--target", f"vnc://127.0.0.1:{down.getsockname()[1]}", code=3)
    assert first.items() <= files_in(out).items()
    deskproof("replay", out)

    result = deskproof.run([START, shot("one"), STOP], "--live", "--db", "r.db")
    assert result["trace"][1]["result"]["path"] == "deskproof-out/desktop.1-one.png"
    assert sorted(files_in(out)) == ["desktop.1-one.png", "desktop.partial-1.trace.jsonl.zst",
                                     "desktop.trace.jsonl.zst"]
    assert deskproof.lines(result["trace_file"])[-1]["digest"] == result["digest"]
    deskproof("replay", out, "r.db")
