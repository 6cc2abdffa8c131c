"""A capture's plan keeps its drags, and keys by any name."""
import json

from test_export import CONTROL, FIN, key, made, plan_of, pointer, typing

DRAG = pointer((9, 9, 0), (9, 9, 1), (30, 30, 1), (50, 60, 1), (50, 60, 0))


def actions(plan):
    return [it["payload"] for it in plan if it["uri"] in ("dvv_click", "dvv_key", "dvv_type")]


def drag(x, y, **more):
    return dict(action="drag", button="left", x=9, y=9, toX=x, toY=y, **more)


def test_a_drag_is_kept_without_being_asked_for(deskproof):
    made(deskproof, [*typing("a"), FIN], [*DRAG, FIN])
    plan, said = plan_of(deskproof)
    assert actions(plan) == [{"text": "a"}, drag(50, 60)] and "world dvv" in said
    assert deskproof.run(json.dumps(plan).replace("desktop", "host1"), "--world", "dvv")["verified"]
    assert plan_of(deskproof, "--conn", 1)[0][0]["uri"].startswith("desktop://")
    assert "pointer events left out: 5" in plan_of(deskproof, "--world", "desktop")[1]


def test_a_drag_has_the_keys_of_its_drop(deskproof):
    made(deskproof, [*DRAG[:3], key(CONTROL, 1), *DRAG[3:], key(CONTROL, 0), FIN])
    assert actions(plan_of(deskproof)[0]) == [drag(50, 60, modifiers=["ControlLeft"])]


def test_a_drag_that_comes_back_is_no_half_of_a_double_click(deskproof):
    made(deskproof, [*DRAG[:3], *pointer((10, 9, 0), (9, 9, 1), (9, 9, 0)), FIN])
    assert actions(plan_of(deskproof)[0]) == [drag(10, 9), dict(action="click", x=9, y=9)]


def test_every_key_with_a_keysym_is_kept(deskproof):
    made(deskproof, [*(key(it, down) for it in (0xffca, 0x1008ff12, 0) for down in (1, 0)), FIN])
    plan, said = plan_of(deskproof)
    assert [it["payload"] for it in plan[1:-1]] == [{"keys": "F13"}, {"keys": "XF86AudioMute"}]
    assert "no name for them: 1" in said
    assert deskproof.run(plan, "--world", "desktop")["verified"]
