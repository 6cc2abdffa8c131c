"""The trace format, `replay` and `show`."""
import json
import subprocess
import xml.etree.ElementTree as ElementTree

import jsonpatch
import pytest
from program import ROOT, STANDARD, reference_plan, reseal, step, xxhsum

GOLDEN = (ROOT / "traces" / "vm" / "finance.trace.jsonl").read_bytes()
LINES = GOLDEN.splitlines(keepends=True)


def replay(deskproof, content, *args, code):
    return deskproof.json("replay", deskproof.write("t.trace.jsonl", content), *args,
                          code=code)["results"][0]


def test_the_golden_traces_replay_and_are_what_a_run_writes(deskproof):
    assert all(r["identical"] and r["verified"]
               for r in deskproof.json("replay", ROOT / "traces")["results"])
    deskproof("run")
    for name in (f"{scenario}.trace.jsonl" for scenario in STANDARD):
        assert ((deskproof.folder / "deskproof-out" / name).read_bytes() ==
                (ROOT / "traces" / name).read_bytes()), "run ci/generate"


def test_traces_of_every_format_version_replay(deskproof):
    assert deskproof.json("replay", ROOT / "fixtures" / "formats")["ok"]


def test_the_wall_clock_does_not_leak_in(deskproof):
    trace = deskproof.json("run", "--scenario", "meeting")["results"][0]["trace_file"]
    deskproof("replay", trace, env={"TZ": "Pacific/Kiritimati"})
    deskproof("replay", trace, env={"TZ": "Etc/GMT+12"})  # Always on another date than that.


def test_xxhsum_alone_checks_a_trace():
    for line in LINES:
        assert line[-35:-3] == xxhsum(line[:-44])
    assert json.loads(LINES[-1])["digest"].encode() == xxhsum(b"".join(LINES[:-1]))


@pytest.mark.parametrize("scenario", ["vm/secure", "office/tidy"])
def test_the_diffs_are_rfc_6902_and_give_the_state_at_any_step(deskproof, scenario):
    path = ROOT / "traces" / f"{scenario}.trace.jsonl"
    header, *lines = deskproof.lines(path)
    state = header["state"]
    for line in (line for line in lines if line["type"] == "diff"):
        state = jsonpatch.apply_patch(state, line["patch"])
        assert deskproof.json("show", path, "--state", "--step", line["step"]) == state
    assert deskproof.json("show", path, "--state") == state
    assert "from 0 to 9" in deskproof("show", path, "--state", "--step", 10, code=2).stderr


def test_key_order_and_spacing_do_not_change_the_bytes(deskproof):
    plan = [{"payload": dict(reversed(s["payload"].items())), "uri": s["uri"]}
            for s in reference_plan("vm/finance")]
    result = deskproof.run(json.dumps(plan, indent=3), "--scenario", "finance")
    assert (deskproof.folder / result["trace_file"]).read_bytes() == GOLDEN


def test_a_refused_call_replays_with_its_verdict(deskproof):
    plan = [step("vm://fleet/instance/command/boot")] + reference_plan("vm/finance")
    result = deskproof.run(plan, "--scenario", "finance")
    assert "vm://fleet/instance/command/st" in result["trace"][0]["result"]["error"]
    again, = deskproof.json("replay", result["trace_file"])["results"]
    assert again["identical"] and not again["verified"]
    assert (again["digest"], again["failures"]) == (result["digest"], result["failures"])
    assert "UNKNOWN_ROUTE" in deskproof("show", result["trace_file"]).stdout


def test_a_repeated_call_gets_its_new_answer(deskproof):
    read = step("fs://office/file/query/read", path="notes/a.txt")
    old, new = (step("fs://office/file/command/write", path="notes/a.txt", content=content)
                for content in ("old", "new\0é"))
    trace = deskproof.run([old, read, new, read], "--world", "office")["trace_file"]
    deskproof("replay", trace)
    steps = deskproof.json("show", trace)["steps"]
    assert [steps[i]["result"]["content"] for i in (1, 3)] == ["old", "new\0é"]
    assert steps[2]["result"]["bytes"] == 6


@pytest.mark.parametrize("saved", [
    GOLDEN.replace(b"\n", b"\r\n"), b"\xef\xbb\xbf" + GOLDEN, GOLDEN.replace(b"\n", b"\n\n"),
    GOLDEN.decode().encode("utf-16")], ids=["crlf", "bom", "blank-lines", "utf-16"])
def test_a_trace_as_people_save_it_replays(deskproof, saved):
    assert replay(deskproof, saved, code=0)["identical"]


def test_a_compressed_trace_replays_and_stays_compressed_when_updated(deskproof):
    def zstd(data, *args):
        return subprocess.run(["zstd", *args], input=data, capture_output=True).stdout

    path = deskproof.write("d/t.trace.jsonl.zst", zstd(reseal(GOLDEN.replace(b"shot1", b"shot9"))))
    deskproof("replay", "d", code=1)
    deskproof("replay", "d", "--update")
    assert zstd(path.read_bytes(), "-d") == GOLDEN
    deskproof.write(path, path.read_bytes()[:200] + b"\xff" * 3000)
    deskproof("replay", "d", code=2)


@pytest.mark.parametrize("damaged, said", [
    (GOLDEN.replace(b'"view":"v1"', b'"view":"v2"'), "line 9 is damaged: its hash"),
    (b"".join(LINES[:3] + LINES[4:]), "the digest does not match"),
    (b"".join(LINES[:4] + LINES[1:]), "line 5 is damaged: a call out of order"),
    (GOLDEN + LINES[1], "more after the end"),
    (GOLDEN[:-1] + b"x", "stray byte"),
    (reseal(GOLDEN.replace(b'"/views/v1"', b'"/no/v1"')), "does not fit"),
    (GOLDEN.replace(b'"version":1', b'"version":2'), "version 2"),
    (reseal(GOLDEN.replace(b'"world_version":1', b'"world_version":7')), "world_version 7"),
    (reseal(GOLDEN.replace(b'"clipboard":"",', b"")), "not a whole state"),
    (b"", "not a whole header"),
    (b"[1]\n", "not a trace"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_damage_is_exit_2_and_costs_that_trace_alone(deskproof, damaged, said):
    bad, good = deskproof.write("a.trace.jsonl", damaged), deskproof.write("b.trace.jsonl", GOLDEN)
    done = deskproof("replay", bad, good, "--update", "--junit", "r.xml", code=2)
    assert f"{bad}: " in done.stderr and said in done.stderr
    assert "1/2 traces" in done.stdout and bad.read_bytes() == damaged
    assert ElementTree.parse(deskproof.folder / "r.xml").getroot().get("errors") == "1"


def test_a_torn_trace_is_incomplete_and_never_verifies(deskproof):
    torn = b"".join(LINES[:8]) + LINES[8][:30]
    result = replay(deskproof, torn, "--update", code=1)
    assert not result["complete"] and not result["verified"] and result["executed"] == 2
    assert (deskproof.folder / "t.trace.jsonl").read_bytes() == torn
    assert "last whole step is step 1" in deskproof("show", "t.trace.jsonl").stdout
    assert "incomplete" in deskproof("replay", "t.trace.jsonl", code=1).stdout


def test_a_difference_is_named_by_step_and_field(deskproof):
    edited = reseal(GOLDEN.replace(b'"viewsClosed":0', b'"viewsClosed":5'))
    result = replay(deskproof, edited, code=1)
    assert {"step": 10, "path": "/result/viewsClosed", "recorded": 5, "replayed": 0}.items() \
        <= result["divergence"].items()
    assert ("step 10, /result/viewsClosed: recorded 5, replayed 0" in
            deskproof("replay", "t.trace.jsonl", code=1).stdout)


def test_a_forged_verdict_is_found_out_and_update_names_the_change(deskproof):
    trace = deskproof.folder / deskproof.run([], "--scenario", "resilient")["trace_file"]
    honest = trace.read_bytes()
    header, _, end = honest.splitlines(keepends=True)
    trace.write_bytes(reseal(header + LINES[-2] + end))
    assert "only derived lines differ" in deskproof("replay", trace, code=1).stdout
    assert not deskproof.json("show", trace)["verified"]
    assert "changed from verified to failed" in deskproof("replay", trace, "--update").stdout
    assert trace.read_bytes() == honest
