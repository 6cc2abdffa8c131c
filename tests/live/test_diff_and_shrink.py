"""`diff` and `shrink` on the traces of a real desktop."""
import json

import pytest
from desktops import PASSWORD, Desktop
from program import checks, step

SECRET = {"DESKPROOF_PASSWORD": PASSWORD}
START, STOP = (step(f"desktop://novnc/session/command/{verb}") for verb in ("start", "stop"))
KEY = step("desktop://novnc/input/command/key", keys="ctrl+u shift+Tab")


def typing(text):
    return step("desktop://novnc/input/command/type", text=text)


@pytest.fixture(scope="module")
def desktop(tmp_path_factory):
    with Desktop(tmp_path_factory.mktemp("desktop"), terminal=False) as started:
        yield started


def record(deskproof, name, url, plan):
    done = deskproof("run", "--json", "--plan", "-", "--world", "desktop", "--target", url, "--out",
                     name, stdin=json.dumps(plan), env=SECRET, code=(0, 1))
    return json.loads(done.stdout)["results"][0]["trace_file"]


def test_live_runs_are_compared_by_what_they_did(deskproof, desktop):
    plan = [START, typing("Hi, There!"), KEY, STOP]
    first = record(deskproof, "first", desktop.vnc, plan)
    for transport in ("vnc", "ws", "rdp"):
        deskproof("diff", first, record(deskproof, transport, desktop.url(transport), plan))
    other = record(deskproof, "other", desktop.vnc, [START, typing("Hi, there!"), KEY])
    found = {d["path"]: (d["step"], d["recorded"], d["replayed"])
             for d in deskproof.json("diff", first, other, code=1)["differences"]}
    assert found["/input/0/typed"] == (1, "Hi, There!", "Hi, there!")
    assert found["/connection/end"][1:] == ("closed", "open")


def test_a_live_leak_shrinks_there_or_in_the_simulator(deskproof, desktop):
    trace = record(deskproof, "leak", desktop.vnc, [START, STOP, START, typing("a")])
    real = deskproof.json("shrink", trace, "--out", "real.trace.jsonl.zst", "--target", desktop.vnc,
                          env=SECRET)
    assert (real["kept"], checks(real)) == ([2], ["no-session-left", "no-connection-left"])
    deskproof("replay", "real.trace.jsonl.zst")
    simulated = deskproof.json("shrink", trace, "--out", "simulated.trace.jsonl")
    assert (simulated["kept"], checks(simulated)) == ([2], ["no-session-left"])
    assert "simulator" in simulated["notes"][0] and "no-connection-left" in simulated["notes"][1]
    assert "--target" in deskproof("shrink", trace, "--out", "no", "--check", "no-connection-left",
                                   code=2).stderr
