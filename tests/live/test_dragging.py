"""A move with a button held is filled in and paced, so that applications take it for a drag."""
import re

import pytest

from desktops import Desktop, until
from limbs import Agent, targets


def drag(deskproof, url, start, end, then):
    with Agent(deskproof, *targets(a=url), "--out", "out") as agent:
        agent.take_up("a")
        assert agent("wait", until="screen-stable")["settled"]
        agent("click", action="drag", x=start[0], y=start[1], toX=end[0], toY=end[1])
        until(then)
        agent("close", "a")
        agent.leave()
    assert "1 connection replayed at the wire" in deskproof("replay", "out").stdout


def show(desktop, *search):
    desktop.run("xdotool", "search", "--sync", "--onlyvisible", *search)


@pytest.mark.parametrize("transport", ["vnc", "rdp"])
def test_a_window_gets_moves_between_the_press_and_the_release(deskproof, transport):
    with Desktop(deskproof.folder / "desktop", terminal=False,
                 options=["-AcceptSetDesktopSize=0"]) as desktop:
        log = desktop.folder / "events"
        desktop.start("sh", "-c", "exec stdbuf -oL xev -geometry 640x480+0+0 -event mouse >events")
        show(desktop, "--name", "Event Tester")
        drag(deskproof, desktop.url(transport), (100, 100), (400, 300),
             lambda: re.search(r"ButtonRelease.*\n.*\n.*\n", log.read_text()))
        events = re.findall(r"(Button\w+|MotionNotify) .*\n.*time (\d+), .*root:\((\d+),(\d+)\)",
                            log.read_text())
    events = events[[event[0] for event in events].index("ButtonPress"):]
    places = list(dict.fromkeys((int(x), int(y)) for _, _, x, y in events))
    assert places == [(100 + 30 * i, 100 + 20 * i) for i in range(11)]
    assert events[-1][0] == "ButtonRelease"
    assert len({time for _, time, _, _ in events}) >= 12


@pytest.mark.once
@pytest.mark.parametrize("transport", ["vnc", "rdp"])
def test_a_file_manager_moves_the_file(deskproof, transport):
    with Desktop(deskproof.folder / "desktop", terminal=False,
                 options=["-AcceptSetDesktopSize=0"]) as desktop:
        files = desktop.folder / "files"
        (files / "box").mkdir(parents=True)
        (files / "note").write_text("hello")
        desktop.env.update(DBUS_SESSION_BUS_ADDRESS="disabled:", NO_AT_BRIDGE="1",
                           XDG_RUNTIME_DIR=str(desktop.folder))
        desktop.start("pcmanfm", files)
        show(desktop, "--name", "files")
        # Its icons are in a row, right of the side pane, with the folder first.
        drag(deskproof, desktop.url(transport), (300, 100), (200, 100),
             (files / "box" / "note").exists)
