"""Which updates of the screen are asked for, and when they make a picture."""
import re
import sys
import time
from pathlib import Path

import pytest

from desktops import Desktop, until
from driving import Driver
from limbs import Agent, targets
from test_vnc_driver import STILL, Script, update, welcome

RESIZE = b"\0\0\0\1" + bytes(4) + b"\0\2\0\2" + (-223).to_bytes(4, "big", signed=True)


def flicker(desktop):
    return desktop.start(sys.executable, Path(__file__).with_name("flicker.py"))


def await_silence(desktop, url):
    """Until the server has sent nothing to its one client for a while."""
    def sent():
        time.sleep(0.3)
        said = desktop.run("ss", "-tin", "sport", "=", url[url.rindex(":"):]).decode()
        return re.search(r"bytes_sent:(\d+)", said)[1]

    until(lambda: sent() == sent())


@pytest.mark.parametrize("server", ["Xvnc", "x11vnc"])
def test_updates_stop_between_calls_and_the_next_call_sees_the_present(deskproof, server):
    with Desktop(deskproof.folder / "desktop", terminal=False) as desktop:
        url = desktop.vnc if server == "Xvnc" else desktop.x11vnc()
        with Agent(deskproof, *targets(a=url), "--out", "out") as agent:
            agent.take_up("a")
            noise = flicker(desktop)
            assert agent("wait", until="screen-changed")["settled"]
            await_silence(desktop, url)
            agent("screen", scale=0.25)
            await_silence(desktop, url)
            assert not agent("wait", until="screen-stable", timeoutMs=300)["settled"]
            agent("screen", scale=0.25)
            await_silence(desktop, url)
            noise.kill()
            noise.wait()
            desktop.run("xsetroot", "-solid", "red")
            await_silence(desktop, url)
            agent("type", text="x", code="SCREEN_CHANGED")
            first = agent("screen")["picture"]
            assert agent("wait", until="screen-stable")["settled"]
            assert agent("screen")["picture"] == first
            flicker(desktop)
            await_silence(desktop, url)
            agent("close", "a")
            agent.leave()
    assert "1 connection replayed at the wire" in deskproof("replay", "out").stdout


def test_a_first_picture_is_given_only_once_all_of_it_has_come():
    server = Script(welcome() + update(b"\1\2\3", height=1) * 2)
    with Driver() as driver:
        driver.ask("connect", url=server.url)
        until(lambda: server.heard.count(b"\3\0\0\0\0\0\0\4\0\2") == 2)
        assert not driver.wait("connected", 50)["settled"]
        server.peer.sendall(update(b"\4\5\6", y=1, height=1))
        assert driver.wait("connected")["changes"] == 1
        driver.ask("frame")
        assert driver.pixels == b"\3\2\1" * 4 + b"\6\5\4" * 4


@pytest.mark.parametrize("rest", [update(b"\4\5\6", 0, 1, 2, 1), b""], ids=["late", "never"])
def test_so_is_one_after_a_resize(rest):
    server = Script(STILL)
    with Driver() as driver:
        driver.connect(server.url)
        server.peer.sendall(RESIZE + update(b"\7\7\7", 0, 0, 2, 1))
        until(lambda: server.heard.count(b"\3\0\0\0\0\0\0\2\0\2") == 2)
        assert not driver.wait("stable", 50, quiet_ms=0)["settled"]
        driver.send("frame", timeout_ms=30000 if rest else 50)
        server.peer.sendall(rest)
        answer = driver.read()
    if rest:
        assert driver.pixels == b"\7\7\7" * 2 + b"\6\5\4" * 2
    else:
        assert answer["error"].startswith("picture: the server did not answer")
