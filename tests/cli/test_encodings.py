"""Every reader takes UTF-8, or what a byte order mark says, and refuses the rest with the cause."""
import json
import subprocess

import pytest
from program import BINARY, ENV, ROOT, reference_plan, reseal, step
from scripted_model import good_plan

WORD = "café"
MARKED = ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]
PLAN = reference_plan("vm/finance")
GOLDEN = (ROOT / "traces" / "vm" / "finance.trace.jsonl").read_text()
SCENARIO = (ROOT / "fixtures" / "examples" / "price-list.yaml").read_text()
ROW = json.dumps({"id": WORD, "scenario": "vm/finance", "plan": PLAN}, ensure_ascii=False) + "\n"

# A file's name, its text, which has WORD on line 2, and a command that passes with it.
READERS = {
    "scenario": ("s.yaml", f"\n# {WORD}\n{SCENARIO}", ["run", "--scenario", "s.yaml"]),
    "plan": ("p.txt", f"Here is the plan\nfor the {WORD}:\n{json.dumps(PLAN)}",
             ["run", "--scenario", "vm/finance", "--plan", "p.txt"]),
    "rows": ("r.jsonl", "\n" + ROW, ["grade", "r.jsonl", "--min-pass", 1]),
    "trace": ("t.trace.jsonl",
              reseal(GOLDEN.replace("\n", f'\n{{"type":"note","text":"{WORD}","hash":""}}\n', 1)
                     .encode()).decode(), ["export", "t.trace.jsonl", "--plan", "out.json"]),
    "fleet": ("f.yaml", f"machines:\n  win11-finance: {{url: 'vnc://127.0.0.1', role: {WORD}}}\n",
              ["run", "--scenario", "vm/finance", "--fleet", "f.yaml", "--dry-run"]),
    "bindings": ("b.json", '{"bindings": {"a://b/c/command/d":\n{"argv": ["echo", "%s"]}}}' % WORD,
                 ["run", "--bindings", "b.json", "--plan", "call.json"]),
    "dotenv": (".env", f"\nNOTE={WORD}\nLLM_MODEL=hosted_vllm/m\n",
               ["run", "--scenario", "vm/finance", "--llm", "--base-url"]),
}


@pytest.fixture(params=READERS)
def read(request, deskproof):
    """Saves a reader's text through `encode`, and gives the file's name and what was printed."""
    name, text, command = READERS[request.param]

    def save_and_run(encode, code):
        extra = []
        if name == ".env":
            model = request.getfixturevalue("model")
            model.script(good_plan())
            extra = [model.url]
        deskproof.write("call.json", [step("a://b/c/command/d")])
        deskproof.write(name, encode(text))
        done = deskproof(*command, *extra, code=code)
        return name, done.stdout + done.stderr
    return save_and_run


def test_a_byte_order_mark_is_followed(read):
    for encoding in MARKED:
        read(lambda text: ("\ufeff" + text).encode(encoding), 0)


@pytest.mark.parametrize("encoding, line, cause", [
    ("utf-16-le", 1, "UTF-16 with no byte order mark"),
    ("utf-16-be", 1, "UTF-16 with no byte order mark"), ("latin-1", 2, "Latin-1")])
def test_another_encoding_is_refused_with_the_place_the_cause_and_the_cure(read, encoding, line,
                                                                           cause):
    name, said = read(lambda text: text.encode(encoding, "replace"), 2)
    assert f"{name}:{line}: " in said or f"{name}: line {line}" in said
    assert said.count(cause) == 1 and ("as UTF-8" in said or "restore the file" in said)


def test_half_a_surrogate_pair_is_refused_at_its_line(read):
    name, said = read(lambda text: text.replace("é", "\ud83d").encode("utf-16", "surrogatepass"), 2)
    assert (f"{name}:2: " in said or f"{name}: line 2" in said) and "damaged" in said


@pytest.mark.parametrize("encoding", MARKED)
def test_rows_from_a_pipe_are_graded_as_they_come(deskproof, encoding):
    row = ROW.replace(WORD, "żółć 😀")
    with subprocess.Popen([BINARY, "grade", "-", "--json"], cwd=deskproof.folder, env=ENV,
                          bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as grade:
        for text in "\ufeff" + row, row:
            for byte in text.encode(encoding):
                grade.stdin.write(bytes([byte]))
            result = json.loads(grade.stdout.readline())
            assert result["id"] == "żółć 😀" and result["verified"]
    assert grade.returncode == 0


def test_a_hole_at_the_start_of_a_log_spoils_only_its_own_row(deskproof):
    deskproof.write("rows.jsonl", "\0" * 100 + ROW + ROW)
    assert "1 graded of 2" in deskproof("grade", "rows.jsonl", code=2).stdout
