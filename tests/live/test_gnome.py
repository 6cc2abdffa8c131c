"""deskproof-rdp against GNOME's server, which paints only through the graphics pipeline."""
import os
import time

import pytest

from desktops import until
from driving import CONTROL, SHIFT, Driver, keysym
from gnome import gnome

pytestmark = [pytest.mark.once, pytest.mark.skipif(not os.access("/dev/fuse", os.W_OK),
                                                   reason="GNOME's server needs FUSE")]


def is_red(pixels):
    """RemoteFX is lossy."""
    middle = len(pixels) // 6 * 3 + 30
    return pixels[middle] > 240 and max(pixels[middle + 1:middle + 3]) < 16


def test_keys_clicks_and_the_clipboard_arrive(tmp_path):
    def typed():
        return (tmp_path / "typed").read_text()

    terminal = r"printf '\033[?1000;1006h'; exec cat >> typed"
    with gnome(tmp_path, terminal) as url:
        with Driver("rdp") as driver:
            assert driver.connect(url, width=800, height=600).ask("frame")["width"] == 800
            until((tmp_path / "typed").exists)
            assert driver.wait("stable", quiet_ms=500)["settled"]
            driver.ask("close")
        # The window is there now, and each connection brings a new keyboard and mouse.
        with Driver("rdp") as driver:
            driver.connect(url, width=800, height=600)
            before = driver.type("Hello, GNOME!\n")
            answer = driver.wait("answered")
            assert answer["settled"] and driver.ask("status")["seen"] > before["seen"]
            assert until(typed) == "Hello, GNOME!\n"
            assert driver.wait("changed", since=before["changes"])["settled"]

            driver.ask("input", events=[[400, 300, 0], [400, 300, 1], [400, 300, 0]])
            driver.ask("copy", text="zażółć 日本\n")
            keys = [CONTROL, SHIFT, keysym("V")]
            driver.ask("input", events=[[key, 1] for key in keys] + [[key, 0] for key in keys])
            until(lambda: "zażółć 日本" in typed())
            assert "\033[<0;" in typed()


def test_updates_stop_between_calls_and_the_next_call_sees_the_present(tmp_path):
    terminal = r"""
        until [ -e stop ]; do head -c 3000 /dev/urandom | base64; sleep 0.02; done
        printf '\033]11;#ff0000\007\033[2J'; sleep 1; touch stopped; exec cat"""
    with gnome(tmp_path, terminal) as url, Driver("rdp") as driver:
        driver.connect(url, width=640, height=480)
        until(lambda: time.sleep(1) or "pauses" in driver.ask("status"))
        time.sleep(2)
        (tmp_path / "stop").touch()
        until((tmp_path / "stopped").exists)
        assert "pauses" in driver.ask("frame")
        assert is_red(driver.pixels)
