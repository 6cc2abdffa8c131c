"""`import` zeroes credentials, and still gives the capture's own hashes."""
import base64
import struct

import pytest
from captures import (CLIENT, RDP_SETTINGS, SERVER, Talk, frames, io_data, pcap, rdp_answer,
                      rdp_log_on, rdp_request, segments_of)
from program import ROOT, xxhsum

VERSION = b"RFB 003.008\n"
SECRET = b"xyzzy-plugh-1234"
WIDE = SECRET.decode().encode("utf-16-le")
ENTERED = [bytes(4), b"\1", struct.pack(">HH16sI", 640, 480, bytes(16), 0)]
VNC = [VERSION, VERSION, b"\1\2", b"\2", bytes(16), SECRET, *ENTERED]
RDP = [b"", rdp_request(b"Cookie: mstshash=" + SECRET + b"\r\n"), rdp_answer(0), RDP_SETTINGS, b""]
LOG_ON = rdp_log_on(SECRET.decode(), SECRET.decode())
LICENCE_REQUEST = io_data(CLIENT, struct.pack("<IB45xH8sHH17s6x", 0x80, 0x13, 8, b"premastr", 15,
                                              17, SECRET))
KEY = b"\x08\x06\0\x1e\1\x1e"


def in_websocket(messages):
    return Talk().say(
        b"", b"GET /?token=" + SECRET + b" HTTP/1.1\r\nHost: a\r\n" + b"".join(
            name + b": " + SECRET + b"\r\n"
            for name in (b"Authorization", b"Cookie", b"X-Auth-Token", b"X-Api-Key")) + b"\r\n",
        b"HTTP/1.1 101 OK\r\nSet-Cookie: " + SECRET + b"\r\n\r\n", b"",
        *[bytes([0x82, len(message)]) + message for message in messages])


def joined(talk, lost):
    """Without its first segments."""
    talk.segments = talk.segments[3 + lost:]
    for side in (CLIENT, SERVER):
        talk.streams[side] = b"".join(s.data for s in talk.segments if s.source == talk.ends[side])
    return talk


TALKS = {
    "vnc": lambda: Talk().say(*VNC).type("a"),
    "plain": lambda: Talk().say(VERSION, VERSION, b"\1\x13", b"\x13", b"\0\2", b"\0\2",
                                b"\0\1\0\0\1\0", struct.pack(">3I", 256, 16, 16) + SECRET * 2,
                                *ENTERED).type("a"),
    "apple": lambda: Talk().say(VERSION, VERSION, b"\1\x1e", b"\x1e", b"\0\2\0\x10" + bytes(32),
                                SECRET * 9, *ENTERED).type("a"),
    "sasl": lambda: Talk().say(VERSION, VERSION, b"\1\x14", b"\x14", b"PLAIN", SECRET),
    "behind-a-proxy": lambda: Talk().say(b"", b"PROXY UNKNOWN\r\n", *VNC),
    "joined-vnc": lambda: joined(Talk().say(*VNC).type("abc"), 5),
    "websocket": lambda: in_websocket(VNC),
    "rdp": lambda: Talk().say(*RDP, LOG_ON, b"", LICENCE_REQUEST, b"", KEY),
    "rdp-encrypted": lambda: Talk().say(*RDP, io_data(CLIENT, b"\1\0\0\0" + SECRET) +
                                        io_data(CLIENT, b"\x48\0\0\0" + SECRET) + LICENCE_REQUEST),
    "joined-rdp": lambda: joined(Talk().say(*RDP, LOG_ON, b"", LICENCE_REQUEST, b"", KEY), 5),
}


def stored(deskproof, trace):
    return b"".join(base64.b64decode(line.get("data", "")) for line in deskproof.lines(trace))


def without_hashes(report):
    return [{key: value for key, value in connection.items() if not key.endswith("xxh128")}
            for connection in report["connections"]]


@pytest.mark.parametrize("name", TALKS)
def test_no_credential_is_stored_and_nothing_else_changes(deskproof, name):
    talk = TALKS[name]().close()
    deskproof.write("in.pcap", pcap(frames(talk.segments)))
    report = deskproof.json("import", "in.pcap", "--out", "a.jsonl")
    data = stored(deskproof, "a.jsonl")
    assert SECRET[-6:] not in data and WIDE[-12:] not in data and SECRET[:6] not in data
    assert len(data) == sum(map(len, talk.streams))
    for shown in (report, deskproof.json("show", "a.jsonl")):
        [connection] = shown["connections"]
        assert connection["client_xxh128"].encode() == xxhsum(talk.streams[CLIENT])
        assert connection["server_xxh128"].encode() == xxhsum(talk.streams[SERVER])
    assert deskproof.json("replay", "a.jsonl")["results"][0]["digest"] == report["digest"]

    deskproof("export", "a.jsonl", "--pcap", "again.pcap", "--redacted", "r.jsonl")
    again = deskproof.json("import", "again.pcap", "--out", "b.jsonl")
    assert without_hashes(again) == without_hashes(report)
    assert stored(deskproof, "b.jsonl") == data
    assert report["connections"][0]["client_xxh128"] not in str(deskproof.lines("r.jsonl"))


def test_a_real_log_on_leaves_no_trace_of_its_user_or_password(deskproof):
    source = ROOT / "fixtures" / "recordings" / "rdp-plain.pcap"
    captured = b"".join(segment.data for segment in segments_of(source.read_bytes()))
    deskproof("import", source, "--out", "a.jsonl")
    for word in (b"demo", "demo".encode("utf-16-le")):
        assert word in captured and word not in stored(deskproof, "a.jsonl")


def test_a_session_that_was_joined_after_its_log_on_keeps_its_bytes(deskproof):
    slow = io_data(CLIENT, struct.pack("<HH", 0x41, 0x17).ljust(0x41, b"\7"))
    for first in (slow, KEY):
        talk = joined(Talk().say(b"", first, b"", slow, b"", KEY), 0).close()
        deskproof("import", deskproof.write("in.pcap", pcap(frames(talk.segments))), "--out", "a")
        assert stored(deskproof, "a") == talk.streams[CLIENT]


def test_a_new_trace_is_its_owners_alone_and_one_that_is_replaced_keeps_its_mode(deskproof):
    source, trace = ROOT / "fixtures" / "recordings" / "vnc-clean.pcap", deskproof.folder / "a"
    deskproof("import", source, "--out", trace, umask=0o022)
    assert trace.stat().st_mode & 0o777 == 0o600
    trace.chmod(0o640)
    deskproof("import", source, "--out", trace, umask=0o022)
    assert trace.stat().st_mode & 0o777 == 0o640
