"""An RDP server sends nothing between calls, and the next call sees the present."""
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from desktops import Desktop, free_port, is_listening, until
from driving import Driver
from limbs import Agent, targets
from test_screen_updates import await_silence

SCROLL = """
import os, time
while not os.path.exists("stop"):
    print(os.urandom(900).hex(), flush=True)
    time.sleep(0.02)
print("\\033[?25l\\033[41m\\033[2J", end="", flush=True)
time.sleep(600)
"""


@pytest.fixture
def desktop(deskproof):
    with Desktop(deskproof.folder / "desktop", terminal=False,
                 options=["-AcceptSetDesktopSize=0", "-nocursor"]) as desktop:
        yield desktop


def scroll(desktop):
    desktop.start("xterm", "-geometry", "120x50+0+0", "-e", sys.executable, "-c", SCROLL)


def stop_scrolling(desktop):
    """Gives the screen as VNC then shows it."""
    (desktop.folder / "stop").touch()
    with Driver("vnc") as vnc:
        vnc.connect(desktop.vnc)
        until(lambda: vnc.ask("frame") and vnc.pixels[-3:] == b"\xcd\0\0")
        assert vnc.wait("stable", quiet_ms=300)["settled"]
        vnc.ask("frame")
        return vnc.pixels


def shadow(desktop):
    """It opens the graphics pipeline, and then paints without it."""
    port = free_port()
    desktop.start("freerdp-shadow-cli", f"/port:{port}", "/bind-address:127.0.0.1", "-auth")
    until(lambda: is_listening(port))
    return f"rdp://127.0.0.1:{port}"


@pytest.mark.parametrize("server", [Desktop.rdp, shadow], ids=["xrdp", "shadow"])
def test_the_picture_after_a_pause_is_whole_and_new(desktop, server):
    url = server(desktop)
    with ThreadPoolExecutor() as reader, Driver("rdp") as driver:
        assert driver.connect(url).wait("steady")["settled"]
        scroll(desktop)
        assert driver.wait("changed", since=5)["settled"]
        answer = reader.submit(driver.read)  # The driver would otherwise stall on its stdout.
        await_silence(desktop, url)
        present = stop_scrolling(desktop)
        driver.send("frame")
        assert "pauses" in answer.result() and driver.pixels == present


def test_pauses_replay_at_the_wire(deskproof, desktop):
    url = desktop.rdp()
    with Agent(deskproof, *targets(a=url), "--out", "out") as agent:
        agent.take_up("a")
        scroll(desktop)
        assert agent("wait", until="screen-changed")["settled"]
        await_silence(desktop, url)
        agent("screen", scale=0.25)
        await_silence(desktop, url)
        stop_scrolling(desktop)
        agent("type", text="x", code="SCREEN_CHANGED")
        agent("close", "a")
        agent.leave()
    assert "1 connection replayed at the wire" in deskproof("replay", "out").stdout
