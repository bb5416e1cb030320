"""Keys reach their actions, and a wrong key or argument gets a clear message."""

import pytest

import headwater as hw


@pytest.mark.parametrize(
    ("keys", "symbol"), [(["RETURN"], "ENTER"), (["ENTER"], "RETURN"), ("space", "SPACE"), (["_1"], "_1")]
)
def test_a_key_works_by_any_of_its_names_when_it_is_bound_in_play(make_world, offscreen, keys, symbol):
    from headwater.render.context import key
    from headwater.render.keyboard import Command, Keyboard
    from headwater.render.keys import key_name

    world, name = make_world(), key_name(getattr(key, symbol))
    keyboard = Keyboard(world, {name: Command("taken", pytest.fail)})
    actions = world.resource(hw.Input)
    actions.keys["jump"] = keys
    keyboard.press(key_name(None))
    assert not actions.held("jump")
    keyboard.press(name)
    assert actions.held("jump")


@pytest.mark.parametrize(
    ("keys", "arguments", "message"),
    [
        (["SPCE"], {}, "action 'jump': unknown key 'SPCE'. Did you mean 'SPACE'"),
        (["MOD_SHIFT"], {}, "unknown key 'MOD_SHIFT'. Did you mean '.SHIFT'"),
        ([32], {}, "a key is a name, such as 'SPACE', not 32"),
        (None, {}, "a key is a name"),
        ([], {"title": None}, "title must be text"),
        ([], {"quality": ["low"]}, "unknown quality"),
        ([], {"save_path": None}, "save_path: a file is given by its path"),
        ([], {"trip_folder": "a\0"}, "trip_folder: a file is given by its path"),
    ],
)
def test_run_refuses_bad_input_before_it_opens(make_world, offscreen, keys, arguments, message):
    world = make_world()
    world.resource(hw.Input).keys["jump"] = keys
    with pytest.raises(hw.HeadwaterError, match=message):
        hw.run(world, **arguments)
    assert world.time == 0
