"""A drag that is recorded, exported and run again is a drag."""
import json

from desktops import Desktop
from limbs import environment
from program import step


def test_a_captured_drag_reaches_a_real_desktop_again(deskproof, tmp_path):
    def run_and_export(plan):
        done = deskproof("run", "--plan", "-", "--target", desktop.vnc, "--json",
                         stdin=json.dumps(plan), env=environment(deskproof.folder))
        deskproof("export", json.loads(done.stdout)["results"][0]["trace_file"], "--pcap", "a.pcap")
        deskproof("import", "a.pcap", "--out", "a.trace.jsonl")
        return json.loads(deskproof("export", "a.trace.jsonl", "--plan", "-").stdout)

    drag = step("dvv_click", action="drag", button="left", x=20, y=30, toX=300, toY=200)
    with Desktop(tmp_path / "desktop", "640x480", terminal=False) as desktop:
        plan = run_and_export([
            step("dvv_open", hostId="desktop", perceive=True), step("dvv_wait", until="connected"),
            step("dvv_control", action="acquire"), step("dvv_screen"), drag,
            step("dvv_close", limbId="limb-desktop")])
        assert [it for it in plan if it["uri"] == "dvv_click"] == [drag]
        assert run_and_export(plan) == plan
