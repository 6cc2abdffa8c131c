"""Kills, full disks and closed streams: no result is lost, no file is half replaced, and the exit
code is true."""
import os
import random
import resource
import signal
import subprocess
import threading
from collections import Counter

import pytest
from desktops import until
from hardship import JOBS, ROUNDS, WATCHED, Bench, digests_in, furnish, need, system_calls
from program import BINARY, Program
from scripted_model import good_plan

pytestmark = pytest.mark.uncounted
CHANGES = "write,pwrite64,?rename,?renameat,renameat2,?unlink,unlinkat,fsync,fdatasync"
PAGE = 4096
# Runs "$@" on a copy of the folder that has $1 bytes free, and copies back what it left.
ON_SMALL_DISK = """room=$1 real=$PWD && shift && cd ../disk && cp -r "$real"/. . &&
head -c "$room" /dev/zero >room && { cat /dev/zero >filler 2>/dev/null; rm room; "$@"; }
status=$? && rm filler && rm -r "$real" && cp -r . "$real" && exit $status"""


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    deskproof = Program(tmp_path_factory.mktemp("start"))
    furnish(deskproof)
    return deskproof.folder


@pytest.fixture(params=JOBS)
def bench(request, start, tmp_path, model):
    model.script(good_plan())
    return Bench(JOBS[request.param], start, tmp_path, model.url)


def some(choices, bench):
    return random.Random(bench.job.words).sample(choices, min(ROUNDS, len(choices)))


@pytest.mark.once
def test_a_kill_at_any_change_to_the_disk_breaks_nothing(bench):
    """strace strikes at a numbered system call, so a seed gives the same moments at any speed."""
    need("strace", "true")
    strace = ("strace", "-o", bench.scratch / "log", f"--trace={CHANGES}")
    bench.attempt(*strace)
    counts = Counter(name for name, _ in system_calls(bench.scratch / "log"))
    moments = [(name, n + 1) for name in counts for n in range(counts[name])]
    for name, number in some(moments, bench):
        done = bench.attempt(*strace, f"--inject={name}:signal=KILL:when={number}")
        # A server joins its writes when calls come quickly, so it may make fewer this time.
        assert done.returncode == -signal.SIGKILL or (bench.job.streams and done.returncode == 0)
        bench.check_nothing_is_broken(done)
        bench.check_it_resumes()


@pytest.mark.once
def test_a_full_disk_breaks_nothing(bench):
    disk = bench.scratch / "disk"
    disk.mkdir()
    mount = ("bwrap", "--dev-bind", "/", "/", "--size", str(1024 * PAGE), "--tmpfs", disk)
    need(*mount, "true")
    for pages in [0, *some(range(1, 30), bench)[1:]]:
        done = bench.attempt(*mount, "sh", "-c", ON_SMALL_DISK, "sh", pages * PAGE)
        assert pages > 0 or done.returncode == 3
        assert done.returncode == 0 or "space" in done.stderr or "full" in done.stderr
        bench.check_the_exit_code_is_true(done)


def test_a_limit_on_file_size_breaks_nothing(bench):
    for size in [100, *some(range(500, 50000, 500), bench)[1:]]:
        done = bench.attempt(
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)))
        assert size > 100 or done.returncode == 3
        bench.check_the_exit_code_is_true(done)


@pytest.mark.once
def test_output_that_goes_nowhere_is_exit_3_and_lands_in_no_file(bench):
    reader, writer = os.pipe()
    os.close(reader)
    with open("/dev/full", "w") as full, open(writer, "w") as unread:
        ways = [{"stdout": full}, {"preexec_fn": lambda: (os.close(1), os.close(2))}]
        # To a server, a closed pipe is a client that has left.
        for way in ways + [{"stdout": unread}] * (not bench.job.stdin):
            done = bench.attempt(**way)
            assert done.returncode == 3
            bench.check_nothing_is_broken(done)
        for way in [{"stderr": full}, {"preexec_fn": lambda: os.close(2)}]:
            done = bench.attempt(**way)
            assert (done.returncode, done.stdout) == (0, bench.calm.stdout)
            bench.check_all_is_done()


@pytest.mark.parametrize("command, code", [
    ("grade -", 2), ("run --world vm --plan -", 2), ("replay -", 2), ("serve --world vm", 3)])
def test_a_closed_stdin_is_not_empty_input(deskproof, command, code):
    assert "Bad file" in deskproof(*command.split(), code=code,
                                   preexec_fn=lambda: os.close(0)).stderr


def test_a_reader_that_leaves_midway_stops_an_endless_batch(deskproof):
    pipeline = 'yes "$1" | "$0" grade - --json --db r.db | head -n 1; exit ${PIPESTATUS[1]}'
    # A long row keeps down the number in the batches that are under way.
    row = '{"scenario":"finance","plan":[]}'.ljust(4000)
    done = subprocess.run(["bash", "-c", pipeline, BINARY, row],
                          cwd=deskproof.folder, env=WATCHED, capture_output=True, timeout=300)
    assert done.returncode == 3
    assert digests_in(deskproof.folder / "r.db")[0].encode() in done.stdout


def test_a_reply_is_stored_while_an_earlier_trial_still_waits(deskproof, model):
    killed = threading.Event()

    def answer(request):
        if "win11-finance," in str(request.body):
            killed.wait(300)
        return good_plan()

    model.script(answer)
    command = model.command("--scenario", "office/invoice", "--db", "r.db", "--jobs", "2")
    with subprocess.Popen([BINARY, *command], cwd=deskproof.folder, env=WATCHED) as process:
        try:
            until(lambda: digests_in(deskproof.folder / "r.db"))
        finally:
            process.kill()
            killed.set()
    assert [result["id"] for result in deskproof.json(*command, env=WATCHED, code=1)["results"]
            if result.get("resumed")] == ["office/invoice"]
