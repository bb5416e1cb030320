"""Route keys, the mouse and gamepads to whatever is in front: a menu, the map, build mode or the game."""

import math
from typing import Any, Protocol

from pyglet.event import EVENT_HANDLED

from headwater.components.hud import Hud, Target
from headwater.render.build_mode import BuildMode
from headwater.render.context import backing_scale, key
from headwater.render.event_loop import EventLoop
from headwater.render.gamepads import Gamepads
from headwater.render.keyboard import MENU, Keyboard
from headwater.render.keys import BUTTONS, Layout, key_name
from headwater.render.map_overlay import MapOverlay
from headwater.render.menu_keys import press_among_buttons, press_in_menu
from headwater.render.pause_menu import PauseMenu
from headwater.render.preferences import Preferences
from headwater.render.save_commands import SaveCommands
from headwater.world.gameplay.input import Input
from headwater.world.world import World

_DEGREES_PER_PIXEL = 0.12
_CLICK = 5  # pixels that the mouse may move in a click
_STICK_DEGREES, _PAD_PRESS = 170.0, 0.6  # a second; how far a stick must go to press, in a menu


class Host(Protocol):
    """The window, as the devices see it."""

    menu: PauseMenu
    saves: SaveCommands
    build: BuildMode
    map: MapOverlay
    preferences: Preferences
    player: int

    def target_at(self, x: float, y: float) -> Target | None: ...

    def is_on_less(self, x: float, y: float) -> bool: ...

    def click_map(self, x: float, y: float) -> None: ...

    def screenshot(self) -> None: ...


class Devices:
    """The handlers of a window's input events. Close it after use."""

    def __init__(self, window: Any, loop: EventLoop, world: World, keyboard: Keyboard, host: Host) -> None:
        self._window, self._world, self._keyboard, self._host = window, world, keyboard, host
        self.captured, self._wants_mouse, self._pad_down = False, False, set[tuple[int, str]]()
        self._dragged: float | None = None  # pixels, since a button was pressed on the map
        self._pads = Gamepads(loop.guarded(self._on_pad))
        loop.listen(self)

    def close(self) -> None:
        self._pads.close()

    def capture(self, captured: bool) -> None:
        """Take the mouse to look round, or let it go."""
        self._wants_mouse = captured
        self.follow(0.0)

    def on_key_press(self, symbol: int | None, modifiers: int) -> object:
        name, control = key_name(symbol), bool(modifiers & (key.MOD_CTRL | key.MOD_COMMAND))
        if not self._offer_to_menus(name) and not (
            self._host.build.active and self._host.build.key(name, control, bool(modifiers & key.MOD_SHIFT))
        ):
            self._keyboard.press(name)
        return EVENT_HANDLED  # or pyglet would close the window on Escape

    def on_key_release(self, symbol: int | None, modifiers: int) -> None:
        self._keyboard.release(key_name(symbol))

    def on_activate(self) -> None:
        self._keyboard.layout = Layout.of_machine()

    def on_deactivate(self) -> None:
        self._keyboard.release_all()  # their releases go to another window
        self._host.build.release()

    def on_mouse_press(self, x: int, y: int, button: int, *_: int) -> None:
        name, hud = BUTTONS.get(button, ""), self._front_hud
        if not self.captured:
            self.on_mouse_motion(x, y, 0, 0)
        if self._host.menu.rebinding:
            self._host.menu.bind(name)
        elif self.captured:  # the click that takes the mouse is not an action
            self._keyboard.press(name)
        elif (target := self._target()) and not self._host.saves.asking:
            if name == "MOUSE_LEFT" or hud.open_menu is not None:
                hud.click(
                    *target, -(name == "MOUSE_RIGHT" or self._host.is_on_less(*self._host.build.cursor))
                )
        elif hud.open_menu is not None:
            return
        elif self._host.map.visible:
            self._dragged = 0.0
        elif self._host.build.active:
            if name == "MOUSE_LEFT" and not self._host.saves.asking:
                self._host.build.press(self._host.player)
        elif self._world.resource(Input).pointer.free:
            self._keyboard.press(name)
        else:
            self.capture(True)

    def on_mouse_release(self, x: int, y: int, button: int, *_: int) -> None:
        if BUTTONS.get(button) == "MOUSE_LEFT":
            self._host.build.release()
        if self._dragged is not None and self._dragged < _CLICK and self._host.map.visible:
            self._host.click_map(*self._host.build.cursor)
        self._dragged = None
        self._keyboard.release(BUTTONS.get(button, ""))

    def on_mouse_motion(self, x: int, y: int, dx: int, dy: int, buttons: int = 0, *_: int) -> None:
        (width, height), actions, hud = (
            self._window.get_framebuffer_size(),
            self._world.resource(Input),
            self._front_hud,
        )
        scale, dragged = width / max(self._window.width, 1), BUTTONS.get(buttons & ~1)
        self._host.build.cursor = x * scale, y * scale
        actions.pointer.position = None if self.captured else (x * scale, height - y * scale)
        if self._dragged is not None and self._host.map.visible:
            self._dragged += abs(dx) + abs(dy)
            self._host.map.pan(dx * backing_scale(self._window), dy * backing_scale(self._window))
            return
        if not (self.captured or self._host.menu.rebinding):
            hud.focus = self._target() or (None if hud.open_menu is None else hud.focus)
        is_looking = (
            dragged == "MOUSE_RIGHT"
            if self._host.build.active
            else dragged == "MOUSE_MIDDLE" and actions.pointer.free
        )
        if self.captured or (is_looking and hud.open_menu is None):
            speed = _DEGREES_PER_PIXEL * self._host.preferences.mouse_speed
            speed /= 1 if buttons else backing_scale(self._window)  # pyglet gives only drags in points
            actions.turn(-dx * speed, dy * speed)

    on_mouse_drag = on_mouse_motion

    def on_mouse_scroll(self, x: int, y: int, across: float, notches: float) -> None:
        name = "WHEEL_UP" if notches > 0 else "WHEEL_DOWN"
        if not notches or self._offer_to_menus(
            name if self._host.menu.rebinding else name.removeprefix("WHEEL_"), False
        ):
            return
        if self._host.map.visible:
            self._host.map.zoom(*self._host.build.cursor, notches)
        elif self._host.build.active:
            self._host.build.scroll(notches)
        else:
            self._world.resource(Input).scroll(notches)
            self._keyboard.press(name)
            self._keyboard.release(name)

    def _on_pad(self, pad: int, name: str, strength: float) -> None:
        is_press = strength > _PAD_PRESS and (pad, name) not in self._pad_down
        if is_press or strength < _PAD_PRESS / 2:
            (self._pad_down.add if is_press else self._pad_down.discard)((pad, name))
        if not (is_press and self._offer_to_menus(name)):
            self._keyboard.press(name, strength * (self._front_hud.open_menu is None), pad)

    @property
    def _front_hud(self) -> Hud:
        return self._host.menu.hud if self._host.menu.is_open else self._world.resource(Hud)

    def _target(self) -> Target | None:
        """Return the button or the item that is under the cursor, if it can be pressed."""
        found = self._host.target_at(*self._host.build.cursor)
        return found if found in self._front_hud.targets and not self._host.map.visible else None

    def _offer_to_menus(self, name: str, buttons_too: bool = True) -> bool:
        """Give a key to a question, a menu or a button, and return whether one took it."""
        hud, bound = self._front_hud, self._keyboard.bound
        if self._host.saves.asking:
            self._host.saves.answer(name)
        elif self._host.menu.rebinding:
            self._host.menu.bind(name)
        elif hud.open_menu is None:
            return buttons_too and press_among_buttons(
                hud, name, any(name in keys for keys in bound.values())
            )
        elif name == "F2":
            self._host.screenshot()
        else:
            press_in_menu(hud, "ESCAPE" if name in bound.get(MENU, ()) else name)
        return True

    def follow(self, dt: float) -> None:
        """Free the mouse while a menu or the game wants it, and turn the views by the pads' right sticks."""
        in_menu, actions = self._front_hud.open_menu is not None, self._world.resource(Input)
        if in_menu:
            self.on_deactivate()
        if self.captured != (captured := self._wants_mouse and not (in_menu or actions.pointer.free)):
            self.captured, actions.pointer.position = captured, None
            self._window.set_exclusive_mouse(captured)
        for pad, (left, up) in self._pads.looks().items():
            if (left or up) and not in_menu:
                speed = _STICK_DEGREES * self._host.preferences.mouse_speed * math.hypot(left, up) * dt
                self._keyboard.player_of(pad).turn(left * speed, 0.7 * up * speed)
