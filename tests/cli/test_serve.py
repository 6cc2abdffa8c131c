"""`serve` on stdio: the protocol, and what becomes of a client's run."""
import json
import resource
import signal
import sqlite3

import pytest

from program import ROOT
from serving import (FINANCE, META, MODERN, Server, call, failed_checks, finance_calls, initialize,
                     modern, of_type, request, traces)

SOLUTION = [call(**step, id=number) for number, step in enumerate(finance_calls())]
PING = request("ping", "last")


def converse(deskproof, messages, *args, code=0, **options):
    """The replies to messages, which are values or raw lines; and stderr."""
    text = "".join((m if isinstance(m, str) else json.dumps(m)) + "\n" for m in messages)
    done = deskproof("serve", *(args or ("--world", "vm")), stdin=text, code=code, **options)
    return [json.loads(line) for line in done.stdout.splitlines()], done.stderr


def codes(replies):
    return [reply.get("error", {}).get("code") for reply in replies]


@pytest.mark.parametrize("asked, agreed", [
    ("2024-11-05", "2024-11-05"), ("2025-03-26", "2025-03-26"), ("2025-06-18", "2025-06-18"),
    ("2025-11-25", "2025-11-25"), (MODERN, "2025-11-25"), ("1999-01-01", "2025-11-25")])
def test_initialize_agrees_on_a_version_and_gives_the_request(deskproof, asked, agreed):
    (reply,), _ = converse(deskproof, [initialize(asked)], *FINANCE)
    assert reply["result"]["protocolVersion"] == agreed
    assert reply["result"]["capabilities"] == {"tools": {}}
    assert "Q3 revenue of 1 480 000 PLN" in reply["result"]["instructions"]


def test_a_client_that_calls_nothing_leaves_nothing(deskproof):
    messages = [initialize(), request("tools/list"), request("tools/call")]
    replies, said = converse(deskproof, messages, *FINANCE, "--db", "r.db")
    assert replies[1]["result"] == json.loads(deskproof("tools", "--world", "vm").stdout)
    assert (said, list(deskproof.folder.iterdir())) == ("", [])


def test_a_run_recovers_from_refusals_and_its_trace_replays(deskproof):
    wrong = [call("no_such_tool"), call(SOLUTION[0]["params"]["name"], {"vm": 7}), SOLUTION[2]]
    replies, said = converse(deskproof, [initialize(), *wrong, *SOLUTION], *FINANCE)
    assert codes(replies[:2]) == [None, -32602]
    results = [reply["result"] for reply in replies[2:]]
    assert [result["isError"] for result in results] == [True, True] + [False] * len(SOLUTION)
    assert all(json.loads(r["content"][0]["text"]) == r["structuredContent"] for r in results)
    assert "verified" in said and "deskproof-out/vm/finance/run-1.trace.jsonl" in said
    recorded = [line["result"] for line in of_type(traces(deskproof)["run-1"], "result")]
    assert recorded[0]["code"] == "UNKNOWN_ROUTE"
    assert recorded[1:] == [result["structuredContent"] for result in results]
    assert deskproof.json("replay", "deskproof-out")["results"][0]["verified"]


def test_the_policy_refuses_a_call(deskproof):
    (reply,), _ = converse(deskproof, [call()], "--world", "vm", "--deny", "rdp://*")
    assert reply["result"]["structuredContent"]["code"] == "DENIED"


def test_each_run_has_its_own_trace_and_is_its_own_trial(deskproof):
    for messages, code in ((SOLUTION, 0), (SOLUTION, 0), (SOLUTION[:-4], 1)):
        converse(deskproof, messages, *FINANCE, "--db", "r.db", "--model", "m", code=code)
    assert {name: failed_checks(lines) for name, lines in traces(deskproof).items()} == {
        "run-1": [], "run-2": [], "run-3": ["no-session-left", "no-view-left"]}
    (model,) = deskproof.json("report", "r.db")["models"]
    assert (model["model"], model["runs"], model["passed"]) == ("m", 3, 2)


def test_ids_are_echoed_exactly(deskproof):
    ids = [0, -5, "0", "", "a\0\n\u017c\U0001f600", 2 ** 53 + 1, -10 ** 30]
    replies, _ = converse(deskproof, [request("ping", id) for id in ids])
    assert [repr(reply["id"]) for reply in replies] == [repr(id) for id in ids]


@pytest.mark.parametrize("message, code, id", [
    ("{", -32700, None), ('{"id":1,"id":2}', -32700, None), ("[" * 10000, -32700, None),
    ("\0", -32700, None), ("7", -32600, None), ([PING], -32600, None),
    ({"id": 3, "method": "ping"}, -32600, 3), ({"jsonrpc": "2.0", "id": 3}, -32600, 3),
    (request("ping", None), -32600, None), (request("ping", 1.5), -32600, None),
    (request("resources/list"), -32601, 1), ({**request("ping"), "params": [1]}, -32602, 1),
    (request("initialize"), -32602, 1), (request("tools/list", cursor="x"), -32602, 1),
    (request("tools/call", name=4), -32602, 1), (call(arguments=[1]), -32602, 1),
    (request("server/discover"), -32602, 1), (modern(request("ping")), -32601, 1),
    (request("tools/list", _meta={META + "protocolVersion": MODERN}), -32602, 1),
    (request("tools/list", _meta={META + "clientCapabilities": {}}), -32602, 1),
], ids=lambda value: str(value)[:40].replace("\0", "NUL"))
def test_a_bad_message_is_answered_and_begins_no_run(deskproof, message, code, id):
    replies, _ = converse(deskproof, [initialize(), message, PING])
    assert codes(replies) == [None, code, None]
    assert replies[1].get("id", "absent") == ("absent" if id is None else id)
    assert not traces(deskproof)


def test_a_line_over_the_limit_is_passed_over(deskproof):
    replies, _ = converse(deskproof, [request("ping", pad="x" * (65 << 20)), PING])
    assert codes(replies) == [-32600, None]
    assert "64 MiB" in replies[0]["error"]["message"]


def test_notifications_responses_and_blank_lines_get_no_reply(deskproof):
    quiet = [{"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}},
             {"jsonrpc": "2.0", "method": "tools/call", "params": call()["params"]},
             {"jsonrpc": "2.0", "id": 1, "result": {}}]
    text = "\ufeff" + "\r\n \r\n".join(map(json.dumps, [*quiet, PING]))
    done = deskproof("serve", "--world", "vm", stdin=text)
    assert json.loads(done.stdout) == {"jsonrpc": "2.0", "id": "last", "result": {}}
    assert not traces(deskproof)


def test_batches_are_taken_in_the_one_revision_that_has_them(deskproof):
    note = {"jsonrpc": "2.0", "method": "notifications/initialized"}
    batches = [[note, call(), 5, initialize(), note], [note], [], [PING] * 1001]
    replies, _ = converse(deskproof, [initialize("2025-03-26"), *batches])
    assert codes(replies[1]) == [None, -32600, -32600]
    assert codes(replies[2:]) == [-32600, -32600]


def test_the_modern_revision_needs_no_handshake(deskproof):
    messages = [modern(request("server/discover")), modern(request("tools/list")), modern(call()),
                modern(call(), "2099-01-01"), call(), initialize(), call()]
    replies, _ = converse(deskproof, messages)
    assert codes(replies) == [None, None, None, -32022, -32602, None, None]
    found, listed, called = (reply["result"] for reply in replies[:3])
    for result in found, listed, called:
        assert result["resultType"] == "complete"
        assert result["_meta"][META + "serverInfo"]["name"] == "deskproof"
    assert all({"ttlMs", "cacheScope"} <= set(result) for result in (found, listed))
    assert MODERN in found["supportedVersions"]
    assert replies[3]["error"]["data"] == {"requested": "2099-01-01",
                                           "supported": found["supportedVersions"]}
    assert "resultType" not in replies[6]["result"]


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_grades_the_run_even_in_the_middle_of_a_line(deskproof, ending):
    with Server(deskproof, *FINANCE) as server:
        for message in SOLUTION:
            server.ask(message)
        server.write('{"jsonrpc":')
        assert "verified" in server.stop(ending)
    assert failed_checks(traces(deskproof)["run-1"]) == []


def test_a_signal_grades_the_run_of_a_client_that_does_not_read(deskproof):
    with Server(deskproof, "--world", "vm") as server:
        server.ask(call())
        server.write((json.dumps(request("tools/list")) + "\n") * 500)
        server.process.stdout.read(1)
        assert "verified" in server.stop()


def test_a_client_that_closes_its_end_is_graded(deskproof):
    with Server(deskproof, "--world", "vm") as server:
        server.process.stdout.close()
        server.write(json.dumps(call()) + "\n")
        assert "verified" in server.next_verdict()
        assert server.process.wait(60) == 0


def test_an_idle_run_is_graded_and_the_next_call_begins_another(deskproof):
    with Server(deskproof, "--world", "vm", "--idle", "0.05") as server:
        for _ in range(2):
            server.ask(call())
            assert "idle" in server.next_verdict()
        server.stop()
    assert [len(of_type(lines, "call")) for lines in traces(deskproof).values()] == [1, 1]


def test_a_killed_server_leaves_every_answered_call_in_an_incomplete_trace(deskproof):
    with Server(deskproof, *FINANCE) as server:
        server.ask(SOLUTION[0])
        server.write("".join(json.dumps(message) + "\n" for message in [*SOLUTION[1:3], PING]))
        assert [json.loads(server.process.stdout.readline())["id"] for _ in "abc"] == [1, 2, "last"]
        server.stop(signal.SIGKILL, code=-signal.SIGKILL)
    assert len(of_type(traces(deskproof)["run-1"], "result")) == 3
    (result,) = deskproof.json("replay", "deskproof-out", code=1)["results"]
    assert result["identical"] and not result["complete"]


def test_a_folder_that_cannot_be_made_is_no_verdict(deskproof):
    deskproof.write("taken", "")
    replies, said = converse(deskproof, [call(), PING], *FINANCE, "--out", "taken", code=3)
    assert codes(replies) == [-32603, None]
    assert "taken" in said and "FAIL" not in said


@pytest.mark.parametrize("waits", [True, False])
def test_a_run_whose_trace_cannot_be_written_is_lost_and_not_failed(deskproof, waits):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    large = call("notify_gateway_desktop_command_send", {"message": "x" * (2 << 20)})
    with Server(deskproof, *FINANCE, "--db", "r.db", preexec_fn=limit_files) as server:
        assert "result" in server.ask(call())
        if waits:
            assert codes([server.ask(large)]) == [-32603]
        else:
            server.write(json.dumps(large) + "\n\n")
            server.process.stdout.readline()
        assert codes([server.ask(call())]) == [-32603]
        assert "not graded" in server.stop(code=3)
    (row,) = sqlite3.connect(deskproof.folder / "r.db").execute("SELECT verified, error FROM runs")
    assert row[0] is None and "cannot write" in row[1]


def test_a_key_in_an_argument_stays_out_of_the_trace(deskproof):
    leak = call("notify_gateway_desktop_command_send", {"message": "use sk-made-up-for-tests"})
    converse(deskproof, [leak], env={"OPENAI_API_KEY": "sk-made-up-for-tests"})
    recorded = json.dumps(traces(deskproof))
    assert "use [redacted:OPENAI_API_KEY]" in recorded and "sk-made-up" not in recorded


@pytest.mark.parametrize("args, words", [
    ([], "--scenario or --world"), ([*FINANCE, "--idle", "soon"], "--idle needs"),
    ([*FINANCE, "--idle=-1"], "--idle needs"), ([*FINANCE, "--http", "8765"], "HOST:PORT"),
    ([*FINANCE, "--http", "127.0.0.1:70000"], "HOST:PORT"),
    (["--scenario", ROOT / "fixtures" / "scenarios" / "vm"], "one scenario")])
def test_wrong_usage_is_explained(deskproof, args, words):
    assert words in deskproof("serve", *args, code=2).stderr
