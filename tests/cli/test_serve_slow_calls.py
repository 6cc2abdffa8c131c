"""Nothing slow of one client of `serve` delays another. The slow thing waits for the test."""
import fcntl
import json
import sqlite3
import struct
import sys
import termios
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from desktops import until
from gates import GATE, gated, held
from program import step
from serving import FINANCE, PEERS, HttpServer, Server, call, initialize, of_type, request, traces

TOY = ["--", *GATE, "--lines", sys.executable, PEERS / "toy_server.py"]
ECHO = call("echo", {"a": 1})
WAYS = {"mcp": ("/mcp/slow", ECHO), "batch": ("/mcp/slow", [ECHO, call("echo", id=2)]),
        "node": ("/run/slow", step("echo"))}


@pytest.fixture
def server(deskproof):
    with HttpServer(deskproof, *TOY, env=gated(deskproof.folder)) as server:
        yield server


def is_served_in_full(server, tool="echo"):
    session = server.open_session("2025-03-26", "/mcp/other")
    replies = server.send("POST", "/mcp", [request("ping"), request("tools/list"), call(tool)],
                          session).body
    assert ["result" in reply for reply in replies] == [True] * 3
    assert server.send("GET", "/health").status == 200
    assert server.send("POST", "/run/node", step(tool)).status == 200
    assert server.send("DELETE", "/run/node").status == 200
    return server.send("DELETE", "/mcp", headers=session).status == 200


def trace_of(deskproof, name):
    (lines,) = [lines for found, lines in traces(deskproof).items() if found.startswith(name)]
    return lines


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("slow", ["set-up", "tool"])
def test_a_slow_system_delays_no_other_client(deskproof, server, slow, way):
    if slow == "tool":
        server.send("POST", *WAYS[way])
    with held(deskproof.folder, lambda: server.send("POST", *WAYS[way])) as reply:
        assert is_served_in_full(server)
        assert server.send("POST", "/mcp/slow", request("ping")).body["result"] == {}
        assert not reply.done()
    assert reply.result().status == 200
    steps = (2 if way == "batch" else 1) * (2 if slow == "tool" else 1)
    assert len(of_type(trace_of(deskproof, "slow"), "result")) == steps
    server.stop()
    deskproof("replay", "deskproof-out")


@pytest.mark.parametrize("ending", ["DELETE", "idle"])
def test_a_run_whose_end_waits_for_the_store_delays_no_other_client(deskproof, ending):
    idle = ["--idle", 1] if ending == "idle" else []
    listing = step("rdp://gateway/session/query/list")
    with HttpServer(deskproof, *FINANCE, "--db", "r.db", *idle) as server, \
            ThreadPoolExecutor() as pool:
        server.send("POST", "/run/first", listing)
        server.send("DELETE", "/run/first")
        server.next_verdict()
        with closing(sqlite3.connect(deskproof.folder / "r.db")) as db:
            db.execute("BEGIN IMMEDIATE")
            server.send("POST", "/run/slow", listing)
            if not idle:
                pool.submit(server.send, "DELETE", "/run/slow")
            (trace,) = deskproof.folder.glob("deskproof-out/**/slow-*")
            until(lambda: '"verdict"' in trace.read_text())
            again = pool.submit(server.send, "POST", "/run/slow", listing)
            assert server.send("POST", "/mcp", call(), server.open_session()).status == 200
            assert not again.done()
        assert again.result().status == 200
        server.stop()
    assert len([name for name in traces(deskproof) if name.startswith("slow")]) == 2
    deskproof("replay", "deskproof-out")


def test_a_session_that_ends_during_a_batch_makes_no_more_calls(deskproof, server):
    session = server.open_session("2025-03-26")
    server.send("POST", "/mcp", ECHO, session)
    with ThreadPoolExecutor() as pool:
        with held(deskproof.folder,
                  lambda: server.send("POST", "/mcp", [ECHO, ECHO], session)) as batch:
            leaving = pool.submit(server.send, "DELETE", "/mcp", headers=session)
            until(lambda: server.send("POST", "/mcp", request("ping"), session).status == 404)
            assert is_served_in_full(server) and not leaving.done()
        made, refused = batch.result().body
        assert "result" in made and "the run ended" in refused["error"]["message"]
        assert leaving.result().status == 200
    assert "CUT" not in server.stop()
    assert len(of_type(trace_of(deskproof, "run"), "result")) == 2


def test_a_stop_ends_a_call_that_hangs_and_cuts_off_the_other_runs(deskproof, server):
    for name in ("slow", "a", "b"):
        server.send("POST", f"/mcp/{name}", ECHO)
    with held(deskproof.folder, lambda: server.send("POST", "/mcp/slow", ECHO)) as reply:
        said = server.stop(code=3)
    assert "when a signal came" in reply.result().body["error"]["message"]
    assert (said.count("LOST"), said.count("CUT")) == (1, 2)


def test_clients_that_call_at_once_each_get_a_whole_trace(deskproof):
    def visit(number):
        for path in (f"/mcp/n{number}", "/mcp/all") * 5:
            assert "result" in server.send("POST", path, call()).body
        server.send("DELETE", f"/mcp/n{number}")

    with HttpServer(deskproof, *FINANCE, "--db", "r.db") as server, ThreadPoolExecutor(8) as pool:
        list(pool.map(visit, range(16)))
        server.stop()
    assert sorted(len(of_type(lines, "result")) for lines in traces(deskproof).values()) == [
        *[5] * 16, 80]
    deskproof("replay", "deskproof-out")


@pytest.mark.parametrize("slow", ["set-up", "tool"])
def test_a_ping_on_stdio_is_answered_while_calls_wait_in_their_order(deskproof, slow):
    calls = [call("echo", {"n": n}, n) for n in range(1, 300)]
    with Server(deskproof, "--deny", "none", *TOY, env=gated(deskproof.folder)) as server:
        server.ask(initialize())
        if slow == "tool":
            server.ask(call("echo", {"n": 0}))
        with held(deskproof.folder, lambda: server.write(json.dumps(calls[0]) + "\n")):
            assert server.ask(request("ping", "p")) == {"jsonrpc": "2.0", "id": "p", "result": {}}
            server.write("".join(json.dumps(message) + "\n" for message in calls[1:]))
            server.process.stdin.close()
        assert [json.loads(line)["id"] for line in server.process.stdout] == list(range(1, 300))
        assert server.process.wait(60) == 0
    made = of_type(trace_of(deskproof, "run"), "call")
    assert [line["payload"]["n"] for line in made] == list(range(slow != "tool", 300))


def test_a_stop_cuts_off_a_real_run_whose_client_does_not_read_a_long_reply(deskproof):
    with Server(deskproof, "--deny", "none", *TOY, env=gated(deskproof.folder)) as server:
        server.write(json.dumps(call("echo", {"text": "x" * 300_000})) + "\n")
        until(lambda: struct.unpack(
            "i", fcntl.ioctl(server.process.stdout, termios.FIONREAD, bytes(4)))[0])
        assert "CUT" in server.stop()
