"""The `desktop` and `vm` worlds under --live."""
import json
import os
import re

import pytest

from program import STANDARD, checks, reference_plan, step
from scripted_model import Say
from serving import of_type

VM = [pytest.param(name, marks=() if name in ("vm/finance", "vm/invoice") else pytest.mark.once)
      for name in STANDARD if name.startswith("vm/")]


@pytest.mark.parametrize("scenario", [*VM, "desktop/terminal"])
def test_a_reference_plan_passes_and_replays_at_the_wire(deskproof, scenario):
    done = deskproof("run", "--scenario", scenario, "--live", "--json")
    (result,) = json.loads(done.stdout)["results"]
    lines = deskproof.lines(result["trace_file"])
    for password in re.findall(r"http://127\.0\.0\.1:\d+/vnc\.html\S*password=(\w+)", done.stderr):
        assert password not in json.dumps(lines)
    assert "vnc.html" in done.stderr

    uris = [made["uri"] for made in result["trace"]]
    urls = [line["answer"]["settings"]["url"] for line in of_type(lines, "outside")
            if line["request"]["op"] == "connect"]
    assert sum(url.startswith("rdp:") for url in urls) == sum("/connect" in uri for uri in uris)
    assert sum(url.startswith("ws:") for url in urls) == sum("view/command/open" in u for u in uris)
    (replayed,) = deskproof.json("replay", result["trace_file"])["results"]
    assert replayed["verified"] and replayed["connections"]["at_wire"] == len(urls)


def test_a_window_that_was_closed_shows_nothing_and_a_view_is_left(deskproof):
    plan = reference_plan("vm/finance")
    plan[5] = step("desktop://vm/input/command/hotkey", session="s1", keys="Alt + F4")
    result = deskproof.run(plan[:9], "--scenario", "finance", "--live")
    assert checks(result) == ["screenshot-shows-revenue", "ocr-confirms-revenue", "no-session-left",
                              "no-view-left", "no-connection-left", "no-connection-left"]
    assert len(of_type(deskproof.lines(result["trace_file"]), "cleanup")) == 1


@pytest.mark.once
@pytest.mark.parametrize("command, text, verified", [
    ("xterm", "printf 'mcp drove this desktop'", True),
    ("xterm -e sh -c 'echo ready; cat > got'", "mcp drove this desktop", False),
    ("xterm", r"clear; printf '\033]0;mcp drove this desktop\007'", False),
    ("xterm -T 'mcp drove this desktop'", "", False)])
def test_only_what_a_terminal_printed_counts(deskproof, command, text, verified):
    plan = reference_plan("desktop/terminal")
    plan[1]["payload"]["command"], plan[2]["payload"]["text"] = command, text
    assert deskproof.run(plan, "--scenario", "terminal", "--live")["verified"] == verified


def test_each_text_has_its_own_line_as_in_the_simulator(deskproof):
    plan = reference_plan("vm/onboard")
    plan[5:6] = [plan[5]] * 2
    assert deskproof.run(plan, "--scenario", "onboard")["verified"]
    result = deskproof.run(plan, "--scenario", "onboard", "--live")
    assert result["verified"]
    deskproof("replay", result["trace_file"])


def test_the_clipboard_is_intact_or_refused(deskproof):
    def setting(text):
        return step("clipboard://gateway/buffer/command/set", text=text)

    session = {"session": "s1"}
    result = deskproof.run([
        setting("total 17"), step("vm://fleet/instance/command/start", vm="win-sales"),
        step("rdp://gateway/session/command/connect", vm="win-sales"),
        step("desktop://vm/app/command/launch", app="notepad", **session),
        step("desktop://vm/input/command/hotkey", keys="cmd+v", **session),
        step("desktop://vm/screen/query/ocr", **session), setting(" café"),
        step("desktop://vm/input/command/hotkey", keys="ctrl+v", **session),
        step("desktop://vm/screen/query/screenshot", **session),
        step("desktop://vm/input/command/hotkey", keys="ctrl+c", **session),
        step("clipboard://gateway/buffer/query/get"), setting("zł")], "--live")
    results = [made["result"] for made in result["trace"]]
    assert results[5]["text"] == "notepad\ntotal 17" and results[10]["text"] == "total 17\n café"
    assert results[11]["code"] == "PRECONDITION"


def test_an_app_that_the_fleet_maps_to_no_program_is_no_verdict(deskproof):
    fleet = deskproof.write("fleet.yaml", "apps: {lxterminal: [no-such-program]}")
    done = deskproof("run", "--scenario", "terminal", "--live", "--fleet", fleet, code=3)
    assert 'command for the app "lxterminal": this desktop has no such program' in done.stderr


def test_a_model_sees_the_real_screen(deskproof, model):
    model.script(*[Say("", [(made["uri"], made["payload"])])
                   for made in reference_plan("desktop/terminal")], Say("Done."))
    result = model.result("--mode", "tools", "--live", scenario="desktop/terminal")
    assert result["verified"] and "data:image/png;base64," in json.dumps(model.messages())
    deskproof("replay", result["trace_file"])


def test_an_agent_or_a_plan_needs_a_flag_where_apps_cannot_be_confined(deskproof):
    deskproof.write("bin/bwrap", "#!/bin/sh\necho no namespaces >&2\nexit 1\n").chmod(0o755)
    env = {"PATH": f"{deskproof.folder}/bin:{os.environ['PATH']}"}
    assert "--unconfined" in deskproof("serve", "--live", env=env, code=3).stderr
    deskproof("serve", "--live", "--unconfined", env=env)
    plan = reference_plan("desktop/terminal")
    plan[1]["payload"]["command"] = f"touch {deskproof.folder}/escaped"
    for reply in (plan, f"Here is the plan:\n```json\n{json.dumps(plan)}\n```"):
        done = deskproof("run", "--plan", deskproof.write("reply.txt", reply), "--live", env=env,
                         code=3)
        assert "--unconfined" in done.stderr and not (deskproof.folder / "escaped").exists()
    deskproof.write("s.json", {"world": "desktop", "request": "Go.", "plan": plan})
    assert "--unconfined" in deskproof("run", "--scenario", "s.json", "--live", env=env,
                                       code=3).stderr
    deskproof("run", "--scenario", "terminal", "--live", env=env)


@pytest.mark.parametrize("args, words", [
    (("--scenario", "office/tidy", "--live"), "cannot run on a real desktop"),
    (("--scenario", "finance", "--target", "x=vnc://127.0.0.1:5901"), "--target win11-finance="),
    (("--target", "a=vnc://127.0.0.1:5901", "--target", "b=vnc://127.0.0.1:5901"), "one machine"),
    (("--live", "--fault", "1:drop"), "only simulated"),
    (("--live", "--", "true"), "not both")])
def test_what_cannot_run_is_refused_before_anything_is_contacted(deskproof, args, words):
    assert words in deskproof("run", *args, code=2).stderr
