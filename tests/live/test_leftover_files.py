"""A fleet's folder holds what earlier runs left in it."""
import pytest

from desktops import PASSWORD, Desktop
from program import checks, reference_plan, step

NOTE = "Call the trade fair leads this week."
TERMINAL = "exec xterm -e cat"


@pytest.fixture(scope="module")
def desktop(tmp_path_factory):
    with Desktop(tmp_path_factory.mktemp("desktop"), terminal=False) as running:
        yield running


def run(deskproof, desktop, plan, app=TERMINAL):
    (deskproof.folder / "share").mkdir(exist_ok=True)
    fleet = deskproof.write("fleet.json", {"machines": {"win-sales": {
        "url": desktop.vnc, "files": "share", "default_app": ["sh", "-c", app],
        "env": {"DISPLAY": desktop.env["DISPLAY"]}}}})
    return deskproof.run(plan, "--scenario=resilient", "--fleet", fleet,
                         env={"DESKPROOF_PASSWORD": PASSWORD})


def save(path, content):
    return step("fs://vm/file/command/save", session="s1", path=path, content=content)


def test_a_scenario_passes_again_and_with_other_words(deskproof, desktop):
    plan = reference_plan("vm/resilient")
    assert checks(run(deskproof, desktop, plan)) == []
    again = run(deskproof, desktop, plan)
    assert checks(again) == []
    deskproof("replay", again["trace_file"])
    plan[6] = save("Notes/leads.txt", "Ring the trade fair leads.")
    assert checks(run(deskproof, desktop, plan)) == []


def test_only_other_bytes_damage_a_file(deskproof, desktop):
    texts = {"same": "zł\0\r\n", "restored": "old", "large": "x" * (2 << 20), "spoilt": "old"}
    for name, text in texts.items():
        deskproof.write(f"share/{name}", text.encode())
    plan = reference_plan("vm/resilient")
    plan[6:6] = [save("restored", "new"), *(save(name, text) for name, text in texts.items()),
                 save("spoilt", "new")]
    result = run(deskproof, desktop, plan)
    assert checks(result) == ["no-file-damaged"] and "spoilt" in str(result["failures"])


@pytest.mark.parametrize("app, failed", [
    (f"printf '{NOTE}' > share/Notes/leads.txt; {TERMINAL}", []), (TERMINAL, ["note-saved"])])
def test_an_app_that_saves_the_same_bytes_has_saved_them(deskproof, desktop, app, failed):
    deskproof.write("share/Notes/leads.txt", NOTE)
    plan = reference_plan("vm/resilient")
    del plan[6:8]
    assert checks(run(deskproof, desktop, plan, app)) == failed
