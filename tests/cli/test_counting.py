"""Each trial counts once, and what an API got wrong is in no score."""
import json
import shutil
import sqlite3

import pytest
from program import ROOT, Program, reference_plan, xxhsum
from scripted_model import SHAPES, Raw, Say, good_plan

RIGHT = {"scenario": "vm/finance", "plan": reference_plan("vm/finance")}
WRONG = {"scenario": "vm/finance", "plan": []}
RELEASED_FINANCE = "79b899ff56284612827ef6f7454bcb8e"


def five_files(deskproof, **labels):
    for i, row in enumerate([RIGHT] * 4 + [WRONG]):
        deskproof.write(f"in/{i}/reply.jsonl", {**row, **labels})
    return [f"in/{i}/reply.jsonl" for i in range(5)]


def score(deskproof, *stores):
    (model,) = deskproof.json("report", *(stores or ["r.db"]))["models"]
    return model["passed"], model["runs"]


def test_equal_rows_of_separate_files_are_separate_trials(deskproof):
    files = five_files(deskproof)
    said = deskproof("grade", *files, "--db", "r.db").stdout
    assert "4/5" in said and "already" not in said and score(deskproof) == (4, 5)
    for again in (files, files[::-1], ["./" + files[2]], files + files):
        said = deskproof("grade", *again, "--db", "r.db").stdout
        assert f"{len(again)} row" in said and "stored already" in said
        assert score(deskproof) == (4, 5)


def test_so_they_are_with_a_command_for_each_and_after_a_move(deskproof, tmp_path_factory):
    files = five_files(deskproof)
    for name in files * 2:
        deskproof("grade", name, "--db", "r.db")
    assert score(deskproof) == (4, 5)
    copy = Program(shutil.copytree(deskproof.folder, tmp_path_factory.mktemp("copy") / "all"))
    copy("grade", *files, "--db", "r.db")
    (copy.folder / "in").rename(copy.folder / "moved")
    copy("grade", *(name.replace("in/", "moved/") for name in files), "--db", "r.db")
    assert score(copy) == (4, 5)


def test_shards_agree_on_the_trials(deskproof):
    files = five_files(deskproof)
    for i in range(3):
        deskproof("grade", *files, "--shard", f"{i}/3", "--db", f"{i}.db")
        deskproof("grade", *files, "--shard", f"{2 - i}/3", "--db", "r.db")
    assert score(deskproof, "0.db", "1.db", "2.db", "r.db") == score(deskproof) == (4, 5)


@pytest.mark.parametrize("label", ["id", "trial"])
def test_a_labelled_row_is_one_trial_in_any_file(deskproof, label):
    done = deskproof("grade", *five_files(deskproof, **{label: 0}), "--db", "r.db", "--json")
    assert "3 rows were stored already" in done.stderr and score(deskproof) == (1, 2)


def test_rows_in_a_released_store_are_corrected_and_not_added(deskproof):
    rows = [json.dumps(row) for row in (RIGHT, {**WRONG, "plan": {"error": {"code": 500}}})]
    store = deskproof.write("r.db", (ROOT / "fixtures/formats/1/results.db").read_bytes())
    with sqlite3.connect(store) as db:
        db.execute("DELETE FROM runs WHERE run < 5")
        for run, row in zip((5, 6), rows):
            key = xxhsum(xxhsum(row.encode()) + f" 0 {RELEASED_FINANCE}".encode()).decode()
            db.execute("UPDATE runs SET key = ?, model = '' WHERE run = ?", (key, run))
    done = deskproof("grade", deskproof.write("rows.jsonl", "\n".join(rows)), "--db", "r.db")
    assert "2 rows were stored already" in done.stdout
    assert db.execute("SELECT verified FROM runs").fetchall() == [(1,), (None,)]
    assert db.execute("SELECT * FROM failures WHERE run > 4").fetchall() == []


BODIES = [
    {"error": {"message": "Rate limit", "type": "rate_limit_error", "code": None}},
    {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}},
    [{"error": {"code": 429, "message": "See https://x.test", "status": "RESOURCE_EXHAUSTED"}}],
    {"error": "model 'llama9' not found"}, {"error": {"message": "overloaded"}},
    {"object": "error", "message": "no", "type": "BadRequestError", "code": 400},
    {"message": "Too many requests, please wait before trying again."},
    {"__type": "ThrottlingException", "message": "Slow down"}, {"detail": "Not Found"},
    {"Error": {"Code": "ThrottlingException"}}, {"statusCode": 401, "message": "Denied"},
    {"success": False, "errors": [{"code": 7000, "message": "No route"}]},
    {"id": "x", "choices": []}, {"choices": [{"error": {"code": 502}, "message": {}}]},
    *({"choices": [{"finish_reason": reason, "message": {"content": "[]"}}]}
      for reason in ("error", "abort")),
    {"status": "failed", "error": {"code": "server_error"}, "output": []},
    {"custom_id": "a", "response": {"status_code": 500, "body": {}}, "error": None},
    {"custom_id": "a", "result": {"type": "errored", "error": {"type": "error"}}},
]
TEXTS = [
    "Error code: 429 - {'error': {'message': 'Rate limit reached', 'code': None}}",
    '529 {"type":"error","error":{"type":"overloaded_error"}}', "HTTP 503",
    "HTTP/1.1 502 Bad Gateway\r\n\r\n", "litellm.RateLimitError: slow down", "Connection error.",
    "openai.APITimeoutError: Request timed out.", "429 RESOURCE_EXHAUSTED. {'error': {}}",
    "An error occurred (ThrottlingException) when calling the Converse operation: no",
    "<html>\n<head><title>502 Bad Gateway</title></head></html>", "Internal Server Error",
    'event: error\ndata: {"type":"error"}', "Error: 503 Service Unavailable",
    "upstream connect error or disconnect/reset before headers",
    "Error: " + json.dumps(BODIES[0]), "APIError: " + str(BODIES[1]), str(BODIES[0]),
]
OWN_WORDS = [
    '{"error": "I cannot do that"}', '{"message": "Done"}', "Error: the file is missing",
    "I got HTTP 503, so I stopped.", "500 invoices are due.", "Rate limits are no concern here.",
    {"role": "assistant", "content": json.dumps(BODIES[0])}, {"error": None, "steps": []},
    {"choices": [{"message": {"content": "HTTP 503"}, "finish_reason": "stop"}]},
    {"choices": [{"message": {"content": None}, "finish_reason": "content_filter"}]},
]


def grade(deskproof, replies):
    rows = "".join(json.dumps({**WRONG, "plan": reply}) + "\n" for reply in replies)
    done = deskproof("grade", "-", "--json", stdin=rows)
    return zip(replies, map(json.loads, done.stdout.splitlines()), strict=True)


def test_an_apis_error_in_place_of_a_plan_is_in_no_score(deskproof):
    replies = BODIES + [json.dumps(body, indent=1) for body in BODIES] + TEXTS
    assert [reply for reply, row in grade(deskproof, replies) if "error" not in row] == []
    (result,) = deskproof.json("run", "--scenario", "vm/finance", "--plan", "-", code=3,
                               stdin=json.dumps(BODIES[0]))["results"]
    assert "Rate limit" in result["error"] and result["failures"] == []


def test_a_model_that_speaks_of_an_error_has_failed(deskproof):
    assert [reply for reply, row in grade(deskproof, OWN_WORDS) if "error" in row] == []


LOOK = Say(calls=[("vm_fleet_catalog_query_list", {})])


def refusal(message, status=400, **fields):
    return Raw(status, {"error": {"message": message, **fields}}, {"Retry-After": "0"})


@pytest.mark.parametrize("shape, answer", [
    ("anthropic", refusal("prompt is too long: 210000 tokens > 200000 maximum")),
    *(("openai", answer) for answer in (
        refusal("no", code="context_length_exceeded"),
        refusal("The input token count (9) exceeds the maximum number of tokens allowed (8)."),
        refusal("the request exceeds the available context size", 500),
        refusal("Input is too long for requested model."),
        refusal("Provider returned error", 200, code=400, metadata={"raw": "prompt is too long"}),
        Raw(400, {"object": "error", "message": "This model's maximum context length is 8"})))])
def test_a_context_that_the_model_filled_is_its_own_failure(deskproof, model, shape, answer):
    words = ("--mode", "tools", "--db", "r.db")
    model.script(LOOK, LOOK, answer)
    first = model.result(*words, shape=shape, code=1)
    assert (first["ended"], first["executed"], len(model.requests)) == ("context-full", 2, 3)
    assert first["failures"][0]["check"] == "context-fits"
    again = model.result(*words, shape=shape, code=1)
    assert again["resumed"] and again["usage"] == first["usage"] and score(deskproof) == (0, 1)
    deskproof("replay", first["trace_file"])
    assert "context" in deskproof.json("report", first["trace_file"])["note"]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("script", [
    [refusal("prompt is too long", code="context_length_exceeded")],
    [LOOK, refusal("Too many tokens, please wait", 429)], [LOOK, refusal("bad request")],
    [LOOK, refusal("context deadline exceeded", 500)]])
def test_any_other_refused_request_is_an_error(model, shape, script):
    model.script(*script)
    assert model.result("--mode", "tools", shape=shape, code=3)["error"]


def test_each_setting_of_a_model_is_scored_apart_unless_it_is_labelled(deskproof, model):
    for label in ([], ["--label", "both"]):
        model.script(good_plan())
        model.run("--db", "r.db", *label)
        model.run("--db", "r.db", "--mode", "tools", *label, code=1)
    assert {each["model"]: each["pass_rate"] for each in deskproof.json("report", "r.db")["models"]
            } == {"openai/m (mode plan)": 1, "both": 0.5, "openai/m (mode tools)": 0}
