"""What deskproof starts ends with it, and a binding runs only if its policy lets it."""
import json
import os
import signal
import subprocess
import sys
import time

import pytest
from program import BINARY, ENV, step
from serving import PEERS
from test_own_system import is_gone, run

# One helper stays in the group. The other leaves its session, its parent and its environment.
HELPERS = ("sleep 600 >/dev/null 2>&1 & echo $! $$ >pids.new; "
           "(env -i setsid sleep 600 >/dev/null 2>&1 & echo $! >>pids.new); mv pids.new pids; ")
ROUTE = "job://here/task/command/run"


def bindings(deskproof, script, **more):
    return "--bindings", deskproof.write("b.json", {"bindings": {
        ROUTE: {"argv": ["sh", "-c", script], **more}}})


def pids(deskproof):
    for _ in range(3000):
        if (deskproof.folder / "pids").exists():
            break
        time.sleep(0.02)
    return [int(pid) for pid in (deskproof.folder / "pids").read_text().split()]


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM])
@pytest.mark.parametrize("how", ["server", "proxy", "binding"])
def test_no_descendant_outlives_a_kill(deskproof, how, ending):
    script = HELPERS + "sleep 600; true"
    plan = ["run", "--plan", deskproof.write("plan.json", [step(ROUTE)])]
    args = {"server": [*plan, "--", "sh", "-c", script],
            "proxy": ["serve", "--", "sh", "-c", script],
            "binding": [*plan, *bindings(deskproof, script)]}[how]
    with subprocess.Popen([BINARY, *args], cwd=deskproof.folder, env=ENV, stdin=subprocess.PIPE,
                          start_new_session=True) as process:
        started = pids(deskproof)
        os.killpg(process.pid, ending)
        process.wait(60)
    left = [pid for pid in started if not is_gone(pid)]
    for pid in left:
        os.kill(pid, signal.SIGKILL)
    assert len(started) == 3 and not left


def test_a_servers_helpers_end_with_its_run(deskproof):
    run(deskproof, [step("echo")], "--", "sh", "-c", HELPERS + 'exec "$@"', "sh", sys.executable,
        PEERS / "toy_server.py")
    assert all(map(is_gone, pids(deskproof)))


def test_a_daemon_that_a_binding_started_stays(deskproof):
    detach = ("import subprocess as s; print(s.Popen(['sleep', '600'], start_new_session=True, "
              "stdout=s.DEVNULL, stderr=s.DEVNULL).pid)")
    result = run(deskproof, [step(ROUTE)], *bindings(deskproof, f'{sys.executable} -c "{detach}"'))
    daemon = int(result["trace"][0]["result"]["text"])
    with open(f"/proc/{daemon}/stat") as stat:
        assert ") Z " not in stat.read()
    os.kill(daemon, signal.SIGKILL)


@pytest.mark.parametrize("policy, runs", [
    ({"deny": True}, False), ({"requireConfirm": True}, False), ({"maxArgs": 0}, False),
    ({"allowExecute": True, "requireConfirm": "yes"}, False), (None, True),
    ({"deny": False, "requireConfirm": False, "maxArgs": 1}, True)])
def test_a_bindings_policy_decides_whether_it_runs(deskproof, policy, runs):
    system = (*bindings(deskproof, "touch ran", policy=policy), "--allow", "*")
    for options in (["--dry-run"], []):
        result = run(deskproof, [step(ROUTE)], *system, *options, code=int(not runs))
        assert result["trace"][0]["result"].get("code") == (None if runs else "DENIED")
    deskproof("replay", result["trace_file"])
    scenario = deskproof.write("s.yaml", json.dumps({
        "world": "external", "request": "Run it.", "prepare": [ROUTE], "plan": [ROUTE],
        "checks": [{"name": "ran", "called": ROUTE}]}))
    done = deskproof("run", "--scenario", scenario, *system, code=0 if runs else 3)
    assert ("policy" in done.stdout + done.stderr) != runs
    assert (deskproof.folder / "ran").exists() == runs


def test_a_policy_that_is_no_object_is_refused(deskproof):
    assert "must be an object" in run(deskproof, [step(ROUTE)],
                                      *bindings(deskproof, "true", policy="deny"), code=2)
