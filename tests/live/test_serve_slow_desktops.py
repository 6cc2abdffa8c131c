"""A real desktop that is slow for one client of `serve` delays no other."""
from concurrent.futures import ThreadPoolExecutor

import pytest
from desktops import Desktop
from gates import gated, held
from limbs import environment, targets
from program import step
from serving import HttpServer, call, request


def ask(server, name, tool, **arguments):
    reply = server.send("POST", f"/run/{name}", step(f"dvv_{tool}", **arguments))
    assert reply.status == 200, reply.body
    return reply.body["result"]["value"]


def take_up(server, name, host):
    limb = {"limbId": f"limb-{host}"}
    ask(server, name, "open", hostId=host, perceive=True)
    assert ask(server, name, "wait", **limb, until="connected", timeoutMs=25000)["settled"]
    ask(server, name, "control", **limb, action="acquire")
    ask(server, name, "screen", **limb, scale=0.1)


def test_a_desktop_that_is_slow_to_start_delays_no_other_client(deskproof):
    shot = call("desktop_novnc_session_command_start")
    with HttpServer(deskproof, "--world", "desktop", "--live", "--unconfined",
                    env=gated(deskproof.folder, "Xtigervnc")) as server:
        with held(deskproof.folder, lambda: server.send("POST", "/mcp/slow", shot)) as reply:
            assert not server.send("POST", "/mcp/other", shot).body["result"]["isError"]
            assert server.send("DELETE", "/mcp/other").status == 200
            assert not reply.done()
        assert not reply.result().body["result"]["isError"]
        assert "CUT" in server.stop()
    deskproof("replay", "deskproof-out")


def test_slow_ocr_delays_no_other_client(deskproof, tmp_path):
    env = {**environment(deskproof.folder), **gated(deskproof.folder, "tesseract")}
    with Desktop(tmp_path / "screen", "640x480") as desktop, \
            HttpServer(deskproof, "--world", "dvv", *targets(a=desktop.vnc), env=env) as server:
        take_up(server, "slow", "a")
        with held(deskproof.folder, lambda: ask(server, "slow", "wait", until="text", text="none",
                                                timeoutMs=0)) as reply:
            assert server.send("POST", "/mcp/slow", request("ping")).status == 200
            take_up(server, "other", "a")
            assert not reply.done()
        assert not reply.result()["settled"]
        server.stop()
    deskproof("replay", "deskproof-out")


@pytest.mark.parametrize("path, body", [
    ("/run/one", step("dvv_type", limbId="limb-a", text="\n" + "x" * 500, wpm=12)),
    ("/mcp/one", [call("dvv_type", {"limbId": "limb-a", "text": "\n" + "x" * 500, "wpm": 12})])],
    ids=["node", "batch"])
def test_paced_typing_delays_no_other_client_and_no_other_limb(deskproof, tmp_path, path, body):
    env = environment(deskproof.folder)
    with Desktop(tmp_path / "screen", "640x480") as desktop, ThreadPoolExecutor() as pool, \
            HttpServer(deskproof, "--world", "dvv", *targets(a=desktop.vnc, b=desktop.vnc),
                       env=env) as server:
        take_up(server, "one", "a")
        typing = pool.submit(server.send, "POST", path, body)
        desktop.typed()
        take_up(server, "one", "b")
        take_up(server, "two", "b")
        assert server.send("DELETE", "/run/two").status == 200 and not typing.done()
        deskproof("lease", "take", "a", env=env)
        assert "superseded" in str(typing.result().body)
        server.stop()
    deskproof("replay", "deskproof-out")
