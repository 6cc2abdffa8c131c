"""Speaks the messages of docs/contributing/drivers.md to a driver."""
import json
import subprocess
from pathlib import Path

from desktops import PASSWORD
from program import BINARY, ENV

SHIFT, CONTROL, ALT, RETURN = 0xffe1, 0xffe3, 0xffe9, 0xff0d
PATIENCE_MS = 30000


def keysym(character):
    code = ord(character)
    return RETURN if character == "\n" else code if code < 0x100 else 0x1000000 + code


def strokes(text):
    return [[keysym(character), down] for character in text for down in (1, 0)]


class Driver:
    """Use it in a `with`. `packets` gains each packet's message, with its bytes as `data`, and
    `log` those and each (request, answer), in order."""

    def __init__(self, name="vnc", env=None):
        self.process = subprocess.Popen([Path(BINARY).with_name(f"deskproof-{name}")],
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                        env={**ENV, **(env or {})})
        self.packets = []
        self.log = []
        self.pixels = b""

    def send(self, op, **fields):
        self.process.stdin.write(json.dumps({"op": op, **fields}).encode() + b"\n")
        self.process.stdin.flush()

    def read(self):
        """The next answer, or None at the end of its output."""
        while line := self.process.stdout.readline():
            message = json.loads(line)
            data = self.process.stdout.read(message.get("size", 0))
            if "answer" in message:
                self.pixels = data or self.pixels
                return message["answer"]
            self.packets.append({**message, "data": data})
            self.log.append(self.packets[-1])
        return None

    def ask(self, op, **fields):
        self.send(op, **fields)
        answer = self.read()
        assert answer, f"the driver ended with {self.process.wait()}"
        self.log.append(({"op": op, **fields}, answer))
        return answer

    def wait(self, until, timeout_ms=PATIENCE_MS, **fields):
        return self.ask("wait", until=until, timeout_ms=timeout_ms, **fields)

    def attempt(self, url, **settings):
        """Connects, and gives the answer that tells how it went."""
        self.ask("connect", **{"url": url, "password": PASSWORD, "timeout_ms": PATIENCE_MS,
                               **settings})
        return self.wait("connected", 2 * PATIENCE_MS)

    def connect(self, url, **settings):
        answer = self.attempt(url, **settings)
        assert answer["settled"], answer
        return self

    def type(self, text):
        return self.ask("input", events=strokes(text))

    def sent(self, side="client"):
        return b"".join(packet["data"] for packet in self.packets if packet["from"] == side)

    def events(self):
        return [(packet["from"], packet["event"]) for packet in self.packets if "event" in packet]

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        self.process.stdin.close()
        self.process.stdout.close()
        try:
            code = self.process.wait(30)
        finally:
            self.process.kill()
        assert failure or code == 0
