"""Shards, and the scripts in examples/cluster under GNU parallel and a real Slurm."""
import json
import subprocess
import tempfile
import threading
from pathlib import Path
from xml.etree import ElementTree

import pytest
import slurm
from desktops import until
from program import BINARY, ENV, ROOT, STANDARD, reseal
from scripted_model import KEY, good_plan

SCRIPTS = ROOT / "examples" / "cluster"
REPLIES = ROOT / "fixtures" / "examples" / "scripted-replies.jsonl"
TRACES = [ROOT / "traces" / f"{name}.trace.jsonl" for name in STANDARD]
WITH_KEY = {"OPENAI_API_KEY": KEY}


def script(deskproof, name, *args, code=0):
    done = subprocess.run([SCRIPTS / name, *map(str, args)], cwd=deskproof.folder, text=True,
                          env={**ENV, **WITH_KEY, "DESKPROOF": BINARY, "PARALLEL": "--will-cite",
                               "HOME": str(deskproof.folder)}, capture_output=True, timeout=300)
    assert done.returncode == code, done.stderr
    return done


def replayed(deskproof, *args):
    return [result["trace_file"] for result in deskproof.json("replay", *args)["results"]]


def report_of_one_run(deskproof, *command):
    deskproof(*command, "--db", f"{command[0]}.db", env=WITH_KEY, code=(0, 1))
    return deskproof("report", "--json", f"{command[0]}.db").stdout


def sweep_of_model(model):
    return model.command("--scenario", "office/invoice", "--trials", 6)


def test_replay_deals_traces_out_alike_in_whatever_order_they_are_named(deskproof):
    ranked = sorted(map(str, TRACES))
    for index in range(3):
        shard = ("--shard", f"{index}/3")
        assert sorted(replayed(deskproof, *reversed(TRACES), *shard)) == ranked[index::3]
        assert replayed(deskproof, ROOT / "traces", *shard) == \
            sorted(map(str, (ROOT / "traces").rglob("*.trace.jsonl*")))[index::3]
    assert "I/N" in deskproof("replay", *TRACES, "--shard", "3/3", code=2).stderr


def test_an_empty_share_passes_but_nothing_at_all_does_not(deskproof):
    assert deskproof.json("replay", TRACES[0], "--shard", "1/2", "--junit", "r.xml") == {
        "ok": True, "results": []}
    assert ElementTree.parse(deskproof.folder / "r.xml").getroot().get("tests") == "0"
    deskproof("grade", "-", "--db", "empty.db")
    assert "no trace" in deskproof("replay", "empty.db", "--shard", "1/2", code=2).stderr


def test_stores_replay_together_and_a_trace_in_two_counts_once(deskproof):
    deskproof("grade", REPLIES, "--db", "whole.db")
    deskproof("grade", REPLIES, "--db", "half.db", "--shard", "0/2")
    deskproof("grade", "-", "--db", "empty.db")
    named = ("half.db", "empty.db", TRACES[0], "whole.db")
    ranked = sorted([*replayed(deskproof, "whole.db"), str(TRACES[0])])
    for index in range(2):
        assert sorted(replayed(deskproof, *named, "--shard", f"{index}/2")) == ranked[index::2]


@pytest.mark.once
def test_under_parallel_only_the_shard_that_failed_runs_again(deskproof):
    rows = deskproof.write("my {} $rows.jsonl", REPLIES.read_text()).name
    (deskproof.folder / "a sweep" / "1-of-3.db").mkdir(parents=True)
    script(deskproof, "with-parallel", 3, "a sweep", "grade", rows, code=1)
    refused = script(deskproof, "merge", "a sweep", code=3)
    assert refused.stdout == "" and "SHARDS=3 --array=1\n" in refused.stderr
    (deskproof.folder / "a sweep" / "1-of-3.db").rmdir()
    script(deskproof, "with-parallel", 3, "a sweep", "grade", rows)
    assert (deskproof.folder / "a sweep" / "jobs.log").read_text().count("shard.sbatch") == 4
    assert script(deskproof, "merge", "a sweep", "--json").stdout == \
        report_of_one_run(deskproof, "grade", rows)


@pytest.mark.once
def test_under_parallel_each_trial_is_asked_once(deskproof, model):
    model.script(good_plan())
    script(deskproof, "with-parallel", 5, "sweep", *sweep_of_model(model))
    assert len(model.requests) == 12
    assert script(deskproof, "merge", "sweep", "--json").stdout == \
        report_of_one_run(deskproof, *sweep_of_model(model))


@pytest.mark.once
def test_a_merged_replay_differs_if_one_shard_does(deskproof):
    deskproof.write("z.trace.jsonl",
                    reseal(TRACES[0].read_bytes().replace(b'"verified":true', b'"verified":false')))
    script(deskproof, "with-parallel", 3, "sweep", "replay", TRACES[0], "z.trace.jsonl")
    assert json.loads(script(deskproof, "merge", "sweep", code=1).stdout) == \
        deskproof.json("replay", TRACES[0], "z.trace.jsonl", code=1)


@pytest.mark.once
def test_slurm_arrays_with_a_task_killed_and_requeued_equal_single_runs(deskproof, model):
    if not slurm.can_run():
        pytest.skip("without user namespaces, Slurm cannot be kept to loopback")
    midway, killed = threading.Event(), threading.Event()

    def hold(_):
        midway.set()
        killed.wait(300)
        return good_plan()

    # Shards of four trials, one at a time: the third request is from the middle of task 0.
    model.script(good_plan(), good_plan(), hold, good_plan())
    submit = ("sbatch", "--parsable")
    task = SCRIPTS / "shard.sbatch"
    with tempfile.TemporaryDirectory() as folder, \
            slurm.Slurm(Path(folder), deskproof.folder, WITH_KEY) as cluster:
        job = cluster(*submit, "--array=0-2%1", task, "asked", *sweep_of_model(model))
        cluster(*submit, "--array=0-2", task, "graded", "grade", REPLIES)
        cluster(*submit, "--array=0-2", task, "replayed", "replay", *TRACES)
        assert midway.wait(180)
        listening = cluster("ss", "-Hltn", "sport = :{} or sport = :{}".format(*cluster.ports))
        assert [line.split()[3].split(":")[0] for line in listening.splitlines()] == \
            ["127.0.0.1"] * 2

        cluster("scontrol", "requeue", f"{job}_0")
        until(lambda: f"{job}_0" in cluster.jobs("--states=PENDING"), 180)
        killed.set()
        assert "--array=0" in script(deskproof, "merge", "asked", code=3).stderr
        cluster("scontrol", "update", f"JobId={job}", "ArrayTaskThrottle=3")
        until(lambda: not cluster.jobs(), 180)
        assert "Restarts=1" in cluster("scontrol", "show", "job", f"{job}_0")

    assert len(model.requests) == 12 + 1
    assert script(deskproof, "merge", "asked", "--json").stdout == \
        report_of_one_run(deskproof, *sweep_of_model(model))
    assert script(deskproof, "merge", "graded", "--json").stdout == \
        report_of_one_run(deskproof, "grade", REPLIES)
    assert json.loads(script(deskproof, "merge", "replayed").stdout) == \
        deskproof.json("replay", *sorted(map(str, TRACES)))
