"""`launch` returns when the app takes input, or the run gets no verdict."""
import http.server
import json
import threading
import time

import pytest

from desktops import PASSWORD, Desktop, until
from program import reference_plan, step

ENV = {"DESKPROOF_PASSWORD": PASSWORD}
NOTE = "Call the trade fair leads this week."
START = step("desktop://novnc/session/command/start")
STOP = step("desktop://novnc/session/command/stop")
CHROMIUM = ("exec chromium --no-sandbox --user-data-dir=$(mktemp -d -p {folder}) --no-first-run "
            "--disable-background-networking --disable-component-update --disable-gpu --test-type "
            "--host-resolver-rules='MAP * ~NOTFOUND, EXCLUDE 127.0.0.1' --no-proxy-server "
            "--password-store=basic ")
PAGE = "<input autofocus style='font: 24px DejaVu Sans; width: 90%; margin-top: 20px'>"
# What goes on beside the app: xterm's options, and a script.
CLOCKS = {
    "seconds": (["-geometry", "9x1-0-0"], "printf '\\r%s' $(date +%T); sleep 1"),
    "huge": (["-geometry", "9x1-0-0", "-fa", "DejaVu Sans Mono", "-fs", 60],
             "printf '\\r%s' $(date +%T); sleep 1"),
    "flashing": (["-geometry", "40x10-0-0"], "printf '\\033[4%sm\\033[2J' $((++i % 7)); sleep 0.5")}


@pytest.fixture
def desktop(tmp_path):
    with Desktop(tmp_path / "desktop", "1280x720", terminal=False) as running:
        running.start("openbox", "--startup", "touch managed")
        until((running.folder / "managed").exists)
        running.run("xdotool", "mousemove", 1279, 0)
        yield running


def fleet(deskproof, desktop, script="", url=None):
    (deskproof.folder / "share").mkdir(exist_ok=True)
    return "--fleet", deskproof.write("fleet.json", {"machines": {"win-sales": {
        "url": url or desktop.vnc, "files": "share", "launch": ["sh", "-c", "{command}"],
        "default_app": ["sh", "-c", script],
        "env": {"DISPLAY": desktop.env["DISPLAY"], "HOME": str(desktop.folder)}}}})


@pytest.fixture(params=["live", "fleet"])
def machine(request, deskproof):
    """The options for either kind of machine."""
    if request.param == "live":
        return ("--live",)
    return fleet(deskproof, request.getfixturevalue("desktop"))


def launch(command, **payload):
    return step("desktop://novnc/app/command/launch", command=command, **payload)


def terminal_plan(command, **payload):
    plan = reference_plan("desktop/terminal")
    plan[1] = launch(command, **payload)
    return plan


def no_verdict(deskproof, plan, *args):
    return deskproof("run", "--plan", deskproof.write("plan.json", plan), *args, env=ENV,
                     code=3).stderr


@pytest.mark.once
@pytest.mark.parametrize("clock, transport", [("seconds", "vnc"), ("huge", "rdp"),
                                              ("flashing", "vnc")])
def test_a_clock_is_no_window(deskproof, desktop, clock, transport):
    options, tick = CLOCKS[clock]
    desktop.start("xterm", *options, "-e", "bash", "-c", f"touch ticks; while :; do {tick}; done")
    until((desktop.folder / "ticks").exists)
    plan = reference_plan("vm/resilient")
    plan[4]["payload"]["text"] += "\n"
    result = deskproof.run(plan, "--scenario=resilient", *fleet(
        deskproof, desktop, "sleep 3; exec xterm -e sh -c 'cat > got'", desktop.url(transport)),
        env=ENV)
    assert result["verified"] and (deskproof.folder / "got").read_text().startswith(NOTE)
    (replayed,) = deskproof.json("replay", result["trace_file"])["results"]
    assert replayed["verified"] and replayed["connections"]["at_wire"] == 1


@pytest.mark.once
def test_a_slow_terminal_is_waited_for(deskproof, machine):
    result = deskproof.run(terminal_plan("sleep 5; exec xterm -e sh"), *machine, "--timeout=60",
                           env=ENV)
    assert result["trace"][1]["result"]["focused"]
    deskproof("replay", result["trace_file"])


@pytest.mark.once
def test_settle_may_be_longer_than_the_time_limit(deskproof, machine):
    result = deskproof.run([START, launch("sleep 4; exec xterm", settle=60), STOP], *machine,
                           "--timeout=3", env=ENV)
    assert result["trace"][1]["result"]["focused"]


@pytest.mark.parametrize("command, reason", [
    ("sleep 300; xterm", "has shown no window"),
    ("exec xterm -cr white -xrm '*cursorColor: white' -e sh -c 'printf \"\\033[?25l\"; cat'",
     "blank")])
def test_an_app_that_is_not_ready_in_time_is_no_verdict(deskproof, machine, command, reason):
    message = no_verdict(deskproof, terminal_plan(command), *machine, "--timeout=4")
    assert reason in message and "--timeout" in message


def test_a_program_may_fail_late_or_end_with_no_window(deskproof, machine):
    result = deskproof.run([START, launch("true", settle=0), launch("sleep 1; exit 4")],
                           *machine, "--timeout=3", env=ENV)
    ended, failed = (made["result"] for made in result["trace"][1:3])
    assert failed["code"] == "PRECONDITION" and "status 4" in failed["error"]
    assert ended["ok"] and not ended["focused"]
    deskproof("replay", result["trace_file"], code=(0, 1))


def test_an_app_of_the_fleet_that_shows_nothing_is_no_verdict(deskproof, desktop):
    assert "check it in the fleet file" in no_verdict(
        deskproof, reference_plan("vm/resilient"), "--scenario=resilient",
        *fleet(deskproof, desktop, "true"), "--timeout=2")


def type_into_browser(deskproof, *options):
    plan = reference_plan("vm/resilient")
    plan[5] = step("desktop://vm/screen/query/ocr", session="s1")
    result = deskproof.run(plan, "--scenario=resilient", "--timeout=120", *options, env=ENV)
    return result["trace"][5]["result"]["text"]


@pytest.mark.once
def test_a_browser_is_ready_once_its_page_has_come(deskproof, desktop):
    class SlowPage(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            time.sleep(7 if self.path == "/" else 0)
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(PAGE.encode())

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), SlowPage) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        script = CHROMIUM.format(folder=desktop.folder) + f"http://127.0.0.1:{server.server_port}/"
        text = type_into_browser(deskproof, *fleet(deskproof, desktop, script))
        server.shutdown()
    assert NOTE in text


@pytest.mark.once
def test_a_browser_takes_the_first_keys_on_a_throw_away_desktop(deskproof):
    script = f"echo {json.dumps(PAGE)} > /tmp/a.html; {CHROMIUM.format(folder='/tmp')} /tmp/a.html"
    apps = deskproof.write("apps.json", {"apps": {"notepad": ["sh", "-c", script]}})
    assert NOTE in type_into_browser(deskproof, "--live", "--fleet", apps)


def test_a_terminal_whose_shell_is_slow_is_waited_for(deskproof, machine):
    plan = terminal_plan("xterm -e sh -c 'sleep 4; exec sh'")
    deskproof("run", "--scenario", "desktop/terminal", "--plan", deskproof.write("plan.json", plan),
              *machine, env=ENV)


@pytest.mark.parametrize("prompt", ["$ ", "ada@box:~$ "])
def test_a_command_whose_output_is_slow_is_waited_for(deskproof, machine, prompt):
    plan = terminal_plan(f"""xterm -e env PS1='{prompt}' PS0='$(sleep 3)' bash --norc""")
    deskproof("run", "--scenario", "desktop/terminal", "--plan", deskproof.write("plan.json", plan),
              *machine, env=ENV)
    deskproof("replay", "deskproof-out")


def test_a_pointer_in_the_picture_is_no_prompt(deskproof, desktop):
    desktop.run("xdotool", "mousemove", 640, 360)
    test_a_terminal_whose_shell_is_slow_is_waited_for(deskproof, fleet(deskproof, desktop))


@pytest.mark.parametrize("program, code", [("cat", 0), ("sh -c 'sleep 99 | cat'", 3)])
def test_a_terminal_with_no_prompt_is_ready_if_it_is_read(deskproof, program, code):
    plan = deskproof.write("plan.json", [START, launch("xterm -e " + program), STOP])
    deskproof("run", "--plan", plan, "--live", "--timeout", 8, code=code)
