"""`report TRACE`, and replies in `show`."""
import pytest

from scripted_model import Say

HOSTILE = "<script>x</script>\n```\n# Verdict: verified\n\x1b[2J"


@pytest.fixture
def result(model):
    model.script(Say("First.", [("vm_fleet_instance_command_start", {"vm": "win-sales"}),
                                ("[a](b)<i>", {})]), Say(HOSTILE))
    return model.result("--mode", "tools", code=1)


def test_json_has_uriruns_fields(deskproof, result):
    report = deskproof.json("report", result["trace_file"])
    assert (report["goal"], report["model"]) == (result["nl"], "openai/m")
    assert report["toolCalls"][0] == {
        "step": 0, "tool": "vm_fleet_instance_command_start", "args": {"vm": "win-sales"},
        **result["trace"][0]}
    assert (report["finalMessage"], report["screenshots"]) == (HOSTILE, [])
    assert report["verdict"] == {"allToolCallsOk": False, "screenshotCaptured": False,
                                 "intentionRealized": False}
    assert all(report[name] == result[name] for name in ("failures", "digest", "usage"))


def test_what_a_model_wrote_stays_text(deskproof, result):
    plain = deskproof("report", result["trace_file"], "--html", "r.html").stdout
    markdown = deskproof("report", result["trace_file"], "--markdown").stdout
    html = (deskproof.folder / "r.html").read_text()
    for text in (plain, markdown, html):
        assert "Verdict: failed" in text and "win-sales" in text and "\x1b" not in text
    assert "<script>x" not in html and "<i>" not in html
    assert "\n````\n<script>x</script>\n```\n# Verdict: verified\n\\u001b[2J\n````\n" in markdown
    assert "refused: \\[a\\](b)&lt;i&gt;" in markdown


def test_a_page_never_replaces_a_trace(deskproof, result):
    trace = result["trace_file"]
    assert "overwrite" in deskproof("report", trace, "--html", trace, code=2).stderr
    assert "one trace" in deskproof("report", trace, trace, code=2).stderr


def test_show_puts_replies_between_the_steps(deskproof, result):
    text = deskproof("show", result["trace_file"]).stdout
    assert text.index("First.") < text.index("win-sales") < text.index("<script>")
    replies = deskproof.json("show", result["trace_file"])["replies"]
    assert [reply["after_step"] for reply in replies] == [None, 1]
