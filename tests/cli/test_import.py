"""`import`: files, link layers, findings, and what becomes of an imported trace."""
import gzip
import json
import random
import socket
import struct
import subprocess

import pytest
from captures import (ACK, CLIENT, RST, SERVER, START, Talk, ether_type, ethernet, frames, ipv4,
                      ipv6, key, pcap, pcapng, pointer, tcp)
from program import ROOT, checks, reseal, xxhsum

RECORDINGS = ROOT / "fixtures" / "recordings"
OUT = "out.trace.jsonl"
VERSION = b"RFB 003.008\n"
CONTROL = 0xffe3


def hello(**options):
    return Talk(**options).log_in().type("hello\n").close()


def imported(deskproof, capture, *args, **options):
    return deskproof.json("import", deskproof.write("in.pcap", capture), "--out", OUT, *args,
                          **options)


def of_talk(deskproof, talk):
    return imported(deskproof, pcap(frames(talk.segments)))


def assert_whole(report, talk):
    [connection] = report["connections"]
    assert connection["client_xxh128"].encode() == xxhsum(talk.streams[CLIENT])
    assert connection["server_xxh128"].encode() == xxhsum(talk.streams[SERVER])
    assert (connection["typed"], connection["closed"]) == ("hello\n", "fin")
    assert report["verified"]


@pytest.mark.parametrize("name, typed, findings", [
    ("vnc-clean", "Q3 revenue 1480000\n", []),
    ("vnc-stuck-key", "", ["no-key-left-down"]),
    ("vnc-still-open", "still here\n", ["no-connection-left"]),
    ("vnc-websocket", "hello novnc\n", []),
    ("rdp-plain", "hello rdp\n", []),
])
def test_a_recording_gives_its_finding_and_replays(deskproof, name, typed, findings):
    report = deskproof.json("import", RECORDINGS / f"{name}.pcap", "--out", OUT, "--check",
                            code=1 if findings else 0)
    [connection] = report["connections"]
    assert (connection["typed"], connection["width"], checks(report)) == (typed, 640, findings)
    [again] = deskproof.json("replay", OUT)["results"]
    assert again["identical"] and again["verified"] == report["verified"] == (not findings)
    assert (again["digest"], again["failures"]) == (report["digest"], report["failures"])
    del connection["keys"]
    assert deskproof.json("show", OUT)["connections"] == [connection]


def test_what_is_encrypted_is_named_and_is_not_verified(deskproof):
    report = deskproof.json("import", RECORDINGS / "rdp-tls.pcap", "--out", OUT, "--check")
    [connection] = report["connections"]
    assert [(stop["kind"], stop["why"]) for stop in connection["unread"]] == \
        [("encrypted", "TLS")] * 2
    assert connection["unread"][SERVER]["offset"] == 19 and "keys" not in connection
    assert not report["verified"] and not deskproof.lines(OUT)[-2]["verified"]
    assert not deskproof.json("replay", OUT)["results"][0]["verified"]
    for command in (["show", OUT], ["diff", OUT, OUT], ["replay", OUT]):
        assert "verified" not in deskproof(*command).stdout
    assert not deskproof.json("diff", OUT, OUT)["a"]["verified"]
    passed = (deskproof.folder / OUT).read_bytes().replace(b'"verified":false', b'"verified":true')
    assert "from verified to undecided" in deskproof(
        "replay", deskproof.write("old.trace.jsonl", reseal(passed)), "--update").stdout
    assert "Verdict: not verified" in deskproof("report", OUT, "--markdown").stdout


def test_rdp_over_udp_is_named_on_any_port(deskproof):
    ends = Talk(server=("10.0.0.1", 4000)).segments[0]
    syn = struct.pack(">HHHxx IHHIHH", 50000, 4000, 24, 2**32 - 1, 64, 1, 7, 1232, 1232)
    report = imported(deskproof, pcap([ethernet(ipv4(ends, syn, protocol=17))]))
    assert report["connections"] == [] and not report["verified"]
    assert "RDP over UDP" in report["unread"][0]


def test_every_form_of_a_file_gives_the_same_trace(deskproof):
    plain = frames(hello().segments)
    forms = [pcap(plain), pcap(plain, order=">"), pcap(plain, nanoseconds=True),
             pcap(plain, order=">", nanoseconds=True), gzip.compress(pcap(plain))]
    for order in "<>":
        mixed = [(1, frame[14:]) if n % 3 else (0, frame) for n, frame in enumerate(plain)]
        forms += [pcapng([1, 101], mixed, order), gzip.compress(pcapng([1, 101], mixed, order))]
    digests = {imported(deskproof, form)["digest"] for form in forms}
    for form in (forms[0], forms[-1]):
        text = form.decode("utf-8", "surrogateescape")
        digests.add(deskproof.json("import", "-", "--out", "piped.zst", stdin=text,
                                   errors="surrogateescape")["digest"])
    assert len(digests) == 1
    assert deskproof.lines("piped.zst") == deskproof.lines(OUT)
    assert deskproof.lines(OUT)[0]["start_time"] == START


LINKS = {
    "ethernet": (1, ethernet),
    "vlan": (1, lambda packet: ethernet(packet, b"\x88\xa8\0\1\x81\0\0\2")),
    "pppoe": (1, lambda packet: bytes(12) + b"\x88\x64" + bytes(6) + b"\0\x21" + packet),
    "mpls": (1, lambda packet: bytes(12) + b"\x88\x47\0\0\0\0\0\0\1\0" + packet),
    "cooked": (113, lambda packet: bytes(14) + ether_type(packet) + packet),
    "cooked-2": (276, lambda packet: ether_type(packet) + bytes(18) + packet),
    "null": (0, lambda packet: b"\2\0\0\0" + packet),
    "loop": (108, lambda packet: b"\0\0\0\2" + packet),
    "raw": (101, lambda packet: packet),
}


@pytest.mark.parametrize("name", LINKS)
def test_every_link_type_carries_both_versions_of_ip(deskproof, name):
    link, wrap = LINKS[name]
    six = hello(client=("fd00::2", 50000), server=("fd00::1", 7))
    for talk, ip in ((hello(), ipv4), (six, ipv6)):
        report = imported(deskproof, pcap([wrap(ip(s)) for s in talk.segments], link=link))
        assert_whole(report, talk)
    assert report["connections"][0]["server"] == "[fd00::1]:7"


def udp(port, body):
    return 17, struct.pack(">HHHxx", 40000, port, 8 + len(body)) + body


TUNNELS = {
    "ipip": lambda packet: (4, packet),
    "gre": lambda packet: (47, b"\x20\0\x08\0" + bytes(4) + packet),
    "erspan-2": lambda packet: (47, b"\x10\0\x88\xbe" + bytes(4) + b"\x10" + bytes(7) +
                                ethernet(packet)),
    "erspan-3": lambda packet: (47, b"\x10\0\x22\xeb" + bytes(4) + b"\x20" + bytes(10) + b"\1" +
                                bytes(8) + ethernet(packet)),
    "vxlan": lambda packet: udp(4789, b"\x08" + bytes(7) + ethernet(packet)),
    "geneve": lambda packet: udp(6081, b"\1\0\x65\x58" + bytes(8) + ethernet(packet)),
}


@pytest.mark.parametrize("name", TUNNELS)
def test_mirrored_traffic_is_read_inside_its_tunnel_as_wireshark_reads_it(deskproof, name):
    talk = hello()
    mirror = Talk(client=("10.7.0.1", 0), server=("10.7.0.2", 0)).segments[0]
    wrapped = [TUNNELS[name](ipv4(segment)) for segment in talk.segments]
    assert_whole(imported(deskproof, pcap(
        [ipv4(mirror, body, protocol=protocol) for protocol, body in wrapped], link=101)), talk)
    sizes = subprocess.check_output(["tshark", "-r", deskproof.folder / "in.pcap", "-T", "fields",
                                     "-e", "tcp.len"], text=True)
    assert sizes.split() == [str(len(segment.data)) for segment in talk.segments]


def fragments_4(number, segment):
    body = tcp(segment)
    return [ipv4(segment, body[16:], ident=number, place=2),
            ipv4(segment, body[:16], ident=number, place=0x2000)]


def fragments_6(number, segment):
    body = b"\6\0" + bytes(6) + tcp(segment)
    return [ipv6(segment, struct.pack(">BxHI", 60, place, number) + part, 44)
            for place, part in ((16, body[16:]), (1, body[:16]))]


@pytest.mark.parametrize("hosts, packets", [
    ("10.0.0.", lambda _, segment: [ipv4(segment, options=b"\1" * 8)]),
    ("10.0.0.", lambda _, segment: [ipv4(segment, length=0)]),
    ("10.0.0.", lambda _, segment: [ipv4(segment)] * 2),
    ("10.0.0.", fragments_4),
    ("fd00::", lambda _, s: [ipv6(s, b"\x3c\0" + bytes(6) + b"\6\1" + bytes(14) + tcp(s), 0)]),
    ("fd00::", fragments_6),
], ids=["options", "offload", "twice", "fragments", "extensions", "fragments-6"])
def test_the_shapes_of_an_ip_packet(deskproof, hosts, packets):
    talk = hello(client=(hosts + "2", 50000), server=(hosts + "1", 5900))
    every = [packet for numbered in enumerate(talk.segments) for packet in packets(*numbered)]
    assert_whole(imported(deskproof, pcap(every, link=101)), talk)


def test_a_short_snap_length_is_a_gap(deskproof):
    talk = Talk().log_in().send(CLIENT, key("a", True))
    talk.send(CLIENT, pointer(1, 1) * 9 + key("a", False)).close()
    report = imported(deskproof, pcap(frames(talk.segments), snap=96))
    assert report["connections"][0]["gaps"] and not report["verified"] and checks(report) == []
    report = imported(deskproof, pcap(frames(talk.segments), snap=56))
    assert report["connections"] == [] and "snap length" in " ".join(report["unread"])


def test_a_probe_is_listed_and_other_tcp_is_only_counted(deskproof):
    def talk(port, server=5900):
        return Talk(client=("10.0.0.2", port), server=("10.0.0.1", server))

    talks = [talk(1).say(VERSION), talk(2, 22).say(b"SSH-2.0-private\r\n", b"SSH-2.0-other\r\n"),
             talk(3, 80).say(b"", b"GET /private HTTP/1.1\r\n\r\n", b"HTTP/1.1 200 OK\r\n\r\n"),
             talk(4, 443).say(b"", b"\x16\3\1\0\x20" + bytes(32)),
             talk(5, 102).say(b"", b"\3\0\0\x16\x11\xe0\0\0\0\1\0\xc0\1\x0a\xc1\2\1\0\xc2\2\1\2"),
             talk(6, 80).log_in().type("real")]
    report = imported(deskproof, pcap(frames(s for it in talks for s in it.close().segments)))
    assert [(it["client"], it["typed"]) for it in report["connections"]] == \
        [("10.0.0.2:1", ""), ("10.0.0.2:6", "real")]
    assert report["other_connections"] == 4 and report["verified"]
    assert {line["conn"] for line in deskproof.lines(OUT) if "conn" in line} == {1, 2}


@pytest.mark.parametrize("reason", [b"", b"wrong password"])
def test_a_failed_log_in_is_a_finding(deskproof, reason):
    talk = Talk().say(VERSION, VERSION, b"\1\2", b"\2", bytes(16), b"R" * 16,
                      struct.pack(">II", 1, len(reason)) + reason).close()
    done = deskproof("import", deskproof.write("in.pcap", pcap(frames(talk.segments))), "--out",
                     OUT, "--json")
    report = json.loads(done.stdout)
    assert checks(report) == ["no-login-failed"] and report["connections"][0]["credentials"]
    assert report["failures"][0]["message"].endswith(reason.decode())
    assert report["connections"][0]["client_xxh128"].encode() == xxhsum(talk.streams[CLIENT])


def test_a_malformed_stream_is_a_finding_and_a_key_before_it_is_not(deskproof):
    talk = Talk().log_in().send(CLIENT, key("a", True) + b"\x55" * 9 + key("a", False)).close()
    assert checks(of_talk(deskproof, talk)) == ["no-malformed-stream"]


def test_show_and_report_tell_what_happened(deskproof):
    talk = Talk().log_in().type("hix").send(CLIENT, key(0xff08, True) + key(0xff08, False))
    talk.send(CLIENT, key(CONTROL, True)).type("v").send(CLIENT, key(CONTROL, False))
    talk.send(CLIENT, pointer(3, 4, 1) + pointer(3, 4)).send(CLIENT, b"\6\0\0\0\0\0\0\4\x1b[2J")
    talk.send(CLIENT, pointer(5, 6, 4)).send(SERVER, flags=RST | ACK)
    report = of_talk(deskproof, talk)
    assert (report["connections"][0]["typed"], checks(report)) == ("hi", ["no-button-left-down"])
    shown = deskproof("show", OUT).stdout
    for part in ("VNC 3.8, 10.0.0.2:50000 -> 10.0.0.1:5900", 'typed: "hi"', 'Control_L + "v"',
                 "click left at 3, 4", r'clipboard "\u001b[2J"', "reset by the server"):
        assert part in shown
    assert "reset by the server" in deskproof("report", OUT, "--markdown").stdout
    assert deskproof.json("report", OUT)["connections"][0]["closed"] == "reset"


def test_replay_decodes_again_and_updates_what_was_derived(deskproof):
    of_talk(deskproof, hello())
    right = (deskproof.folder / OUT).read_bytes()
    deskproof.write(OUT, reseal(right.replace(b'"keysym":104', b'"keysym":105')))
    assert "only derived lines differ" in deskproof("replay", OUT, code=1).stdout
    deskproof("replay", OUT, "--update")
    assert (deskproof.folder / OUT).read_bytes() == right
    with socket.create_server(("127.0.0.1", 0)) as listener:
        target = f"vnc://127.0.0.1:{listener.getsockname()[1]}"
        assert "export --plan" in deskproof("replay", OUT, "--target", target, code=2).stderr
    deskproof.write(OUT, right[:len(right) // 2])
    assert "incomplete" in deskproof("replay", OUT, code=1).stdout


@pytest.mark.parametrize("form", ["pcap", "pcapng", "gzip"])
def test_a_file_that_is_cut_off_gives_what_it_has(deskproof, form):
    every = frames(hello().segments)
    whole = pcapng([1], [(0, frame) for frame in every]) if form == "pcapng" else pcap(every)
    whole = gzip.compress(whole, 0) if form == "gzip" else whole
    done = deskproof("import", deskproof.write("in.pcap", whole[:-30]), "--out", OUT, "--json")
    report = json.loads(done.stdout)
    assert (report["frames"], report["ending"]) == (len(every) - 1, "cut-off")
    assert report["connections"][0]["typed"] == "hello\n" and not report["verified"]
    assert "cut off" in done.stderr


def test_a_failure_leaves_both_files_as_they_were(deskproof):
    capture = pcap(frames(hello().segments))
    deskproof.write("in.pcap", capture)
    deskproof.write(OUT, "old")
    (deskproof.folder / "link").symlink_to("in.pcap")
    assert "capture itself" in deskproof("import", "in.pcap", "--out", "link", code=2).stderr
    assert "--out" in deskproof("import", "in.pcap", code=2).stderr
    deskproof("import", "in.pcap", "--out", "/dev/full", code=3)
    for garbage in (b"", b"not a capture at all, but some text", capture[:10]):
        done = deskproof("import", deskproof.write("bad", garbage), "--out", OUT, code=2)
        assert "not a pcap" in done.stderr
    assert (deskproof.folder / OUT).read_text() == "old"
    assert (deskproof.folder / "in.pcap").read_bytes() == capture
    assert {path.name for path in deskproof.folder.iterdir()} == {"in.pcap", OUT, "link", "bad"}


@pytest.mark.parametrize("seed", range(4))
def test_a_damaged_capture_is_refused_or_gives_a_trace_that_replays(deskproof, seed):
    chance = random.Random(seed)
    six = hello(client=("fd00::2", 1), server=("fd00::1", 2)).segments
    wholes = [(RECORDINGS / f"{name}.pcap").read_bytes()[:20000]
              for name in ("vnc-websocket", "rdp-plain", "vnc-clean")]
    wholes.append(pcapng([101, 1], [(0, p) for it in enumerate(six) for p in fragments_6(*it)]))
    for number, whole in enumerate(wholes * 3):
        damaged = bytearray(whole[:chance.randrange(len(whole) // 2, len(whole))])
        for _ in range(chance.choice((2, 10, 40))):
            damaged[chance.randrange(len(damaged))] = chance.randrange(256)
        deskproof("import", deskproof.write("in.pcap", bytes(damaged)), "--out",
                  f"made/{number}.trace.jsonl", code=(0, 2))
    deskproof("replay", "made")
