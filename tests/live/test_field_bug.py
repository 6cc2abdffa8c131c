"""Follows docs/field-bug.md, word for word."""
import re

from program import ROOT


def test_the_guide_ends_in_a_test_that_is_red_until_the_fix(deskproof):
    for name, source in (("gateway", "vnc-still-open"), ("client", "vnc-stuck-key")):
        deskproof.write(f"{name}.pcap", (ROOT / f"fixtures/recordings/{source}.pcap").read_bytes())
    guide = (ROOT / "docs" / "field-bug.md").read_text()
    codes = []
    for kind, block in re.findall(r"```(\w+)\n(.*?)```", guide, re.S):
        if kind == "json":
            deskproof.write("leak.json", block)
        for command, shown in re.findall(r"^\$ deskproof (.*)\n((?:[^$].*\n)*)", block, re.M):
            done = deskproof(*command.split(), code=(0, 1))
            codes.append(done.returncode)
            assert set(shown.splitlines()) <= set((done.stdout + done.stderr).splitlines())
    assert codes == [0, 0, 0, 0, 1, 0, 1, 0, 1]
