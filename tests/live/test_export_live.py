"""`export` of runs on a real desktop, and exported plans sent to one."""
import base64
import hashlib
import json
import socket
import struct

import pytest

from desktops import PASSWORD, Desktop
from program import ROOT, checks, reseal, step

LOGIN = {"DESKPROOF_PASSWORD": PASSWORD}


@pytest.fixture(scope="module")
def desktop(tmp_path_factory):
    with Desktop(tmp_path_factory.mktemp("export")) as started:
        yield started


@pytest.mark.parametrize("world", ["desktop", "dvv"])
def test_a_captured_leak_is_typed_again_and_stays_red(deskproof, desktop, world):
    before = desktop.typed(0)
    deskproof("import", ROOT / "fixtures/recordings/vnc-still-open.pcap", "--out", "a.trace.jsonl")
    plan = deskproof("export", "a.trace.jsonl", "--plan", "-", "--world", world).stdout
    result = deskproof.run(plan, "--target", desktop.vnc, env=LOGIN)
    assert result["all_ok"] and "no-connection-left" in checks(result)
    assert desktop.typed(before.count("\n") + 1) == before + "still here\n"

    deskproof("export", result["trace_file"], "--pcap", "a.pcap", "--redacted", "r.trace.jsonl")
    found, = deskproof.json("import", "a.pcap", "--out", "b.trace.jsonl")["connections"]
    assert (found["closed"], found["typed"]) == ("open", "still here\n")
    assert deskproof.json("replay", "r.trace.jsonl")["results"][0]["failures"] == result["failures"]
    assert "still" not in (deskproof.folder / "r.trace.jsonl").read_text()


@pytest.mark.parametrize("transport", ["vnc", "ws", "rdp"])
def test_the_frames_include_the_runs_screenshot(deskproof, desktop, transport):
    plan = [step("desktop://novnc/session/command/start"),
            step("desktop://novnc/screen/query/screenshot"),
            step("desktop://novnc/session/command/stop")]
    result = deskproof.run(plan, "--target", desktop.url(transport), env=LOGIN)
    deskproof("export", result["trace_file"], "--frames", "f", "--pcap", "a.pcap")

    def hashes(folder):
        return {hashlib.sha256(path.read_bytes()).digest()
                for path in (deskproof.folder / folder).rglob("*.png")}

    assert hashes("deskproof-out") & hashes("f")
    assert all("conn1" in path.name for path in (deskproof.folder / "f").iterdir())
    assert deskproof.json("import", "a.pcap", "--out", "b.trace.jsonl")["failures"] == []


def watch(deskproof, port, pixel_format, encodings):
    """Records another viewer until it has had a whole screen, and gives that as a PNG."""
    lines = [dict(type="header", format="deskproof-trace", version=1, world="capture", state={})]
    wanted = [*encodings, -314, -307, -261, -224, -312]
    asking = (bytes(4) + struct.pack(">4B3H3B3x", *pixel_format) +
              struct.pack(f">BxH{len(wanted)}i", 2, len(wanted), *wanted) +
              struct.pack(">BB4H", 3, 0, 0, 0, 320, 240))

    with socket.create_connection(("127.0.0.1", port), timeout=30) as server:
        def talk(said):
            server.sendall(said)
            heard = server.recv(1 << 20) or pytest.fail("the server hung up")
            lines.extend({"type": "packet", "conn": 1, "from": side, "time": 0,
                          "data": base64.b64encode(data).decode()}
                         for side, data in (("client", said), ("server", heard)) if data)

        for said in (b"", b"RFB 003.008\n", b"\1", b"\1", asking):
            talk(said)
        while True:
            deskproof.write("a.trace.jsonl", reseal("".join(
                json.dumps({**line, "hash": ""}, separators=",:") + "\n"
                for line in lines).encode()))
            said = deskproof("export", "a.trace.jsonl", "--frames", "f", code=(0, 2)).stderr
            assert "cannot be decoded" not in said
            if "connection 1" not in said:
                return max((deskproof.folder / "f").iterdir()).read_bytes()
            talk(b"")


def test_other_viewers_formats_and_encodings_give_the_same_screen(deskproof):
    formats = [(32, 24, 0, 1, 255, 255, 255, 16, 8, 0), (32, 24, 0, 1, 255, 255, 255, 0, 8, 16),
               (16, 16, 0, 1, 31, 63, 31, 11, 5, 0), (8, 8, 0, 1, 7, 7, 3, 0, 3, 6)]
    raw, hextile, tight, zrle, jpeg = [0], [5], [7], [16], [7, -23]
    with Desktop(deskproof.folder / "open", "320x240", False, ["-SecurityTypes", "None"]) as plain:
        plain.run("xsetroot", "-mod", 5, 7, "-fg", "red", "-bg", "blue")
        seen = {watch(deskproof, plain.port, pixel_format, encodings)
                for pixel_format in formats for encodings in (raw, hextile, tight, zrle, jpeg)}
    assert len(seen) == 1
