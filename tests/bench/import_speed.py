"""The `capture` group: import beside tshark and tcpflow, on captures that are made here."""
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

from captures import (CLIENT, SERVER, SYN, Segment, Talk, ethernet, frames, ipv4, key, pcap_parts,
                      pointer)


def in_turns(talks, rounds, one_round):
    for number in range(rounds + 1):
        for talk in talks:
            one_round(talk, number) if number < rounds else talk.close()
            yield from frames(talk.segments)
            talk.segments.clear()
            talk.streams = [bytearray(), bytearray()]


def sessions():
    return [Talk(client=("10.0.0.2", 50000 + number)).log_in() for number in range(20)]


def screens():
    pixels = random.Random(1).randbytes(1448)

    def update(talk, _):
        talk.send(CLIENT, b"\3\1\0\0\0\0\2\x80\1\xe0")
        for _ in range(16):
            talk.send(SERVER, pixels).send(SERVER, pixels).send(CLIENT)
    return in_turns(sessions(), 220, update)


def typing(count=100_000):
    def act(talk, number):
        talk.send(CLIENT, key("a", True)).send(CLIENT, key("a", False))
        talk.send(CLIENT, pointer(number % 640, 7)).send(SERVER)
    return in_turns(sessions()[:1], count // 4, act)


def visitor(number):
    return f"10.{1 + number // 65536}.{number // 256 % 256}.{number % 256}", 40000


def visits():
    for number in range(100_000):
        yield from frames(Talk(client=visitor(number)).log_in().close().segments)


def flood():
    for number in range(1_000_000):
        yield ethernet(ipv4(Segment(visitor(number), ("10.0.0.1", 5900), number, 0, SYN)))


def cost(command, runs):
    """The least CPU time, and the peak resident size."""
    figures = []
    for _ in range(runs):
        shutil.rmtree("made", ignore_errors=True)
        subprocess.run(["time", "-f", "%U %S %M", "-o", "cost", *command], check=True,
                       stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        user, system, peak = map(float, Path("cost").read_text().split())
        figures.append((user + system, peak / 1000))
    return "{:.2f} s, {:.0f} MB".format(*min(figures))


def capture() -> None:
    ours = [sys.argv[1], "import", "bench.pcap", "--out", "made/bench.trace.jsonl", "--json"]
    others = (["tshark", "-r", "bench.pcap", "-q", "-z", "conv,tcp"],
              ["tcpflow", "-r", "bench.pcap", "-o", "made"])
    for make, compared, runs in ((screens, others, 3), (typing, others, 1), (visits, (), 1),
                                 (flood, (), 1)):
        with open("bench.pcap", "wb") as file:
            file.writelines(pcap_parts(make()))
        print(f"import of {make.__name__}, {os.path.getsize('bench.pcap') / 1e6:.0f} MB:",
              cost(ours, runs), *(f"| {other[0]} {cost(other, runs)}" for other in compared),
              flush=True)
