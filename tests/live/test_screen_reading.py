"""What OCR makes of text cursors and of windows' titles, in real terminals."""
import pytest

from desktops import PASSWORD, Desktop, until
from program import checks, reference_plan, step

WORDS = "mcp drove this desktop"
ENV = {"DESKPROOF_PASSWORD": PASSWORD}
FONTS = {"fixed": [], "smooth": ["-fa", "DejaVu Sans Mono", "-fs", 12]}
# xterm's options, and the number that selects the shape.
CURSORS = {"block": (["-ah"], 2), "hollow": ([], 2), "bar": (["-ah"], 6),
           "pale block": (["-ah", "-cr", "#d8e4f4"], 2),
           "light block": (["-ah", "-bg", "black", "-fg", "white"], 2)}


@pytest.fixture
def desktop(tmp_path):
    with Desktop(tmp_path / "desktop", "1280x720", terminal=False) as running:
        running.run("xdotool", "mousemove", 1279, 719)
        yield running


def manage(desktop, *options):
    desktop.start("openbox", *options, "--startup", "touch managed")
    until((desktop.folder / "managed").exists)


def show(desktop, text, *options):
    """Opens a terminal that shows the text."""
    name = f"shown{len(desktop.processes)}"
    # A terminal answers the question for its cursor's place once it has taken what came before.
    script = 'stty -echo; printf "%s\\033[6n" "$0"; read -rd R; touch "$1"; exec cat'
    desktop.start("xterm", "-wf", *options, "-e", "bash", "-c", script, text, name)
    until((desktop.folder / name).exists)


def read(deskproof, desktop):
    result = deskproof.run([step("rdp://gateway/session/command/connect", vm="desktop"),
                            step("desktop://vm/screen/query/ocr", session="s1")],
                           "--world=vm", "--target", desktop.vnc, env=ENV)
    return result["trace"][1]["result"]["text"].split("\n")


def terminal_scenario(deskproof, desktop, command, text):
    fleet = deskproof.write("fleet.json", {"machines": {"desktop": {
        "url": desktop.vnc, "apps": {"lxterminal": command},
        "env": {"DISPLAY": desktop.env["DISPLAY"], "PS1": "$ "}}}})
    plan = reference_plan("desktop/terminal")
    plan[2]["payload"]["text"] = text
    return deskproof.run(plan, "--scenario=terminal", "--fleet", fleet, env=ENV)


def test_the_reference_plan_passes_in_a_stock_xterm(deskproof, desktop):
    manage(desktop)
    assert terminal_scenario(deskproof, desktop, ["xterm", "-e", "sh"],
                             f'echo "{WORDS}"')["verified"]


@pytest.mark.once
@pytest.mark.parametrize("font", FONTS)
@pytest.mark.parametrize("cursor", CURSORS)
def test_a_cursor_anywhere_in_a_line_changes_no_word(deskproof, desktop, font, cursor):
    options, shape = CURSORS[cursor]
    above, line = "happy puppy", "mcp drives"
    columns = range(1, len(line) + 2)
    for column in columns:
        show(desktop, f"{above}\n{line}\033[{shape} q\033[{column}G", *FONTS[font], *options,
             "-geometry", f"20x4+{column % 4 * 300}+{column // 4 * 150}")
    assert sorted(read(deskproof, desktop)) == [above] * len(columns) + [line] * len(columns)


def test_an_underline_cursor_changes_no_letter(deskproof, desktop):
    show(desktop, f"{WORDS}\033[4 q\033[3G", "-ah")
    assert read(deskproof, desktop) == [WORDS]


@pytest.mark.parametrize("font", [*FONTS.values(), ["-fa", "DejaVu Sans Mono:bold", "-fs", 24]])
def test_letters_that_look_like_cursors_are_kept(deskproof, desktop, font):
    lines = ["apply", "small class", "BEHIND THE DOOR", "cat list | grep all"]
    show(desktop, "\n".join(lines) + "\n", *font, "-geometry", "30x6")
    assert read(deskproof, desktop) == lines


@pytest.mark.parametrize("text, verified", [
    (f"xdotool set_window --name '{WORDS}' $WINDOWID; clear", False),
    (f"xdotool set_window --name '{WORDS}' $WINDOWID windowmove $WINDOWID 0 768; clear", False),
    (f"xdotool set_window --name '{WORDS}' $WINDOWID; clear; echo {WORDS}", True)])
def test_a_title_is_no_output_on_a_throw_away_desktop(deskproof, text, verified):
    plan = reference_plan("desktop/terminal")
    plan[2]["payload"]["text"] = text
    result = deskproof.run(plan, "--scenario=terminal", "--live")
    assert checks(result) == ([] if verified else ["screenshot-shows-the-output"])
    deskproof("replay", result["trace_file"], code=(0, 1))


@pytest.mark.parametrize("theme, options", [
    ("Clearlooks", []), ("Natura", ["-maximized"]), ("Bear2", ["-bg", "black", "-fg", "white"])])
def test_a_title_is_no_output_on_another_desktop(deskproof, desktop, theme, options):
    (desktop.folder / "rc.xml").write_text(
        f"<openbox_config xmlns='http://openbox.org/3.4/rc'><theme><name>{theme}</name>"
        "<titleLayout>L</titleLayout><font place='ActiveWindow'><name>DejaVu Sans</name>"
        "<size>12</size></font></theme></openbox_config>")
    manage(desktop, "--config-file", "rc.xml")
    command = ["xterm", *FONTS["smooth"], *options, "-e", "sh"]
    titled = rf"clear; printf '\033]0;{WORDS}\007'"
    result = terminal_scenario(deskproof, desktop, command, titled)
    assert checks(result) == ["screenshot-shows-the-output"]
    assert WORDS in [line for line in deskproof.lines(result["trace_file"])
                     if line.get("request") == {"op": "ocr"}][-1]["answer"]["text"].split("\n")
    highlighted = rf"{titled}; printf '\033[44;97m{WORDS}\033[K\033[m\n'"
    assert terminal_scenario(deskproof, desktop, command, highlighted)["verified"]


def test_a_panel_that_repeats_a_title_is_no_output(deskproof, desktop):
    desktop.start("xterm", "-xrm", "*overrideRedirect: true", "-b", 6, "-bg", "grey", "-geometry",
                  "200x1+0-0", "-e", "sh", "-c", f"printf '{WORDS}'; touch panel; exec cat")
    until((desktop.folder / "panel").exists)
    manage(desktop)
    assert not terminal_scenario(deskproof, desktop, ["xterm", "-T", WORDS, "-e", "sh"],
                                 "clear")["verified"]
