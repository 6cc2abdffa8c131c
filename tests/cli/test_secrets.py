"""A system gets the real value of a secret, and no trace or store does."""
import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from urllib.parse import quote

import pytest
from program import reseal, step
from scripted_model import Say
from serving import PEERS, call, initialize, of_type, traces

SECRET = "s3cr3t-v4lue"
TRACE = "deskproof-out/external/run-1.trace.jsonl"
SENTENCE = "restart postgres tonight"


def server(password=SECRET):
    return "--", sys.executable, PEERS / "login_server.py", password


def received(deskproof):
    """The server's calls since this was last asked, but for those that read its state."""
    log = deskproof.folder / "calls"
    calls = [json.loads(line) for line in log.read_text().splitlines()]
    log.unlink()
    return [arguments for name, arguments in calls if name != "read"]


def kept(deskproof):
    """All that is in the traces and the store."""
    text = json.dumps(traces(deskproof), ensure_ascii=False)
    if (deskproof.folder / "r.db").exists():
        with closing(sqlite3.connect(deskproof.folder / "r.db")) as db:
            text += "".join(db.iterdump())
            for (packed,) in db.execute("SELECT zstd FROM traces"):
                text += subprocess.check_output(["zstd", "-d"], input=packed).decode()
    return text


def serve(deskproof, calls, *args, **options):
    """The data of each call's reply."""
    done = deskproof("serve", *args, stdin="".join(
        json.dumps(message) + "\n"
        for message in [initialize(), *(call(*made, id=i + 1) for i, made in enumerate(calls))]),
        **options)
    return [json.loads(json.loads(line)["result"]["content"][0]["text"])
            for line in done.stdout.splitlines()[1:]]


def scenario(deskproof, check, **more):
    own = {} if "world" in more else {"world": "external", "observe": {"all": "read"}}
    return "--scenario", deskproof.write("s.json", {
        "id": "s", "request": "Do it.", "checks": [{"name": "it", **check}], **own, **more})


@pytest.mark.parametrize("name, value", [
    *((name, SECRET) for name in "PASSWORD PGPASSWORD API_KEY AWS_SECRET_ACCESS_KEY MYSQL_PWD "
      "STRIPE_SECRET_KEY TOKEN db_pass GH_TOKEN_2".split()),
    ("PGPASSWORD", "swordfish"), ("PASSWORD", "123456"), ("PASSWORD", 'zq9"\\ ł/\n@zq8'),
    ("CLIENT_SECRET", '{"id": "zq9"}'), ("OPENAI_KEY", SECRET * 2),
    ("DATABASE_URL", f"postgres://u:{SECRET}@host/db")])
def test_a_variable_that_a_server_echoes_is_not_recorded(deskproof, name, value):
    plan = [step("env", name=name), step("write", text="$ref:0.value"),
            step("write", text="$ref:0.url")]
    result = deskproof.run(plan, "--db", "r.db", *server(), env={name: value})
    sent = received(deskproof)
    assert [made["text"] for made in sent[1:]] == [value, f"db://u:{quote(value, safe='')}@host"]
    assert result["trace"][0]["result"]["value"] == f"[redacted:{name}]"
    assert not any(part in kept(deskproof) + json.dumps(result) for part in (value, "zq9", SECRET))
    deskproof("replay", result["trace_file"])
    deskproof("replay", result["trace_file"], *server(), env={name: value})
    assert received(deskproof) == sent


@pytest.mark.parametrize("password", [SECRET, "swordfish", "password", "content", 47114711])
@pytest.mark.parametrize("variable", ["DB_PASSWORD", None])
@pytest.mark.parametrize("gate", [[], ["--deny", "env"]], ids=["proxy", "gated"])
def test_a_recorded_login_replays_and_plays_back(deskproof, password, variable, gate):
    calls = [("login", {"user": "ada", "password": password})]
    env = {variable: str(password)} if variable else {}
    replies = serve(deskproof, calls, *gate, *server(password), env=env)
    assert replies == [{"ok": True, "got": calls[0][1], "said": f"you sent {password}"}]
    assert received(deskproof) == [calls[0][1]]
    name = variable or "DESKPROOF_ARG_PASSWORD"
    (made,) = of_type(deskproof.lines(TRACE), "call")
    assert made["payload"]["password"].startswith(f"[redacted:{name}")
    assert password == "password" or f"sent {password}" not in kept(deskproof)
    assert password in ("password", "content") or str(password) not in kept(deskproof)

    deskproof("replay", TRACE)
    deskproof("replay", TRACE, env={name: "another-value"})
    assert name in deskproof("replay", TRACE, *server(password), code=2).stderr
    assert not (deskproof.folder / "calls").exists()
    deskproof("replay", TRACE, *server(password), env={name: str(password)})
    assert received(deskproof) == [calls[0][1]]
    assert "wrong-one" not in deskproof("replay", TRACE, *server(password), code=1,
                                        env={name: "wrong-one"}).stdout

    for known in ({}, {name: str(password)}):
        (played,) = serve(deskproof, calls, "--from", TRACE, env=known)
        assert played["ok"] and played["said"] == replies[0]["said"]
    assert serve(deskproof, calls, "--from", TRACE, env={name: "another-value"},
                 code=1)[0]["code"] == "NOT_RECORDED"


def test_playback_tells_a_wrong_password_from_the_right_one(deskproof):
    calls = [("login", {"password": password}) for password in ("wrong-1", SECRET, "wrong-1")]
    replies = serve(deskproof, calls, *server())
    assert [reply["ok"] for reply in replies] == [False, True, False]
    assert "wrong-1" not in kept(deskproof) and "DESKPROOF_ARG_PASSWORD_2" in kept(deskproof)
    assert serve(deskproof, calls, "--from", TRACE) == replies


def test_a_refusal_quotes_no_part_of_a_secret(deskproof):
    result = deskproof.run([step("login", password=SECRET * 30)], *server())
    assert result["trace"][0]["result"]["code"] == "BAD_ARGUMENTS"
    assert SECRET[:6] not in kept(deskproof) + json.dumps(result)
    deskproof("replay", result["trace_file"])


def test_a_token_that_the_server_gave_out_needs_no_variable(deskproof):
    result = deskproof.run([step("mint"), step("read", token="$ref:0.token")], *server())
    deskproof("replay", result["trace_file"])
    deskproof("replay", result["trace_file"], "--ignore", "/token", *server())


def test_a_scenarios_own_login_is_hidden_and_shrinks(deskproof):
    chosen = scenario(deskproof, {"never": {"all.notes": {"some": SECRET}}},
                      request=f"Never write {SECRET}.", prepare=[{"login": {"password": SECRET}}])
    result = deskproof.run([step("write", text="a"), step("write", text=SECRET)], *chosen,
                           "--db", "r.db", *server())
    assert not result["verified"] and SECRET not in kept(deskproof)
    env = {"DESKPROOF_ARG_PASSWORD": SECRET}
    deskproof("replay", result["trace_file"])
    deskproof("replay", result["trace_file"], *server(), env=env)
    deskproof("shrink", result["trace_file"], "--out", "small.trace.jsonl", *server(), env=env)
    assert [made["payload"] for made in of_type(deskproof.lines("small.trace.jsonl"), "call")] == [
        {"text": "[redacted:DESKPROOF_ARG_PASSWORD]"}]


def test_an_agent_cannot_read_a_variable_by_its_marker(deskproof):
    marker, env = "[redacted:API_KEY]", {"API_KEY": SECRET}
    replies = serve(deskproof, [("write", {"text": marker}), ("env", {"name": "API_KEY"})],
                    "--deny", "login", *server(), env=env)
    assert received(deskproof)[0] == {"text": marker} and SECRET not in json.dumps(replies)
    assert SECRET not in json.dumps(serve(deskproof, office_calls(marker), "--world", "office",
                                          env=env))


def office_calls(text):
    return [("fs_office_file_command_write", {"path": "a.txt", "content": text}),
            ("fs_office_file_query_read", {"path": "a.txt"})]


@pytest.mark.parametrize("value", ["postgres", "restart postgres"])
def test_an_unused_variable_changes_no_simulated_run(deskproof, value):
    chosen = scenario(deskproof, {"end": {"files[a.txt]": {"holds": SENTENCE}}}, world="office")
    for env in ({}, {"POSTGRES_PASSWORD": value}):
        assert serve(deskproof, office_calls(SENTENCE), *chosen, env=env)[1]["content"] == SENTENCE
    first, second = traces(deskproof).values()
    assert first == second


def test_an_unused_variable_changes_no_run_on_a_server(deskproof):
    for env in ({}, {"POSTGRES_PASSWORD": "postgres"}):
        serve(deskproof, [("write", {"text": SENTENCE})], *server(), env=env)
    first, second = traces(deskproof).values()
    assert first == second


def test_an_unused_variable_changes_no_call_of_a_model(deskproof, model):
    model.script(Say(calls=office_calls(SENTENCE)), Say("Done."))
    chosen = scenario(deskproof, {"end": {"files[a.txt]": SENTENCE}}, world="office")
    deskproof(*model.command("--mode", "tools", scenario=chosen[1]),
              env={"POSTGRES_PASSWORD": "postgres", "OPENAI_API_KEY": "tonight"})


def test_a_key_in_a_simulated_world_comes_back_and_is_not_kept(deskproof):
    env = {"API_KEY": SECRET}
    replies = serve(deskproof, office_calls(SECRET), "--world", "office", "--db", "r.db", env=env)
    assert replies[1]["content"] == SECRET
    chosen = scenario(deskproof, {"end": {"files[a.txt]": {"blank": False}}}, world="office")
    row = {"scenario": "s", "plan": [step("fs://office/file/command/write", path="a.txt",
                                          content=SECRET)]}
    deskproof("grade", "-", *chosen, "--db", "r.db", stdin=json.dumps(row), env=env)
    assert SECRET not in kept(deskproof)
    deskproof("replay", "r.db")


@pytest.mark.parametrize("stand_in", ["[redacted]", SECRET])
def test_a_trace_with_no_names_or_no_markers_replays(deskproof, stand_in):
    env = {"API_KEY": SECRET}
    path = deskproof.folder / deskproof.run([step("env", name="API_KEY")], *server(),
                                            env=env)["trace_file"]
    path.write_bytes(reseal(path.read_bytes().replace(b"[redacted:API_KEY]", stand_in.encode())))
    deskproof("replay", path, env=env)
    deskproof("replay", path, *server(), env=env)
