"""What version 0.1.0 recorded on real desktops, or imported, replays with nothing running."""
import pytest
from program import ROOT
from serving import of_type

SAMPLES = ROOT / "fixtures" / "formats" / "1"
# Each one's connections that go through the client library, and the checks that it fails.
REAL = {
    "desktop-live": (1, []),
    "desktop-novnc": (2, ["no-session-left", "no-connection-left"]),
    "desktop-rdp": (1, []),
    "desktop-rdp-tls": (0, []),
    "desktop-vnc": (1, []),
    "dvv-live": (1, ["no-lease-left", "no-limb-left", "no-connection-left"]),
    "dvv-rdp": (2, []),
    "dvv-stalled": (2, []),
    "dvv-vnc": (3, []),
    "vm-live": (3, []),
    "vm-rdp": (3, []),
    "vm-vnc": (3, []),
}


def path_of(name):
    return SAMPLES / "real" / f"{name}.trace.jsonl.zst"


@pytest.mark.parametrize("name", REAL)
def test_a_run_on_real_desktops_replays_at_the_wire(deskproof, name):
    [result] = deskproof.json("replay", path_of(name))["results"]
    at_wire, failed = REAL[name]
    assert result["identical"] and result["digest"] == deskproof.lines(path_of(name))[-1]["digest"]
    assert result["connections"] == {"at_wire": at_wire, "from_answers": int(at_wire == 0)}
    assert [failure["check"] for failure in result["failures"]] == failed


@pytest.mark.parametrize("name", REAL)
def test_it_can_be_shown_and_exported(deskproof, name):
    deskproof("report", path_of(name), "--html", "page.html")
    deskproof("export", path_of(name), "--pcap", "a.pcap", "--redacted", "r.jsonl", "--plan", "p")
    deskproof("replay", "r.jsonl")
    shown = deskproof.json("show", path_of(name))["connections"]
    imported = deskproof.json("import", "a.pcap", "--out", "a.jsonl")["connections"]
    assert sorted(it["server"] for it in imported) == sorted(it["server"] for it in shown)


def test_the_runs_use_every_route_over_both_protocols_and_every_request(deskproof):
    traces = {name: deskproof.lines(path_of(name)) for name in REAL}
    for world, routes in (("desktop", 6), ("vm", 20), ("dvv", 11)):
        for protocol in ("vnc", "rdp"):
            calls = of_type(traces[f"{world}-{protocol}"], "call")
            assert len({call["uri"] for call in calls}) == routes
    requests = [line["request"] for lines in traces.values() for line in of_type(lines, "outside")]
    assert {request.get("until", request["op"]) for request in requests} == set(
        "connect status input copy paste frame close power launch launched end_line save read "
        "files image ocr notify clock connected steady answered stable changed copied".split())


@pytest.mark.parametrize("name", ["rdp-plain", "vnc-websocket"])
def test_an_import_that_kept_its_credentials_replays_and_is_like_a_new_one(deskproof, name):
    sample = SAMPLES / f"capture-{name}.trace.jsonl.zst"
    [result] = deskproof.json("replay", sample)["results"]
    assert result["identical"] and result["verified"]
    capture = ROOT / "fixtures" / "recordings" / f"{name}.pcap"
    deskproof("import", capture, "--out", "new.jsonl")
    assert deskproof.json("show", "new.jsonl")["connections"] == \
        deskproof.json("show", sample)["connections"]
    deskproof("diff", sample, "new.jsonl")
