"""What an RDP server may send, and the driver has no use for, does not end the session."""
import struct

import pytest

from desktops import Desktop, until
from driving import Driver
from program import step
from rdp_relay import CLIPBOARD_CHANNEL, Relay, data_pdu, fast_update, on_channel

BELL = data_pdu(34, struct.pack("<II", 100, 440))
CURSOR = struct.pack("<7H", 0, 0, 0, 2, 2, 4, 16) + bytes(20)
UNUSED = {
    "bell": BELL,
    "shutdown denied": data_pdu(37, b""),
    "log-on notice": data_pdu(38, struct.pack("<I", 2) + bytes(576)),
    "keyboard lights": data_pdu(41, struct.pack("<HH", 0, 2)),
    "input method": data_pdu(45, bytes(10)),
    "no error": data_pdu(47, bytes(4)),
    "status": data_pdu(54, struct.pack("<I", 0x401)),
    "monitors": data_pdu(55, struct.pack("<6I", 1, 0, 0, 639, 479, 1)),
    "synchronise": data_pdu(2, struct.pack("<HH", 3, 0)) + fast_update(3),
    "palette": data_pdu(2, struct.pack("<HHI", 2, 0, 256) + bytes(768)),
    "frame marker": fast_update(4, struct.pack("<HHI", 4, 0, 1)),
    "cursor position": data_pdu(27, struct.pack("<4H", 3, 0, 5, 5)) + fast_update(8, bytes(4)),
    "system cursor": data_pdu(27, struct.pack("<HHI", 1, 0, 0)) + fast_update(5) + fast_update(6),
    "new cursor": fast_update(11, struct.pack("<H", 32) + CURSOR),
    "cursor that was never cached": fast_update(10, struct.pack("<H", 19)),
    "channel suspended": b"".join(on_channel(CLIPBOARD_CHANNEL, struct.pack("<II", 0, flag))
                                  for flag in (0x20, 0x40)),
    "clipboard locked": on_channel(CLIPBOARD_CHANNEL, struct.pack("<IIHHII", 12, 3, 10, 0, 4, 1)),
}


@pytest.fixture(scope="module")
def desktop(tmp_path_factory):
    with Desktop(tmp_path_factory.mktemp("rdp"), options=["-AcceptSetDesktopSize=0"]) as desktop:
        desktop.plain = desktop.rdp()
        yield desktop


def test_the_session_goes_on(desktop):
    with Relay(desktop.plain) as relay, Driver("rdp") as driver:
        driver.connect(relay.url)
        for name, message in UNUSED.items():
            relay.say(message)
            assert driver.wait("answered")["settled"], name
        driver.type("still here\n")
        until(lambda: "still here" in desktop.typed())


def test_the_handshake_goes_on(desktop):
    class Early(Relay):
        def from_server(self, message):
            is_font_map = message[7:8] == b"\x68" and message[28:29] == b"\x28"
            if is_font_map:
                self.say(BELL + UNUSED["cursor position"] + UNUSED["system cursor"])
            self.say(message)

    with Early(desktop.plain) as relay, Driver("rdp") as driver:
        assert BELL in driver.connect(relay.url).sent("server")


def test_a_terminal_rings_under_live(deskproof):
    session = {"session": "s1"}
    fleet = deskproof.write("fleet.json", {"apps": {"shell": ["xterm", "-e", "bash", "--norc"]}})
    result = deskproof.run([
        step("vm://fleet/instance/command/start", vm="win-sales"),
        step("rdp://gateway/session/command/connect", vm="win-sales"),
        step("desktop://vm/app/command/launch", app="shell", **session),
        step("desktop://vm/input/command/hotkey", keys="BackSpace", **session),
        step("desktop://vm/input/command/type", text="printf '\\a'; expr 4000 + 321\n", **session),
        step("desktop://vm/screen/query/ocr", **session),
        step("rdp://gateway/session/command/disconnect", **session)], "--live", "--fleet", fleet)
    assert "4321" in result["trace"][5]["result"]["text"]
    (replayed,) = deskproof.json("replay", result["trace_file"])["results"]
    assert replayed["connections"]["at_wire"] == 1
