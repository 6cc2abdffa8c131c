"""The dvv figures of docs/performance.md: a limb on Xvnc at 1920x1080, through `serve` on stdio."""
import socket
import statistics
import struct
import time
from pathlib import Path
from typing import Any, Callable

from desktops import Desktop
from limbs import Agent, targets
from program import ROOT, Program

WIDTH, HEIGHT = 1920, 1080
ROUNDS, KEYS = 10, 50
REST = 0.005  # Before each sample, so that it meets an idle server.


class BareClient:
    """The least that RFB needs from key to pixels: raw rectangles, which it reads and drops."""

    def __init__(self, port: int) -> None:
        self.socket = socket.create_connection(("127.0.0.1", port))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.file = self.socket.makefile("rb")
        self.socket.sendall(self.file.read(12))
        self.file.read(self.file.read(1)[0])
        self.socket.sendall(b"\1\1")  # No authentication, and a shared desktop.
        self.file.read(struct.unpack(">24xI", self.file.read(28))[0])
        # With the cursor's shape asked for, the server leaves it out of the pixels.
        self.socket.sendall(struct.pack(">BxHii", 2, 2, 0, -239))
        self.socket.sendall(struct.pack(">BB4H", 3, 0, 0, 0, WIDTH, HEIGHT))
        self.await_pixels()

    def await_pixels(self) -> None:
        painted = False
        while not painted:
            for _ in range(struct.unpack(">2xH", self.file.read(4))[0]):
                width, height, encoding = struct.unpack(">4xHHi", self.file.read(12))
                self.file.read(width * height * 4 + (encoding != 0) * (width + 7) // 8 * height)
                painted |= encoding == 0
            self.socket.sendall(struct.pack(">BB4H", 3, 1, 0, 0, WIDTH, HEIGHT))

    def type(self, key: str) -> None:
        self.socket.sendall(struct.pack(">BB2xIBB2xI", 4, 1, ord(key), 4, 0, ord(key)))
        self.await_pixels()

    def close(self) -> None:
        self.file.close()
        self.socket.close()


def timed(action: Callable[[], Any], count: int) -> list[float]:
    times = []
    for _ in range(count):
        time.sleep(REST)
        start = time.perf_counter()
        action()
        times.append((time.perf_counter() - start) * 1e3)
    return times


def spread(times: list[float]) -> str:
    tenths = statistics.quantiles(times, n=10)
    return f"{tenths[4]:.2f} ms (p10 {tenths[0]:.2f}, p90 {tenths[8]:.2f})"


def type_and_see(agent: Agent) -> None:
    agent("type", text="x")
    assert agent("wait", until="screen-changed")["settled"]
    assert "picture" in agent("screen", form="damage-crop")


def look_then_act(agent: Agent) -> None:
    agent("screen", scale=0.25)
    agent("key", keys="x")


def resident_mb(agent: Agent) -> float:
    return int(Path(f"/proc/{agent.process.pid}/statm").read_text().split()[1]) * 4096 / 1e6


def compare(desktop: Desktop, agent: Agent) -> None:
    """They take turns, and only one is connected at a time, so neither pays for the other."""
    bare: list[float] = []
    ours: list[float] = []
    for _ in range(ROUNDS):
        client = BareClient(desktop.port)
        bare += timed(lambda: client.type("x"), KEYS)
        client.close()
        agent.take_up("a")
        ours += timed(lambda: type_and_see(agent), KEYS)
        agent("close", "a")
    print(f"dvv type, wait and damage crop: {spread(ours)}; a bare RFB client's key to pixels "
          f"{spread(bare)}; {statistics.median(ours) / statistics.median(bare):.1f} times, of at "
          "most 3")


def beside_deskvnc(agent: Agent) -> None:
    print("dvv on loopback, beside what DeskVNC publishes for Windows over a LAN:")
    agent.take_up("a")
    print(f"  look-then-act cycle: {spread(timed(lambda: look_then_act(agent), 200))}; 19 ms")
    print(f"  picture at scale 0.25: {spread(timed(lambda: agent('screen', scale=0.25), 200))}; "
          "25 ms")
    timed(lambda: agent("screen", scale=1), 5)
    before = resident_mb(agent)
    print(f"  picture at scale 1: {spread(timed(lambda: agent('screen', scale=1), 200))}; 70 ms")
    print(f"  (200 of those took the server from {before:.1f} to {resident_mb(agent):.1f} MB)")
    took = statistics.median(timed(lambda: agent("type", text="x" * 500, wpm=12000), 3))
    print(f"  typing at wpm 12000: {500e3 / took:.0f} characters a second; 447")
    print(f"  status: {spread(timed(lambda: agent('status'), 200))}; 1 ms")
    agent("close", "a")


def dvv() -> None:
    folder = Path.cwd()
    with Desktop(folder / "desktop", f"{WIDTH}x{HEIGHT}", terminal=False,
                 options=["-SecurityTypes", "None"]) as desktop:
        # Half of the screen is text, which is what makes a picture costly.
        desktop.start("xterm", "-geometry", "150x50", "-fa", "DejaVu Sans Mono", "-fs", 12, "-e",
                      "sh", "-c", 'head -n 24 "$0"; stty -icanon; exec cat >/dev/null',
                      ROOT / "docs" / "contributing" / "architecture.md")
        window = desktop.run("xdotool", "search", "--sync", "--onlyvisible", "--class", "xterm")
        desktop.run("xdotool", "windowfocus", "--sync", window.decode().strip())
        with Agent(Program(folder), *targets(a=desktop.vnc)) as agent:
            agent.take_up("a")
            agent("wait", until="screen-stable")
            agent("close", "a")
            compare(desktop, agent)
            beside_deskvnc(agent)
            agent.leave()
