"""A key name that one world takes, all take."""
import pytest

from program import step

NOVNC = "desktop://novnc/"
XDOTOOL = """F13 F35 KP_0 KP_Home KP_Separator Prior Next Page_Up Control_R Meta_L Hyper_R Super_R
    BackSpace Caps_Lock ISO_Left_Tab XF86AudioMute dead_acute eacute Cyrillic_a U20AC 0x61 plus"""
BROWSER = """Enter Space PageDown ArrowLeft CapsLock NumLock PrintScreen ContextMenu Clear
    ShiftRight ControlLeft MetaLeft Numpad7 NumpadEnter NumpadComma + ctrl++"""
SHORT = "cmd command win windows option altgr esc del ins pgup pgdn prtsc spacebar"
NAMES = [case(name) for name in f"{XDOTOOL} {BROWSER} {SHORT}".split()
         for case in (str, str.lower, str.upper)]
DVV = [step("dvv_open", hostId="host1", perceive=True), step("dvv_control", action="acquire"),
       step("dvv_screen")]


def results(deskproof, plan, world):
    lines = deskproof.lines(deskproof.run(plan, "--world", world)["trace_file"])
    return [line["result"] for line in lines if line["type"] == "result"]


@pytest.mark.parametrize("world, start, uri", [
    ("desktop", [step(NOVNC + "session/command/start")], NOVNC + "input/command/key"),
    ("dvv", DVV, "dvv_key")])
def test_every_name_is_taken_in_any_case(deskproof, world, start, uri):
    plan = [*start, *(step(uri, keys=name) for name in NAMES), step(uri, keys="nothing")]
    *taken, last = results(deskproof, plan, world)
    assert len(taken) == len(plan) - 1 and all(result["ok"] for result in taken)
    assert 'there is no key "nothing"' in last["error"]


def test_dvv_tells_its_own_name_for_any_other(deskproof):
    plan = [*DVV, step("dvv_key", keys="META+Control_R+KP_0+Numpad1+F01+Tab+Return+lstroke")]
    assert [(it["alias"], it["key"]) for it in results(deskproof, plan, "dvv")[-1]["resolved"]] == [
        ("meta", "MetaLeft"), ("control_r", "ControlRight"), ("kp_0", "Numpad0"),
        ("return", "Enter"), ("lstroke", "ł")]


def test_the_keypad_types_digits_on_the_simulated_desktop(deskproof):
    plan = [step(NOVNC + "session/command/start"), step(NOVNC + "app/command/launch", command="ed"),
            *(step(NOVNC + "input/command/key", keys=name) for name in ("KP_4", "Numpad2"))]
    trace = deskproof.run(plan, "--world", "desktop")["trace_file"]
    assert deskproof.json("show", trace, "--state")["windows"][-1]["lines"] == ["42"]
