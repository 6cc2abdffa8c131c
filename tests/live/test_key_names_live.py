"""A real desktop gets keys by the names of every world."""
from program import step


def test_vm_presses_keys_by_any_name(deskproof):
    session = {"session": "s1"}
    result = deskproof.run([
        step("vm://fleet/instance/command/start", vm="win-sales"),
        step("rdp://gateway/session/command/connect", vm="win-sales"),
        step("desktop://vm/app/command/launch", app="notepad", **session),
        *(step("desktop://vm/input/command/hotkey", keys=name, **session)
          for name in ["KP_1", "Numpad2", "+", "0x33", "ControlLeft+Home", "cmd+c"]),
        step("clipboard://gateway/buffer/query/get")], "--live")
    assert result["trace"][-1]["result"]["text"] == "12+3"
