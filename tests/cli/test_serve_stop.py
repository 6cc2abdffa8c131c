"""A server that is stopped, or full, fails none of its clients."""
import http.client
import json
import resource
import signal
import socket
import sqlite3
import sys
from contextlib import ExitStack, closing

import pytest
from program import step
from serving import FINANCE, PEERS, HttpServer, Server, call, finance_calls, request

SOLUTION = [call(**made) for made in finance_calls()]


def stored(deskproof):
    with closing(sqlite3.connect(deskproof.folder / "r.db")) as db:
        return db.execute("SELECT id, verified, error IS NOT NULL FROM runs ORDER BY id").fetchall()


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_runs_that_a_stop_cuts_off_are_in_no_score(deskproof, ending):
    with HttpServer(deskproof, *FINANCE, "--db", "r.db") as server:
        server.send("POST", "/mcp/a", call(), server.open_session(path="/mcp/a"))
        server.post_modern(call(), "/mcp/b")
        for name in "cd":
            server.send("POST", f"/run/{name}", step("rdp://gateway/session/query/list"))
        server.send("DELETE", "/run/d")
        for message in SOLUTION:
            server.post_modern(message, "/mcp/e")
        said = server.stop(ending)
    assert stored(deskproof) == [("a", None, 1), ("b", None, 1), ("c", None, 1), ("d", 0, 0),
                                 ("e", None, 1)]
    assert (said.count("CUT"), said.count("FAIL"), said.count("[revenue-saved]")) == (4, 1, 4)
    deskproof("replay", "deskproof-out")


def test_a_stop_on_stdio_is_no_failure(deskproof):
    with Server(deskproof, *FINANCE, "--db", "r.db") as server:
        server.ask(call())
        assert "revenue-saved" in server.stop(code=3)
    assert stored(deskproof) == [(None, None, 1)]


def test_a_client_that_left_just_before_the_signal_is_graded(deskproof):
    with Server(deskproof, *FINANCE, "--db", "r.db") as server:
        server.ask(call())
        server.process.send_signal(signal.SIGSTOP)
        server.process.stdin.close()
        server.process.terminate()
        assert "the client left" in server.stop(signal.SIGCONT, code=1)
    assert stored(deskproof) == [(None, 0, 0)]


def test_a_stopped_proxy_tells_its_client_and_gives_no_verdict(deskproof):
    with Server(deskproof, "--", sys.executable, PEERS / "toy_server.py") as server:
        server.process.stdout.readline()
        server.write(f"{json.dumps(call('echo'))}\n{json.dumps(call('hang', id=2))}\n")
        server.process.stdout.readline()
        server.stop()
        assert "was stopped" in json.loads(server.process.stdout.readline())["error"]["message"]
    assert not deskproof.json("show", "deskproof-out/external/run-1.trace.jsonl")["complete"]


@pytest.mark.parametrize("sent", [
    b"", b"GET /hea", b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n",
    b"POST /run HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{"])
def test_silent_connections_make_way_for_the_next_client(deskproof, sent):
    def few_files():
        resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))

    with HttpServer(deskproof, *FINANCE, preexec_fn=few_files) as server, ExitStack() as held:
        session = server.open_session()
        for _ in range(300):
            held.enter_context(socket.create_connection(("127.0.0.1", server.port))).sendall(sent)
        client = held.enter_context(closing(
            http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)))
        client.request("GET", "/health")
        assert client.getresponse().status == 200
        assert server.send("POST", "/mcp", request("ping"), session).status == 200
        server.stop()
