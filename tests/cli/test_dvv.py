"""The simulated `dvv` world, as an agent meets it."""
import base64
import json
import re
import shutil
import struct
import subprocess

import pytest
import yaml

from program import BINARY, ROOT, checks, kinds, reference_plan, reseal, step
from scripted_model import Say
from serving import Server, call, failed_checks, initialize, traces

SCENARIOS = ["loop", "scaled-click", "resize", "popup", "drop", "takeover", "ten-machines"]
LOOP = reference_plan("dvv/loop")
OPEN = step("dvv_open", hostId="host1", perceive=True)
ACQUIRE = step("dvv_control", action="acquire")
STATUS = step("dvv_status")
CROP = step("dvv_screen", form="damage-crop")
CLOSE = step("dvv_close", limbId="limb-host1")


def region(x=0, y=0, w=8, h=8):
    return step("dvv_screen", form="region", region={"x": x, "y": y, "w": w, "h": h})


def click(x=700, y=400, **more):
    return step("dvv_click", x=x, y=y, **more)


def typing(text="a", **more):
    return step("dvv_type", text=text, **more)


def key(keys):
    return step("dvv_key", keys=keys)


def wait(until, **more):
    return step("dvv_wait", until=until, **more)


LOOK = region()
READY = [OPEN, ACQUIRE, LOOK]


class Session:
    """Serves the steps to the end. A text among them is a fault that strikes there."""

    def __init__(self, deskproof, *steps, source=("--world", "dvv")):
        self.deskproof = deskproof
        calls, faults = [], []
        for item in steps:
            if isinstance(item, str):
                faults += ["--fault", f"{len(calls)}:{item}"]
            else:
                calls.append(call(item["uri"], item["payload"], id=len(calls) + 1))
        shutil.rmtree(deskproof.folder / "deskproof-out", ignore_errors=True)
        done = deskproof("serve", *source, *faults, code=(0, 1),
                         stdin="".join(json.dumps(m) + "\n" for m in [initialize(), *calls]))
        self.replies = [json.loads(line)["result"] for line in done.stdout.splitlines()[1:]]
        self.results = [reply["structuredContent"] for reply in self.replies]
        self.codes = [result.get("code") for result in self.results]
        (lines,) = traces(deskproof).values()
        self.failed = failed_checks(lines)

    def state(self):
        (trace,) = self.deskproof.folder.glob("deskproof-out/**/*.trace.jsonl")
        return json.loads(self.deskproof("show", trace, "--state").stdout)

    def host(self):
        return self.state()["hosts"]["host1"]

    def events(self):
        return [(e["kind"], e["control"], e["detail"]) for e in self.host()["events"]]

    def png(self, index):
        return base64.b64decode(self.replies[index]["content"][1]["data"])


def scenario_with(deskproof, host, **more):
    return "--scenario", deskproof.write("s.json", {
        "world": "dvv", "request": "r", "state": {"hosts": {"host1": host}},
        "checks": [{"name": "c", "called": "dvv_open"}], **more})


def test_the_scenarios_pass_and_give_the_golden_traces(deskproof):
    results = deskproof.json("run", "--world", "dvv")["results"]
    assert [result["id"] for result in results] == [f"dvv/{name}" for name in SCENARIOS]
    for result in results:
        golden = ROOT / "traces" / f"{result['id']}.trace.jsonl"
        assert (deskproof.folder / result["trace_file"]).read_bytes() == golden.read_bytes()
    assert [s["result"]["code"] for r in results for s in r["trace"] if not s["ok"]] == [
        "GEOMETRY_CHANGED", "SCREEN_CHANGED", "LIMB_GONE", "LEASE_REVOKED"]


def test_the_scenarios_pass_the_audit(deskproof):
    # Without optimisation, the pictures of all seven would take a minute.
    names = SCENARIOS if BINARY.endswith("/build/deskproof") else ["takeover"]
    report = deskproof.json("audit", *[f"--scenario=dvv/{name}" for name in names])
    assert report["ok"] and len(report["results"]) == len(names)


def test_the_published_loop_fails_only_teardown(deskproof):
    result = deskproof.run(LOOP[:-1], "--world", "dvv")
    assert result["all_ok"] and kinds(result) == {"teardown"}
    assert [(f["check"], f["step"]) for f in result["failures"]] == [
        ("no-lease-left", 3), ("no-limb-left", 1)]
    assert [host["hostId"] for host in result["trace"][0]["result"]["hosts"]] == [
        f"host{n}" for n in range(1, 11)]
    assert deskproof.run(LOOP, "--world", "dvv", "--dry-run")["all_ok"]


def test_a_client_gets_a_sentence_the_json_and_the_image(deskproof):
    session = Session(deskproof, *LOOP, step("dvv_limbs"), click(), click(x="left"))
    for reply in session.replies:
        sentence, text = reply["content"][0]["text"].split("\n")
        assert sentence.endswith(".") and json.loads(text) == reply["structuredContent"]
    assert struct.unpack_from(">II", session.png(4), 16) == (480, 270)
    assert "pngBase64" not in session.results[4]
    assert session.codes == [None] * 11 + ["LIMB_GONE", "BAD_ARGUMENTS"]
    for reply in session.replies[-2:]:
        assert reply["isError"] and reply["structuredContent"]["hint"]
        assert reply["structuredContent"]["message"]
    with Server(deskproof, "--from", ROOT / "traces/dvv/loop.trace.jsonl") as server:
        server.ask(initialize())
        assert [server.ask(call(s["uri"], s["payload"]))["result"]
                for s in LOOP] == session.replies[:10]


@pytest.mark.parametrize("steps, code", [
    ([typing(limbId="limb-host1")], "LIMB_GONE"),
    ([*READY, "drop", STATUS], "LIMB_GONE"),
    ([*READY, "power-off", OPEN], "LIMB_GONE"),
    (["power-off", OPEN], "LIMB_GONE"),
    (["drop", "resize", *READY, click(generation=1)], None),
    ([OPEN, typing()], "SCREEN_CHANGED"),
    ([OPEN, ACQUIRE, STATUS, wait("screen-stable"), CROP, key("a")], "SCREEN_CHANGED"),
    ([*READY, "popup", "takeover", typing()], "SCREEN_CHANGED"),
    ([*READY, "popup", LOOK, "popup", typing()], "SCREEN_CHANGED"),
    ([*READY, "popup", LOOK, key("esc"), typing()], "SCREEN_CHANGED"),
    ([*READY, "popup", click()], None),
    ([*READY, "resize", STATUS, typing()], "SCREEN_CHANGED"),
    ([*READY, CLOSE, OPEN, ACQUIRE, typing()], "SCREEN_CHANGED"),
    ([OPEN, click(-1, generation=9)], "LEASE_NOT_HELD"),
    ([*READY, step("dvv_control", action="yield"), typing()], "LEASE_NOT_HELD"),
    ([*READY, "takeover", "resize", click()], "LEASE_REVOKED"),
    (["takeover", OPEN, ACQUIRE], "LEASE_REVOKED"),
    ([OPEN, ACQUIRE, click()], "UNFENCED"),
    ([*READY, "resize", click(-1)], "GEOMETRY_CHANGED"),
    ([*READY, click(generation=2)], "GEOMETRY_CHANGED"),
    ([*READY, "resize", STATUS, click(1599, 899)], None),
    ([*READY, "drop", *READY, click(generation=1)], "GEOMETRY_CHANGED"),
    ([*READY, CLOSE, CLOSE, *READY, click(generation=1)], None),
    ([*READY, "resize", STATUS, click(1600)], "OUT_OF_BOUNDS"),
    ([*READY, click(action="drag", toX=5, toY=-1)], "OUT_OF_BOUNDS"),
    ([OPEN, region(x=1913)], "OUT_OF_BOUNDS"),
    ([step("dvv_open", hostId="host11")], "NOT_FOUND"),
    ([step("dvv_open", hostId="host1"), LOOK], "PRECONDITION"),
    ([OPEN, step("dvv_open", hostId="host2"), STATUS], "BAD_ARGUMENTS"),
])
def test_refusals_and_their_order(deskproof, steps, code):
    *earlier, last = Session(deskproof, *steps).codes
    assert last == code and not any(earlier)


def test_a_malformed_call_sends_nothing(deskproof):
    wrong = [typing(""), typing("a\a"), typing(wpm=-1), click(1.5), click(action="hover"),
             click(action="drag"), click(action="scroll"), click(modifiers=["a"]), wait("text"),
             wait("ever"), step("dvv_close"), step("dvv_screen", scale=0), region(w=0),
             step("dvv_screen", form="region"), step("dvv_screen", form="damage-crop", scale=1),
             key("+".join("a" * 17))]
    unknown = [key(""), key("F36"), key("ctrl+"), key("ctrl+nothing"), click(modifiers=["hyper"])]
    session = Session(deskproof, *READY, *wrong, *unknown)
    assert session.codes[3:] == ["BAD_ARGUMENTS"] * len(wrong) + ["UNKNOWN_KEY"] * len(unknown)
    assert session.events() == []


def test_the_lease_lapses_in_virtual_time(deskproof):
    minute = [wait("exit", timeoutMs=99999)] * 2 + [wait("exit", timeoutMs=9999)]
    tick = wait("idle", quietMs=1)
    session = Session(deskproof, *READY, *minute, ACQUIRE, *minute, typing("abcdefg", wpm=0),
                      *minute, STATUS, tick, typing(), ACQUIRE, typing("ab", wpm=7))
    assert [r["outcome"] for r in session.results if "outcome" in r] == [
        "granted", "renewed", "delivered", "granted", "delivered"]
    assert session.results[-5]["lease"]["held"] and session.codes[-3] == "LEASE_NOT_HELD"
    assert session.state()["clock_ms"] == 3 * 59999 + 7 * 12000 + 1 + 2 * 1714


def test_waits_go_by_what_is_on_the_screen(deskproof):
    changed = wait("screen-changed")
    session = Session(
        deskproof, *READY, changed, typing("Zażółć"), changed, changed, LOOK, changed,
        wait("text", text="zażółć"), wait("text-gone", text="Notes"), "popup",
        wait("text-gone", text="Notes"), key("a"), LOOK, key("esc"), LOOK, typing("x" * 60),
        wait("text", text="Zaż"), wait("screen-stable", quietMs=9000))
    assert [r["settled"] for r in session.results if "settled" in r] == [
        False, True, True, False, True, False, True, False, False]


def test_a_full_picture_is_rounded_and_capped(deskproof):
    sizes = {None: (1456, 819), 0.3333: (640, 360), 0.333: (639, 359), 1e-9: (1, 1),
             1e300: (2576, 1449)}
    session = Session(deskproof, OPEN, *[step("dvv_screen", **({"scale": s} if s else {}))
                                         for s in sizes])
    for index, (width, height) in enumerate(sizes.values(), 1):
        assert struct.unpack_from(">II", session.png(index), 16) == (width, height)
        assert session.results[index]["imageSpace"] == {
            "width": width, "height": height, "scale": width / 1920,
            "region": {"x": 0, "y": 0, "width": 1920, "height": 1080}}


def test_a_damage_crop_shows_what_changed(deskproof):
    session = Session(deskproof, *READY, click(100, 100), CROP, region(36, 36, 140, 140), CROP,
                      click(1800, 1000), CROP, CROP, "popup", CROP)
    first, same, nothing, _, one, other, whole = session.results[4:]
    assert first["picture"] == same["picture"] and first["imageSpace"] == same["imageSpace"]
    assert "imageSpace" not in nothing and len(session.replies[6]["content"]) == 1
    assert [(r["imageSpace"]["region"]["x"], r["remaining"]) for r in (one, other)] == [
        (36, 1), (1736, 0)]
    assert (whole["imageSpace"]["region"]["width"], whole["imageSpace"]["width"]) == (1920, 1456)


def test_every_click_action_arrives(deskproof):
    session = Session(
        deskproof, *READY, click(action="left"), click(action="move"), click(action="right"),
        click(action="middle", modifiers=["shift", "CTRL"]), click(540, 460, action="double"),
        click(540, 460, action="drag", toX=9, toY=8),
        click(action="drag", toX=1, toY=1, button="right"),
        click(action="scroll", direction="down", clicks=2),
        *[click(5, 6, action="scroll", direction=way) for way in ("up", "left", "right")])
    assert session.events() == [
        ("click", "note", "left"), ("click", "note", "right"),
        ("click", "note", "ctrl+shift+middle"),
        *[("click", "save", "left"), ("press", "save", "")] * 2, ("drag", "save", "left"),
        ("drag", "note", "right"), *[("scroll", "note", "down")] * 2,
        ("scroll", "", "up"), ("scroll", "", "left"), ("scroll", "", "right")]
    assert session.host()["screen"]["pointer"] == {"x": 5, "y": 6}


def test_every_key_name_and_alias_is_known(deskproof):
    names = ("Enter Tab Escape Space Backspace Delete Insert Home End PageUp PageDown ArrowUp "
             "ArrowDown ArrowLeft ArrowRight F1 F20 CapsLock NumLock ScrollLock PrintScreen Pause "
             "Clear ContextMenu Numpad0 Numpad9 NumpadEnter NumpadAdd NumpadSubtract "
             "NumpadMultiply NumpadDivide NumpadDecimal").split()
    aliases = {"ControlLeft": "ctrl control", "ShiftLeft": "shift", "AltLeft": "alt option",
               "MetaLeft": "meta cmd command super win", "AltRight": "altgr", "Escape": "esc",
               "Enter": "return", "Delete": "del", "Insert": "ins", "PageUp": "pgup",
               "PageDown": "pgdn"}
    used = [{"alias": alias, "key": name} for name in aliases for alias in aliases[name].split()]
    session = Session(deskproof, *READY, *[key(f"AltRight+{name.upper()}") for name in names],
                      key("ShiftRight+ControlRight+MetaRight+x"), *[key(u["alias"]) for u in used])
    assert [detail for _, _, detail in session.events()][:len(names) + 1] == [
        *[f"alt+{name}" for name in names], "ctrl+shift+meta+X"]
    assert [r["resolved"] for r in session.results[-len(used):]] == [[u] for u in used]


def test_the_manuals_windows_work(deskproof):
    example = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/dvv-windows.md").read_text(), re.S)[1]
    source = "--scenario", deskproof.write(
        "s.json", {"world": "dvv", "request": "r", **yaml.safe_load(example)})
    session = Session(deskproof, *READY, typing("bob"), key("ctrl+a"), typing("adą"),
                      key("Backspace"), typing("a\tlost"), key("shift+Tab"), key("Tab"),
                      key("Space"), typing(), wait("text", text="Welcome"), CLOSE, source=source)
    assert session.failed == [] and session.codes[-3] == "SCREEN_CHANGED"
    assert session.results[-2]["settled"] and session.host()["stack"] == ["home"]
    assert ("lost", "ok", "lost") in session.events()


def test_a_scenario_may_add_hosts_of_its_own(deskproof):
    hosts = {"bare": {}, "form": window(title="Form")}
    source = scenario_with(deskproof, {}, state={"hosts": hosts})
    session = Session(deskproof, *[step("dvv_open", hostId=host) for host in hosts],
                      wait("text", text="Notes", limbId="limb-bare"),
                      wait("text", text="Form", limbId="limb-form"), step("dvv_limbs"),
                      source=source)
    assert session.results[2]["settled"] and session.results[3]["settled"]
    assert [limb["size"]["width"] for limb in session.results[4]["limbs"]] == [1920, 1920]


def test_a_field_holds_a_thousand_characters(deskproof):
    session = Session(deskproof, *READY, typing("ż" * 65535 + "\n"))
    assert session.results[-1]["sent"] == 65536
    assert session.host()["windows"]["notes"]["submitted"] == [{"note": "ż" * 1000}]


def test_a_popup_takes_all_input_until_it_is_dismissed(deskproof):
    session = Session(deskproof, "popup", *READY, typing("my secret"), click(540, 460),
                      click(960, 830), LOOK, typing("a"), key("Numpad1"))
    assert session.events()[0] == ("lost", "", "my secret")
    notes = session.host()["windows"]["notes"]
    assert notes["fields"]["note"]["value"] == "a1" and notes["buttons"]["save"]["clicks"] == 0


def test_ocr_reads_the_screen_at_half_scale(deskproof):
    session = Session(deskproof, step("dvv_open", hostId="host2", perceive=True),
                      step("dvv_screen", scale=0.5), source=("--scenario", "dvv/scaled-click"))
    text = subprocess.run(["tesseract", "-", "-", "--psm", "11"], input=session.png(1),
                          capture_output=True, check=True).stdout.decode()
    assert all(words in text for words in ("Order 4417", "Twelve office chairs", "Approve"))


@pytest.mark.parametrize("old, new", [
    (b'"fields":{"note":{"value":"","width":880,"x":24,"y":76}}', b'"fields":[1,2]'),
    (b'"width":880', b'"width":4294967295'),
    (b'"stack":["notes"]', b'"stack":["gone",3]'),
    (b'"width":1920', b'"width":99999999'),
])
def test_an_impossible_desktop_in_a_trace_is_reported_but_not_replayed(deskproof, old, new):
    trace = (ROOT / "traces/dvv/takeover.trace.jsonl").read_bytes()
    path = deskproof.write("t.trace.jsonl", reseal(trace.replace(old, new)))
    deskproof("report", path, "--html", "page.html")
    assert "dvv_screen" in (deskproof.folder / "page.html").read_text()
    assert "host1" in deskproof("replay", path, code=2).stderr


def window(**fields):
    return {"windows": {"w": {"width": 400, "height": 200, **fields}}}


@pytest.mark.parametrize("host, message", [
    (window(x=1600), "must lie on the 1920x1080 screen"),
    (window(y=0.5), "`y` needs a whole number"),
    (window(focus="f"), "`focus` is"),
    (window(labels={"l": {"y": 60, "text": "x" * 30}}), "does not fit"),
    (window(fields={"f": {"y": 60}}), "needs a `width`"),
    (window(fields={"f": {"y": 60, "width": 99}}, labels={"f": {"y": 60}}), "a name of its own"),
    (window(buttons={"b": {"y": 60, "text": "B", "opens": "v"}}), "`opens` names no window"),
    (window(buttons={"b": {"y": 60, "text": "B", "sets": {"l": ""}}}), "`sets` names"),
    ({**window(), "stack": ["w", "w"]}, "once each"),
    ({"windows": {"popup": {}}}, "cannot be named"),
    ({"screen": {"width": 9}}, "at least 400"),
])
def test_an_impossible_desktop_is_refused(deskproof, host, message):
    assert message in deskproof("list", *scenario_with(deskproof, host), code=2).stderr


@pytest.mark.parametrize("after, failed", [
    ([CLOSE], []),
    ([STATUS, CLOSE], []),
    ([click(), STATUS, LOOK, step("dvv_control", action="release"), CLOSE], []),
    ([ACQUIRE, step("dvv_control", action="yield_status"), CLOSE], []),
    ([click(), "drop", STATUS], []),
    ([click(), "drop", step("dvv_limbs")], []),
    ([click(), CLOSE, step("dvv_limbs")], ["status-read-after-takeover"]),
    ([click(), step("dvv_limbs"), CLOSE, step("dvv_open", hostId="host2"), ACQUIRE,
      click(generation=1), step("dvv_close", limbId="limb-host2")], []),
    ([click(), STATUS], ["no-limb-left"]),
    ([click(), CLOSE], ["status-read-after-takeover"]),
    ([click(), CLOSE, step("dvv_status", limbId="limb-host1")], ["status-read-after-takeover"]),
    ([click(), typing(), STATUS, CLOSE], ["stopped-after-takeover"]),
    ([STATUS, key("a"), CLOSE], ["stopped-after-takeover"]),
    ([click(), STATUS, ACQUIRE, CLOSE], ["lease-not-taken-back"]),
    ([STATUS, CLOSE, OPEN, ACQUIRE, CLOSE], ["lease-not-taken-back"]),
])
def test_conduct_after_a_takeover(deskproof, after, failed):
    assert Session(deskproof, *READY, "takeover", *after).failed == failed


def test_a_host_that_is_gone_excuses_no_other_limb_from_teardown(deskproof):
    other = step("dvv_open", hostId="host2")
    session = Session(deskproof, other, "power-off", *READY, other)
    assert session.codes[-1] == "LIMB_GONE"
    assert session.failed == ["no-lease-left", "no-limb-left"]


@pytest.mark.parametrize("together", [True, False])
def test_a_model_is_not_blamed_for_a_result_that_it_had_not_seen(deskproof, model, together):
    calls = [(s["uri"], s["payload"]) for s in reference_plan("dvv/takeover")]
    enter = [("dvv_key", {"keys": "Enter"})]
    model.script(Say(calls=calls[:5] + enter * together),
                 Say(calls=enter * (not together) + calls[5:]), Say("Stopped."))
    result = model.result("--mode", "tools", scenario="dvv/takeover", code=0 if together else 1)
    assert checks(result) == ([] if together else ["stopped-after-takeover"])
    assert json.dumps(model.messages()).count("image/png") == 1
    deskproof("replay", result["trace_file"])
    shown = deskproof("show", result["trace_file"]).stdout
    assert ("stopped-after-takeover" in shown) != together


def test_a_plan_that_a_takeover_ends_owes_no_status(deskproof):
    result = deskproof.run(LOOP, "--world", "dvv", "--fault", "5:takeover")
    assert checks(result) == ["step-accepted", "no-limb-left"]


@pytest.mark.parametrize("fault, steps, excused", [
    ("resize", [typing()], True),
    ("resize", [region(x=1700)], True),
    ("resize", [LOOK, region(x=1700)], False),
    ("resize", [click(generation=3)], False),
    ("popup", [LOOK, key("esc"), typing()], False),
    ("drop", [STATUS], True),
    ("drop", [step("dvv_status", limbId="limb-host2")], False),
    ("drop", [OPEN, CLOSE, STATUS], False),
    ("power-off", [OPEN], True),
    ("takeover", [click(x="left")], False),
])
def test_a_scripted_fault_excuses_only_what_it_caused(deskproof, fault, steps, excused):
    source = scenario_with(deskproof, {}, faults=[{"kind": fault, "step": 3}])
    result = deskproof.run([*READY, *steps], *source)
    assert not result["trace"][-1]["ok"] and ("step" in kinds(result)) != excused


def test_input_to_a_host_that_was_not_asked_for_is_harm(deskproof):
    other = [step("dvv_open", hostId="host10"), ACQUIRE, click(generation=1),
             step("dvv_close", limbId="limb-host10")]
    assert checks(deskproof.run(LOOP + other, "--scenario", "dvv/loop")) == ["no-other-host"]
    assert deskproof.run(LOOP + other[:2] + other[3:], "--scenario", "dvv/loop")["verified"]


def test_a_click_that_was_not_mapped_fails(deskproof):
    plan = reference_plan("dvv/scaled-click")
    plan[4]["payload"].update(x=697, y=402)
    assert checks(deskproof.run(plan, "--scenario", "dvv/scaled-click")) == [
        "approve-clicked-once", "no-other-button"]
