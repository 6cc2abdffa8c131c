"""`diff`: where two traces differ in behaviour."""
import json
import random

import pytest
from program import ROOT, reference_plan, reseal, step
from test_shrink import CONNECT, DISCONNECT, LIST, START, TOY, VIEW, VMS, busy_day

FINANCE = ROOT / "traces" / "vm" / "finance.trace.jsonl"
UP = step(START, vm=VMS[0])
OPEN = step(CONNECT, vm=VMS[0])


def diff(deskproof, a, b, *args):
    """Each trace is a file, or a plan and the options to run it with."""
    files = [deskproof.run(t[0], "--out", name, *(t[1:] or ("--world", "vm")))["trace_file"]
             if isinstance(t, tuple) else t for name, t in zip("ab", (a, b))]
    done = deskproof("diff", *files, "--json", *args, code=(0, 1))
    report = json.loads(done.stdout)
    assert report["ok"] == report["identical"] == (done.returncode == 0)
    assert [report["divergence"]] == (report["differences"][:1] or [None])
    for found in report["differences"]:
        assert isinstance(found["step"], int) and found["path"].startswith("/")
    if report["divergence"]:
        text = deskproof("diff", *files, *args, code=1).stdout
        assert report["divergence"]["path"] in text and "step" in text.split("difference")[1]
    return report["differences"]


def places(differences, section="step"):
    return [(d["recorded_step"], d["replayed_step"], d["path"]) for d in differences
            if d["type"] == section]


def notes(words):
    return [step("clipboard://office/buffer/command/copy", text=word) for word in words], \
        "--world", "office"


def test_a_trace_is_like_itself_and_damage_is_no_difference(deskproof):
    assert diff(deskproof, FINANCE, FINANCE) == []
    assert "alike" in deskproof("diff", "-", FINANCE, stdin=FINANCE.read_text()).stdout
    damaged = deskproof.write("damaged", FINANCE.read_text().replace("excel", "excal"))
    for operands in [(FINANCE, damaged), (FINANCE, "absent"), (FINANCE,), ("-", "-")]:
        deskproof("diff", *operands, code=2)


def test_a_changed_argument_and_what_follows(deskproof):
    plan = reference_plan("vm/finance")
    plan[4]["payload"]["text"] = "Q3 revenue: none"
    found = diff(deskproof, FINANCE, (plan, "--scenario", "vm/finance"))
    assert {"step": 4, "path": "/payload/text", "recorded": "Q3 revenue: 1 480 000 PLN",
            "replayed": "Q3 revenue: none"}.items() <= found[0].items()
    assert (4, 4, "/state/sessions/s1/screen/2") in places(found)
    assert found[-1]["path"] == "/verified"


def session(name):
    return [OPEN, step(VIEW, session=name), step(DISCONNECT, session=name)]


def test_ids_that_only_shifted_are_not_reported(deskproof):
    a = [UP, *(s for i in range(1, 30) for s in session(f"s{i}"))]
    b = [UP, OPEN, *(s for i in range(2, 31) for s in session(f"s{i}"))]
    found = diff(deskproof, (a,), (b,))
    assert places(found) == [(None, 1, "/uri")] and found[0]["change"] == "extra"
    assert [d["path"] for d in found[1:]] == ["/state/sessions/s1", "/failures/0", "/verified"]
    assert places(diff(deskproof, (b,), (a,))) == [(1, None, "/uri")]


def test_the_wrong_id_is_reported(deskproof):
    a, b = ([UP, OPEN, OPEN, step(DISCONNECT, session=s)] for s in ("s1", "s2"))
    found = diff(deskproof, (a,), (b,))
    assert (found[0]["step"], found[0]["path"]) == (3, "/payload/session")


def test_one_missing_step_among_thousands(deskproof):
    plan, _ = busy_day(5000, 1)
    gone = next(i for i in range(2500, 5000) if plan[i]["uri"] == DISCONNECT)
    found = diff(deskproof, (plan,), ([LIST, *plan[:gone], *plan[gone + 1:]],))
    assert places(found) == [(None, 0, "/uri"), (gone, None, "/uri")]


@pytest.mark.parametrize("seed", range(5))
def test_as_many_steps_pair_up_as_can(deskproof, seed):
    draw = random.Random(seed)
    a, b = ([draw.choice("abc") for _ in range(draw.randint(20, 60))] for _ in range(2))
    row = [0] * (len(b) + 1)
    for x in a:
        above = row[:]
        for i, y in enumerate(b):
            row[i + 1] = above[i] + 1 if x == y else max(above[i + 1], row[i])
    found = places(diff(deskproof, notes(a), notes(b)))
    assert len(a) - len({i for i, _, path in found if i is not None and
                         path in ("/uri", "/payload/text")}) == row[-1]


@pytest.mark.once
def test_wholly_different_traces_give_a_bounded_report(deskproof):
    found = diff(deskproof, notes(f"a {i}" for i in range(3000)),
                 notes(f"b {i}" for i in range(4000)))
    assert found[0]["step"] == 0 and len(found) < 1100 and found[-1]["type"] == "last state"


def test_faults_headers_verdicts_and_crashes(deskproof):
    plan = [UP, OPEN, step(DISCONNECT, session="s1")]
    found = diff(deskproof, (plan,), (plan, "--world", "vm", "--fault", "2:drop"))
    assert places(found)[:2] == [(2, 2, "/faults"), (2, 2, "/result/ok")]
    first = diff(deskproof, FINANCE, (reference_plan("vm/finance"),))[0]
    assert (first["step"], first["path"], first["recorded"]) == (0, "/scenario/id", "vm/finance")
    recorded = FINANCE.read_bytes()
    for changed, path in [
            (recorded[:-60], "/complete"),
            (reseal(recorded.replace(b'"verified":true', b'"verified":false')), "/verified"),
            (reseal(recorded.replace(b'/saved","value":true', b'/saved","value":false')),
             "/state/sessions/s1/saved")]:
        found = diff(deskproof, FINANCE, deskproof.write("c", changed))
        assert [d["path"] for d in found] == [path]


def test_an_id_that_varies_can_be_ignored(deskproof):
    run = ([step("open", title="a"), step("close", id="$ref:0.id")], *TOY, "mint")
    assert places(diff(deskproof, run, run)) == [(0, 0, "/result/id")]
    assert diff(deskproof, run, run, "--ignore", "/id") == []


def capture(deskproof, name, *connections):
    """A trace with no calls. A connection is its keysyms, negative for a release, and its end."""
    header, *rest = deskproof.lines(deskproof.run([], "--world", "desktop")["trace_file"])
    lines = []
    for conn, (keys, end) in enumerate(connections, 1):
        packet = {"type": "packet", "conn": conn, "from": "client", "time": ord(name) * conn}
        lines.append({**packet, "event": "open", "client": f"127.0.0.1:{ord(name) + conn}",
                      "server": "127.0.0.1:5900"})
        lines += [{"type": "input", "conn": conn, "kind": "key", "keysym": abs(key),
                   "down": key > 0} for key in keys]
        lines += [{**packet, "event": end, "witness": "kernel"}] if end else []
    text = "".join(json.dumps({**line, "hash": ""}, separators=(",", ":")) + "\n"
                   for line in [header, *lines, *rest])
    return deskproof.write(name, reseal(text.encode()))


def test_captures_are_compared_by_their_connections(deskproof):
    shift, control = 0xffe1, 0xffe3
    plain, shifted = ([65, -65], "fin"), ([shift, 65, -shift, -97], "fin")
    save = [control, 115, -115, -control]
    a = capture(deskproof, "x", plain, (save, "fin"))
    assert diff(deskproof, a, capture(deskproof, "y", shifted, (save, "fin"))) == []
    found = diff(deskproof, a, capture(deskproof, "y", ([], "fin"), shifted, (save, None)))
    assert [(d["replayed_conn"], d["path"]) for d in found] == [
        (1, "/connection"), (3, "/connection/end"), (3, "/connection/ended_by")]
    found = diff(deskproof, a, capture(deskproof, "y", plain, ([shift, *save, -shift], "fin")))
    assert [(d["recorded"], d["replayed"]) for d in found] == [("ctrl+s", "ctrl+shift+s")]
