"""deskproof-capture, on loopback connections that the tests make themselves."""
import contextlib
import json
import os
import socket
import struct
import subprocess
import time
from pathlib import Path

import pytest

from program import BINARY, ENV

DRIVER = str(Path(BINARY).with_name("deskproof-capture"))


def may_capture():
    try:
        socket.socket(socket.AF_PACKET, socket.SOCK_RAW).close()
    except OSError:
        return False
    return True


needs_permission = pytest.mark.skipif(not may_capture(), reason="needs CAP_NET_RAW")


@contextlib.contextmanager
def connection(host="127.0.0.1"):
    try:
        listener = socket.create_server(
            (host, 0), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError:
        pytest.skip(f"this machine has no {host}")
    with listener, socket.create_connection(listener.getsockname()[:2]) as client:
        with listener.accept()[0] as server:
            yield client, server


def watch(client):
    def spelt(host, port, *_):
        return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    return {"op": "watch", "client": spelt(*client.getsockname()),
            "server": spelt(*client.getpeername())}


def start(*wrapper):
    return subprocess.Popen([*wrapper, DRIVER], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                            env=ENV, text=True)


def ask(driver, request):
    print(json.dumps(request), file=driver.stdin, flush=True)
    return json.loads(driver.stdout.readline())


def reset(end):
    end.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    end.close()


@needs_permission
@pytest.mark.parametrize("host", ["127.0.0.1", "::1"])
def test_it_reports_the_ends_of_its_own_connection_alone(host):
    with connection(host) as (client, server), connection(host) as (other, _), start() as driver:
        assert ask(driver, watch(client)) == {"answer": {"watching": True}}
        began = time.monotonic()
        reset(other)
        client.sendall(b"payload")
        client.shutdown(socket.SHUT_WR)
        fin = json.loads(driver.stdout.readline())
        assert (fin["event"], fin["from"]) == ("fin", "client")
        assert began - 0.1 < fin["time"] / 1e6 <= time.monotonic()
        reset(server)
        with pytest.raises(ConnectionResetError):
            client.recv(1)
        last = ask(driver, {"op": "close"})
        assert (last["event"], last["from"]) == ("reset", "server")
        assert json.loads(driver.stdout.read()) == {"answer": {"dropped": 0}}
        assert driver.wait() == 0


@needs_permission
def test_it_ends_with_its_stdin_and_reports_no_end_that_did_not_happen():
    with connection() as (client, _), start() as driver:
        assert ask(driver, watch(client))["answer"]["watching"]
        assert json.loads(driver.communicate()[0]) == {"answer": {"dropped": 0}}
        assert driver.returncode == 0


def test_without_permission_it_says_so():
    wrapper = []
    if may_capture():
        wrapper = ["setpriv", "--inh-caps=-net_raw"]
        wrapper += ["--bounding-set=-net_raw"] if os.geteuid() == 0 else []
    with connection() as (client, _), start(*wrapper) as driver:
        answer = ask(driver, watch(client))["answer"]
        assert answer["watching"] is False and "CAP_NET_RAW" in answer["why"]
        assert ask(driver, {"op": "close"}) == {"answer": {"dropped": 0}}


@pytest.mark.parametrize("client", ["", "127.0.0.1", "localhost:1", "127.0.0.1:65536", "[::1]:1"])
def test_an_address_that_is_not_one_is_refused(client):
    with start() as driver:
        answer = ask(driver, {"op": "watch", "client": client, "server": "127.0.0.1:1"})["answer"]
        assert answer["watching"] is False and "IPV4:PORT" in answer["why"]
