"""Keys that an earlier user may have spoilt never fail a run, and never trouble a good one."""
import json

import pytest

from desktops import Desktop
from limbs import environment
from program import checks, step

START = step("desktop://novnc/session/command/start")
SHOT = step("desktop://novnc/screen/query/screenshot")
STOP = step("desktop://novnc/session/command/stop")
SCENARIO = {"world": "desktop", "request": "Type the words.", "checks": [
    {"name": "shown", "called": SHOT["uri"],
     "where": {"state.windows[-1].lines": {"some": {"holds": "green apples"}}}}]}


def typing(text):
    return step("desktop://novnc/input/command/type", text=text, enter=True)


@pytest.fixture
def desktop(tmp_path):
    with Desktop(tmp_path / "desktop") as started:
        yield started


def run(deskproof, plan, url, code, *args):
    """Its result, once a replay has come to the same end."""
    done = deskproof("run", "--plan", "-", "--target", url, "--json", *args, code=code,
                     stdin=json.dumps(plan), env=environment(deskproof.folder))
    result = json.loads(done.stdout)["results"][0]
    assert "warning" not in done.stderr
    replayed = deskproof("replay", result["trace_file"], code=(0, 1, 3))
    assert "differs" not in replayed.stdout and (replayed.returncode == 0 or code == 3)
    return result


def judged(deskproof, plan, url, code):
    return run(deskproof, plan, url, code, "--scenario", deskproof.write("a.json", SCENARIO))


@pytest.mark.parametrize("text, code", [("green apples", 0), ("brown bread", 1)])
def test_with_caps_lock_off_the_verdict_stands(deskproof, desktop, text, code):
    judged(deskproof, [START, typing(text), SHOT, STOP], desktop.x11vnc(), code)


@pytest.mark.parametrize("world, plan", [
    ("desktop", [START, typing("green apples"), STOP]),
    ("dvv", [step("dvv_open", hostId="desktop", perceive=True),
             step("dvv_wait", until="connected", timeoutMs=25000),
             step("dvv_control", action="acquire"), step("dvv_screen"),
             step("dvv_type", text="green apples\n"), step("dvv_close", limbId="limb-desktop")])])
def test_letters_that_arrived_in_the_other_case_are_no_pass(deskproof, desktop, world, plan):
    desktop.run("xdotool", "type", "green apples\n")
    desktop.run("xdotool", "key", "Caps_Lock")
    result = run(deskproof, plan, "desktop=" + desktop.x11vnc(), 3, "--world", world)
    assert desktop.typed(2) == "green apples\nGREEN APPLES\n"
    assert "Caps Lock is on" in result["error"]


def test_a_failure_gets_no_verdict_if_the_screen_does_not_tell(deskproof, desktop):
    result = judged(deskproof, [START, typing("a b"), SHOT, STOP], desktop.x11vnc(), 3)
    assert "whether Caps Lock is on" in result["error"]


@pytest.mark.parametrize("rest, check", [
    ([SHOT], "no-session-left"), ([step("desktop://novnc/no/such/route")], "step-accepted")])
def test_unless_the_keys_cannot_be_its_cause(deskproof, desktop, rest, check):
    assert check in checks(judged(deskproof, [START, typing("a b"), *rest], desktop.x11vnc(), 1))


def test_spare_keys_are_treated_alike(deskproof, desktop):
    judged(deskproof, [START, typing("ż"), typing("green apples"), SHOT, STOP], desktop.vnc, 0)
    result = judged(deskproof, [START, typing("ż"), STOP], desktop.vnc, 3)
    assert "keys to spare" in result["error"]
    fleet = {"machines": {"desktop": {"url": desktop.vnc, "keyboard": "any"}}}
    run(deskproof, [START, typing("ż"), STOP], desktop.vnc, 1, "--scenario", "a.json", "--fleet",
        deskproof.write("fleet.json", fleet))
