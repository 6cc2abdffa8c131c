"""`shrink`: the fewest steps that fail the same checks."""
import json
import random
import sys

import pytest
from program import ROOT, checks, reference_plan, reseal, step
from scripted_model import Say

TOY = ["--", sys.executable, "-S", ROOT / "tests" / "peers" / "toy_server.py"]
START, STOP = (f"vm://fleet/instance/command/{verb}" for verb in ("start", "stop"))
CONNECT, DISCONNECT = (f"rdp://gateway/session/command/{v}" for v in ("connect", "disconnect"))
VIEW = "novnc://gateway/view/command/open"
LIST = step("vm://fleet/catalog/query/list")
VMS = ["win11-finance", "win-sales", "ubuntu-dev"]
SMALL = "small.trace.jsonl"
NOTES = """
world: external
request: Leave no note open.
observe: {notes: notes.list}
plan: [{open: {title: a}}]
checks:
  - {name: closed, kind: teardown, end: {notes.titles: {size: 0}}}
"""


def shrink(deskproof, result, *args):
    """Also asserts what holds for every output."""
    original = deskproof.folder / result["trace_file"]
    before = original.read_bytes()
    done = deskproof("shrink", original, "--json", "--out", SMALL, "--plan", "small.json", *args)
    small = json.loads(done.stdout)
    replayed = deskproof.json("replay", SMALL)["results"][0]
    assert (replayed["digest"], replayed["failures"]) == (small["digest"], small["failures"])
    assert json.loads((deskproof.folder / "small.json").read_text()) == small["plan"]
    assert original.read_bytes() == before
    if "--check" not in args:
        assert set(checks(small)) == set(checks(result))
    return small


def busy_day(length, seed):
    """Overlapping sessions, of which one is never closed. Returns the plan and that connect."""
    draw = random.Random(seed)
    plan, sessions, made, leak = [step(START, vm=vm) for vm in VMS], [], 0, None
    while len(plan) + len(sessions) < length:
        if len(sessions) < draw.randint(1, 5):
            made += 1
            plan.append(step(CONNECT, vm=draw.choice(VMS)))
            if leak is None and len(plan) > length * 0.6:
                leak = len(plan) - 1
            else:
                sessions.append(f"s{made}")
        elif draw.random() < 0.5:
            plan.append(step(VIEW, session=draw.choice(sessions)))
        else:
            plan.append(step(DISCONNECT, session=sessions.pop(draw.randrange(len(sessions)))))
    return plan + [step(DISCONNECT, session=session) for session in sessions], leak


@pytest.mark.parametrize("length, seed", [(500, 1), (500, 2), (500, 3),
                                          pytest.param(10000, 4, marks=pytest.mark.once)])
def test_a_hidden_leak_shrinks_to_the_two_steps_that_cause_it(deskproof, length, seed):
    plan, leak = busy_day(length, seed)
    small = shrink(deskproof, deskproof.run(plan, "--world", "vm"))
    assert small["kept"] == [VMS.index(plan[leak]["payload"]["vm"]), leak]
    assert small["tries"] < 60
    assert deskproof.run(small["plan"], "--world", "vm")["digest"] == small["digest"]


@pytest.mark.parametrize("session, renumbered",
                         [("s2", "s1"), ("$ref:4.session", "$ref:1.session")])
def test_ids_and_references_follow_their_steps(deskproof, session, renumbered):
    plan = [LIST, step(START, vm=VMS[0]), step(CONNECT, vm=VMS[0]), step(DISCONNECT, session="s1"),
            step(CONNECT, vm=VMS[0]), LIST, step(VIEW, session=session), LIST]
    small = shrink(deskproof, deskproof.run(plan, "--world", "vm"))
    assert small["kept"] == [1, 4, 6]
    assert small["plan"][2] == step(VIEW, session=renumbered)
    assert deskproof.run(small["plan"], "--world", "vm")["digest"] == small["digest"]


def test_a_refusal_keeps_its_cause(deskproof):
    pair = [step(CONNECT, vm=VMS[0]), step(DISCONNECT, session="s1")]
    plan = [step(START, vm=VMS[0]), *pair, pair[0], LIST, *[step(DISCONNECT, session="s2")] * 2]
    small = shrink(deskproof, deskproof.run(plan, "--world", "vm"))
    assert small["plan"] == [plan[0], *pair, pair[1]]


def test_a_fault_stays_with_its_step(deskproof):
    plan = [LIST, step(START, vm=VMS[0]), LIST, step(CONNECT, vm=VMS[0]), LIST,
            step(VIEW, session="s1")]
    result = deskproof.run(plan, "--world", "vm", "--fault", "2:drop", "--fault", "5:drop")
    small = shrink(deskproof, result)
    assert (small["kept"], small["faults"]) == ([1, 3, 5], ["2:drop"])


def test_goals_that_were_met_stay_met_unless_a_check_is_chosen(deskproof):
    plan = [s for s in reference_plan("vm/finance") if s["uri"] != DISCONNECT]
    result = deskproof.run(plan, "--scenario", "vm/finance")
    small = shrink(deskproof, result)
    assert 2 < small["steps"] < len(plan)
    for i in range(small["steps"]):
        fewer = deskproof.run(small["plan"][:i] + small["plan"][i + 1:], "--scenario", "vm/finance",
                              "--out", "fewer")
        assert set(checks(fewer)) != set(checks(result))
    assert shrink(deskproof, result, "--check", "no-session-left")["kept"] == [0, 1]
    assert not shrink(deskproof, result, "--max-tries", "2")["minimal"]


def test_goals_that_were_all_missed_need_no_step(deskproof):
    small = shrink(deskproof, deskproof.run([LIST, LIST], "--scenario", "vm/finance"))
    assert small["steps"] == 0 and "no step at all" in small["notes"][0]


def test_steps_that_can_only_go_together(deskproof):
    close = step("window://office/manager/command/close", id="w2")
    plan = [step("email://office/message/command/compose", to="a@corp", subject="s", body="b"),
            step("app://office/launch/command/open", app="calc"), close,
            step("email://office/message/command/send"), close]
    small = shrink(deskproof, deskproof.run(plan, "--world", "office"))
    assert small["kept"] == [1, 2, 4] and small["plan"][2]["payload"] == {"id": "w1"}


def test_a_generation_follows_the_screen_that_gave_it(deskproof):
    limb = {"limbId": "limb-host2"}
    plan = [step("dvv_open", hostId="host1"), step("dvv_close", limbId="limb-host1"),
            step("dvv_open", hostId="host2", perceive=True),
            step("dvv_wait", until="connected", **limb), step("dvv_hosts"),
            step("dvv_control", action="acquire", **limb), step("dvv_status", **limb),
            step("dvv_click", x=5000, y=1, generation=2, **limb)]
    small = shrink(deskproof, deskproof.run(plan, "--world", "dvv", "--fault", "4:resize"))
    assert small["faults"] == [] and small["plan"][-1]["payload"]["generation"] == 1


def test_a_models_run_that_went_on_after_refusals(deskproof, model):
    start, connect = ((uri.replace("://", "_").replace("/", "_"), {"vm": VMS[0]})
                      for uri in (START, CONNECT))
    model.script(Say(calls=[connect]), Say("Again.", [start, connect]), Say("Done."))
    assert shrink(deskproof, model.result("--mode", "tools", code=1))["kept"] == [1, 2]


def test_your_own_system(deskproof):
    scenario = deskproof.write("notes.yaml", NOTES)
    plan = [s for title in "abc" for s in (step("open", title=title), step("close", id="n0"))]
    plan.insert(5, step("open", title="forgotten"))
    result = deskproof.run(plan, "--scenario", scenario, *TOY)
    assert shrink(deskproof, result, *TOY)["plan"] == [plan[5]]

    def refused(*args, code):
        return deskproof("shrink", result["trace_file"], "--out", "no", *args, code=code).stderr

    assert "name it with -- CMD" in refused(code=2)
    refused("--", "false", code=3)
    assert "does not reproduce" in refused(*TOY, "mint", code=1)
    assert not (deskproof.folder / "no").exists()


def test_ids_that_your_system_mints_anew_become_references(deskproof):
    plan = [step("echo"), step("open", title="a"), *[step("close", id="n0")] * 2]
    small = shrink(deskproof, deskproof.run(plan, *TOY), *TOY, "mint")
    assert small["plan"] == [plan[1], *[step("close", id="$ref:0.id")] * 2]


def test_what_cannot_be_shrunk_is_refused(deskproof):
    leak = deskproof.run([step(START, vm=VMS[0]), step(CONNECT, vm=VMS[0])], "--world", "vm")
    recorded = (deskproof.folder / leak["trace_file"]).read_bytes()
    unread = deskproof.run("no plan", "--world", "vm", "--out", "unread")
    for args, says in [
        ([ROOT / "traces/vm/finance.trace.jsonl"], "passed"),
        ([deskproof.write("cut", recorded[:-60])], "incomplete"),
        ([unread["trace_file"]], "no calls"),
        ([leak["trace_file"], "--check", "no-view-left"], "it failed teardown [no-session-left]"),
        ([leak["trace_file"], "--plan", "./" + leak["trace_file"]], "replace the original"),
        ([leak["trace_file"], *TOY], "cannot judge your own system"),
    ]:
        assert says in deskproof("shrink", "--out", SMALL, *args, code=2).stderr
    assert "--out" in deskproof("shrink", leak["trace_file"], code=2).stderr
    forged = deskproof.write("forged", reseal(recorded.replace(b"no-session-left", b"other")))
    assert "does not reproduce" in deskproof("shrink", forged, "--out", SMALL, code=1).stderr
    assert not (deskproof.folder / SMALL).exists()
    assert "(was step 1)" in deskproof("shrink", leak["trace_file"], "--out", SMALL).stdout
