"""What `meson install` puts in place, used from outside the checkout."""
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from program import BINARY, ROOT

pytestmark = pytest.mark.once


def output(*argv, **options):
    return subprocess.run(list(map(str, argv)), check=True, capture_output=True, text=True,
                          **options).stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    root = tmp_path_factory.mktemp("installed")
    output("meson", "install", "-C", Path(BINARY).parent, "--no-rebuild", "--destdir", root)
    return root / "usr" / "local"


@pytest.fixture
def installed(prefix, tmp_path):
    env = {**os.environ, "PATH": f"{prefix}/bin:{os.environ['PATH']}", "MANWIDTH": "300"}
    return lambda *argv: output(*argv, cwd=tmp_path, env=env)


def test_it_runs_simulated_and_live_scenarios(installed):
    assert "14/14" in installed("deskproof", "run")
    assert "1/1" in installed("deskproof", "run", "--world", "desktop", "--live")
    assert "at the wire" in installed("deskproof", "replay", "deskproof-out/desktop")


def test_the_packages_have_its_version_and_every_driver(prefix, installed):
    version = installed("deskproof", "--version").split()[1]
    assert (ROOT / "debian" / "changelog").read_text().startswith(f"deskproof ({version})")
    globs = " ".join(path.read_text() for path in (ROOT / "debian").glob("*.install")).split()
    packaged = {path for glob in globs for path in prefix.glob(glob.removeprefix("usr/"))}
    assert set((prefix / "libexec" / "deskproof").iterdir()) <= packaged


def test_the_manual_page_has_every_option(prefix, installed):
    page = (prefix / "share/man/man1/deskproof.1").read_text().replace("\\-", "-")
    commands = re.findall(r"^  ([a-z]+) +[A-Z]", installed("deskproof", "--help"), re.M)
    assert "shrink" in commands
    for command in commands:
        section = page.split(f".SS {command}\n")[1].split("\n.S")[0]
        usage = installed("deskproof", command, "--help")
        for option in re.findall(r"^  (--[a-z-]+)", usage, re.M):
            assert f"\\fB{option}\\fR" in section


@pytest.mark.parametrize("line, offered", [
    ("deskproof sh", ["show", "shrink"]), ("deskproof replay --up", ["--update"]),
    ("deskproof run --scenario vm/f", ["vm/finance"]), ("deskproof run --world dv", ["dvv"]),
    ("deskproof lease ta", ["take"]), ("deskproof --ver", ["--version"])])
def test_both_shells_complete(prefix, installed, line, offered):
    words = line.split()
    assert installed("bash", "-c", f"""
        source {prefix}/share/bash-completion/completions/deskproof
        COMP_WORDS=({line}) COMP_CWORD={len(words) - 1}
        _deskproof deskproof {words[-1]} {words[-2]}
        echo "${{COMPREPLY[@]}}" """).split() == offered
    shown = installed("zsh", "-fc", f"""
        zmodload zsh/zpty; zpty shell zsh -fi
        zpty -w shell 'fpath=({prefix}/share/zsh/site-functions $fpath); autoload compinit'
        zpty -w shell 'compinit -Du; unsetopt list_ambiguous; echo RE""ADY'
        zpty -r shell text '*READY*2004h'
        zpty -w shell $'{line}\\t\\C-aecho DO""NE '; zpty -r shell text '*DONE*2004h'
        print -r -- $text""")
    assert all(word in shown for word in offered), shown


@pytest.mark.parametrize("example", ["github-actions.yml", "gitlab-ci.yml"])
def test_the_examples_replay_and_write_what_they_publish(installed, tmp_path, example):
    text = (ROOT / "examples" / "ci" / example).read_text()
    shutil.copytree(ROOT / "traces", tmp_path / "traces")
    installed(*shlex.split(re.search(r"deskproof replay .*", text)[0]))
    published = re.search(r"(?:report_paths|junit): (.*)", text)[1]
    assert len(list(ElementTree.parse(tmp_path / published).iter("testcase"))) > 14
