"""A locale with a decimal comma, or in which I is not the capital of i, changes no byte."""
import json
import subprocess
from pathlib import Path

import pytest
from program import BINARY, ENV, ROOT, STANDARD, reference_plan

UNIT_TESTS = Path(BINARY).parent / "tests" / "unit-tests"
LOCALES = {"tr_TR.UTF-8": "0,5 dotless", "de_DE.ISO-8859-1": "0,5 dotted"}


@pytest.fixture(scope="module", params=LOCALES)
def locale(request, tmp_path_factory):
    """The variables that choose it. It is built from the sources in Debian's `locales`."""
    folder = tmp_path_factory.mktemp("locale")
    name, charset = request.param.split(".")
    subprocess.run(["localedef", "-i", name, "-f", charset, folder / request.param], check=True)
    env = {"LOCPATH": str(folder), "LC_ALL": request.param, "TZ": "Asia/Tokyo"}
    assert subprocess.check_output(["locale", "decimal_point"], env={**ENV, **env}) == b",\n"
    return env


def test_the_program_writes_the_same_bytes(deskproof, locale):
    deskproof("run", env=locale)
    for name in (f"{scenario}.trace.jsonl" for scenario in STANDARD):
        assert ((deskproof.folder / "deskproof-out" / name).read_bytes() ==
                (ROOT / "traces" / name).read_bytes())

    rows = "".join(json.dumps({"scenario": "vm/finance", "plan": plan, "cost": 0.25}) + "\n"
                   for plan in (reference_plan("vm/finance"), [], "<THINK>[]</THINK>"))
    deskproof("grade", "-", "--db", "r.db", stdin=rows, env=locale)
    for command in (["grade", "-", "--min-pass", "0.3"], ["report", "r.db"],
                    ["report", "r.db", "--json"]):
        said = [deskproof(*command, stdin=rows, env=it).stdout for it in (locale, {"LC_ALL": "C"})]
        assert said[0] == said[1] and "33" in said[0]


@pytest.mark.skipif(not UNIT_TESTS.exists(), reason="an installed program has no unit tests")
def test_the_unit_tests_pass_with_the_locale_in_force(locale):
    done = subprocess.run([UNIT_TESTS, locale["LC_ALL"]], env={**ENV, **locale},
                          capture_output=True, encoding="latin-1")
    assert done.returncode == 0, done.stderr
    assert f"in force: {LOCALES[locale['LC_ALL']]}\n" in done.stdout
