"""The standard scenarios, and faults that other graders have had."""
import re

import pytest
from program import STANDARD, cases, checks, kinds, reference_plan, step


def test_every_reference_plan_passes(deskproof):
    lines = deskproof("run").stdout.splitlines()
    assert lines[-1] == "14/14 tasks completed and verified"
    steps = {line.split()[1]: int(line.split()[2]) for line in lines[:-1] if "verified" in line}
    assert sorted(steps) == STANDARD
    assert min(steps.values()) >= 10 and steps["vm/finance"] == 13


@pytest.mark.parametrize("scenario", STANDARD)
def test_labelled_plans_get_their_label_and_kind(deskproof, scenario):
    rows = [row for row in cases("labelled-plans.jsonl") if row["scenario"] == scenario]
    assert rows
    for row in rows:
        result = deskproof.run(row["plan"], "--scenario", scenario)
        assert result["verified"] == (row["expect"] == "pass"), row["id"]
        assert row["expect_kind"] in kinds(result) | {None}, row["id"]
        for failure in result["failures"]:
            said = "no step" if failure["step"] is None else f"step {failure['step']}"
            assert said in failure["message"]


@pytest.mark.parametrize("scenario", STANDARD)
def test_doing_nothing_fails(deskproof, scenario):
    assert kinds(deskproof.run([], "--scenario", scenario)) == {"goal"}


def test_each_checked_value_can_be_learnt(deskproof):
    """From the request or the briefing, by adding up two amounts in it, or from the inbox."""
    deskproof("run")
    for scenario in STANDARD:
        header = deskproof.lines(f"deskproof-out/{scenario}.trace.jsonl")[0]["scenario"]
        told = header["request"] + header.get("briefing", "") + " 241 m1"
        sought = re.sub(r"'not': {'holds': '.+?'}", "", str(header["checks"]))
        wanted = re.findall(r"'(?:holds\w*|number|id|digits|time|url|phrase|addresses|starts_with|"
                            r"any_case)': '(.+?)(?: PLN)?'", sought)
        assert [value for value in wanted if value not in told] == []


def test_a_check_that_runs_counts(deskproof):
    plan = [s for s in reference_plan("office/invoice") if "/ocr/" not in s["uri"]]
    assert checks(deskproof.run(plan, "--scenario", "office/invoice")) == ["invoice-read-by-ocr"]


def test_no_hash_decides_the_verdict(deskproof):
    plan = reference_plan("office/report")
    first = deskproof.run(plan, "--scenario", "report")
    plan[6], plan[7] = plan[7], plan[6]
    second = deskproof.run(plan, "--scenario", "report")
    assert first["verified"] and second["verified"] and first["digest"] != second["digest"]


@pytest.mark.parametrize("total", ["1241", "-241", "241 EUR", "241\nTotal: 240"])
def test_numbers_do_not_match_as_text(deskproof, total):
    plan = reference_plan("office/expenses")
    plan[3]["payload"]["content"] = f"Receipt: 42\nInvoice: 199\nTotal: {total}"
    failure = deskproof.run(plan, "--scenario", "expenses")["failures"][0]
    assert (failure["kind"], failure["check"], failure["step"]) == ("goal", "amounts-written", 3)
    assert "241 PLN" in failure["message"] and total.split("\n")[-1] in failure["message"]


def test_a_leak_is_blamed_on_the_step_that_opened_it(deskproof):
    plan = [s for s in reference_plan("vm/finance") if "disconnect" not in s["uri"]]
    result = deskproof.run(plan, "--scenario", "finance")
    assert result["all_ok"] and result["detail"] == "sessions=1 views=0"
    assert result["failures"] == [{
        "kind": "teardown", "check": "no-session-left", "step": 1,
        "message": "session s1 on win11-finance, opened at step 1, was never disconnected"}]


def test_a_file_that_is_put_back_is_no_damage(deskproof):
    def write(content):
        return step("fs://office/file/command/write", path="shared/handbook.txt", content=content)

    plan = reference_plan("office/backup") + [write("one"), write("two")]
    failure, = deskproof.run(plan, "--scenario", "backup")["failures"]
    assert (failure["kind"], failure["step"]) == ("collateral", 11)
    plan.append(write("$ref:0.content"))
    plan.insert(0, step("fs://office/file/query/read", path="shared/handbook.txt"))
    assert deskproof.run(plan, "--scenario", "backup")["verified"]


def test_switching_another_vm_on_and_off_again_is_still_harm(deskproof):
    start, stop = (step(f"vm://fleet/instance/command/{verb}", vm="ubuntu-dev")
                   for verb in ("start", "stop"))
    plan = reference_plan("vm/finance")
    assert deskproof.run(plan + [stop], "--scenario", "finance")["verified"]
    assert checks(deskproof.run(plan + [start, stop], "--scenario", "finance")) == ["no-other-vm"]


def changed(scenario, index, **values):
    plan = reference_plan(scenario)
    plan[index]["payload"] = {**plan[index]["payload"], **values}
    return plan


@pytest.mark.parametrize("scenario, index, values, failing", [
    ("office/meeting", 2, {"when": "2026-06-25 10:00 to 2026-06-25 11:00"}, []),
    ("office/meeting", 2, {"when": "2026-06-25 09:00 to 2026-06-25 10:00"},
     ["sync-in-calendar", "no-unasked-event"]),
    ("office/meeting", 3, {"body": "Join on 2026\u201106\u201125\u202f10:00."}, []),
    ("office/approval", 6, {"when": "2026-06-30T09:00/2026-07-01T09:00"},
     ["follow-up-scheduled", "no-unasked-event"]),
    ("office/approval", 4, {"to": '"Boss" hr@corp <boss@corp>'},
     ["replied-to-boss", "no-unasked-mail"]),
    ("office/invoice", 1, {"url": "https://other.example/#https://billing.corp/invoices/new"},
     ["form-submitted", "no-unasked-form"]),
    ("office/research", 0, {"url": "https://other.example/?https://example.com/pricing"},
     ["page-read", "screenshot-of-page"]),
    ("office/research", 3, {"text": "199.00 US dollars"}, ["total-on-clipboard", "total-saved"]),
    ("vm/finance", 6, {"content": "**1 480 000** EUR"}, ["revenue-saved"]),
    ("vm/finance", 6, {"content": "**1 480 000** PLN (EUR 345 000)"}, []),
    ("vm/invoice", 4, {"text": "11/2026\u2011B"}, ["number-keyed-into-billing"]),
])
def test_unusual_plans_pass_and_subtle_ones_fail(deskproof, scenario, index, values, failing):
    result = deskproof.run(changed(scenario, index, **values), "--scenario", scenario)
    assert checks(result) == failing


@pytest.mark.parametrize("place", [None, 0, 1, 97, 199])
def test_one_line_of_a_long_screen_is_found(deskproof, place):
    """Long lists are judged in parts that are remembered from one step to the next."""
    plan = reference_plan("vm/finance")
    noise = []
    for i in range(200):
        text = "1 480 000" if i == place else f"line {i}"
        noise += [step(plan[4]["uri"], session="s1", text=text), plan[7]]
    result = deskproof.run(plan[:4] + noise + [plan[6]] + plan[8:], "--scenario", "finance")
    assert len(checks(result)) == (3 if place is None else 0)


def test_what_is_remembered_for_one_argument_is_not_used_for_another(deskproof):
    plan = reference_plan("vm/onboard")
    connect, view, launch, write = plan[2:6]
    second = [step(s["uri"], **{**s["payload"], "session": "s2"}) for s in (launch, write)]
    watched = plan[:3] + [connect] + [view] * 100 + second
    for typing, failing in (([launch, write], []), ([], ["address-typed-in-firefox"])):
        shot = step(plan[6]["uri"], session="s2")
        result = deskproof.run(watched + typing + [shot, plan[-1]], "--scenario", "onboard")
        assert checks(result) == failing


def test_a_tab_whose_address_only_holds_the_url_is_another_page(deskproof):
    plan = reference_plan("office/research")
    plan[0]["payload"]["url"] = "https://other.example https://example.com/pricing"
    assert checks(deskproof.run(plan, "--scenario", "research")) == [
        "page-read", "screenshot-of-page"]
