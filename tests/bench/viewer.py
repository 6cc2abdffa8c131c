"""Usage: PYTHONPATH=tests python3 tests/bench/viewer.py

Prints the table of docs/viewer.md: the viewer at 10,000 steps, in Chromium."""
import resource
import tempfile
from pathlib import Path

from browser import Browser
from program import Program, reference_plan, step

STEPS = 10000
POWER_ON = step("vm://fleet/instance/command/start", vm="win11-finance")
CONNECT = step("rdp://gateway/session/command/connect", vm="win11-finance")
RUNS = {
    "`vm`, 5,000 sessions, one leaked": ("vm", [POWER_ON, *(
        step("rdp://gateway/session/command/disconnect", session=f"s{n // 2}") if n % 2 == 0
        else CONNECT for n in range(1, STEPS))]),
    "`vm`, 9,999 sessions, all leaked": ("vm", [POWER_ON, *[CONNECT] * (STEPS - 1)]),
    "`desktop`, a new screen at each step": ("desktop", [
        step("desktop://novnc/session/command/start"),
        step("desktop://novnc/app/command/launch", command="notes"),
        *(step("desktop://novnc/input/command/type", text=f"{n}\n") for n in range(STEPS - 2))]),
    "`dvv`, typing at 1920x1080": ("dvv", [
        *reference_plan("dvv/loop")[:7],
        *(step("dvv_type", text=str(n % 10)) for n in range(STEPS - 7))]),
}
KEYS = ["Home", *"j" * 50, "End", *"k" * 50, *"n" * 10]


def cpu_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def page_seconds(browser):
    """The CPU time of the page's thread, once it has painted."""
    browser.value("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
    return next(metric["value"] for metric in browser.ask("Performance.getMetrics")["metrics"]
                if metric["name"] == "TaskDuration")


def measure(deskproof, browser, trace):
    page = deskproof.folder / "page.html"
    before = cpu_seconds()
    deskproof("report", trace, "--html", page)
    writing = cpu_seconds() - before
    browser.open("data:,")
    browser.ask("Performance.disable")
    browser.ask("Performance.enable", timeDomain="threadTicks")
    browser.open(page.as_uri())
    load = page_seconds(browser)
    browser.press(*KEYS)
    key = (page_seconds(browser) - load) / len(KEYS)
    return (f"{writing:.1f} s | {page.stat().st_size / 1e6:.1f} MB | {load:.2f} s | "
            f"{key * 1000:.0f} ms | {len(browser.each('*', '0')):,}")


def main():
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, \
            Browser(Path(folder) / "profile") as browser:
        deskproof = Program(Path(folder))
        for name, (world, plan) in RUNS.items():
            result = deskproof.run(plan, "--world", world)
            assert result["executed"] == STEPS
            print(f"| {name} | {measure(deskproof, browser, result['trace_file'])} |", flush=True)


if __name__ == "__main__":
    main()
