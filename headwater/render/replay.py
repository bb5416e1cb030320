"""Replay a player's edits in a world that is rebuilt from a changed recipe."""

import itertools
from dataclasses import dataclass, replace
from typing import Any

from headwater.errors import HeadwaterError
from headwater.world.editing.editor import Editor
from headwater.world.terrain.edits.revision import Edit
from headwater.world.world import World

_Key = tuple[int, str]  # an edit's id and description, which it keeps through a snapshot
_Span = tuple[float, float]  # the simulated seconds at which a tick began and ended


@dataclass(frozen=True, eq=False)
class PlayerEdit:
    """An edit that the player made, as it is carried from one world to the next."""

    thing: Any  # the shape or brush
    key: _Key  # in the last world that held it
    fault: str = ""  # why the present world cannot hold it
    span: _Span | None = None  # of the tick in which a system made it, if one did


class Replay:
    """The player's edits in one world, in order, with those that this world cannot hold.

    The edits that the world has when this is made are its plugins' own. A rebuilt world makes those by
    itself, so they are not replayed.
    """

    def __init__(self, world: World) -> None:
        self._world = world
        self._scripted = {_key(edit) for edit in world.resource(Editor).edits.values()}
        self._steps: list[list[PlayerEdit]] = []  # as they were replayed here
        self._spans: dict[_Key, _Span] = {}  # of the edits that systems have made here
        self._system_edits: list[PlayerEdit] = []  # the replayed edits that systems had made

    @property
    def waiting(self) -> list[PlayerEdit]:
        """The edits that this world cannot hold."""
        return [entry for step in self._steps for entry in step if entry.fault]

    def tick(self, dt: float, *, wait: bool = True) -> None:
        """Tick the world, and note the edits that its systems make.

        If a system repeats exactly the edit that it made at the same moment of an earlier world, that is a
        script and not the player, so the replayed copy is removed.
        """
        world, editor = self._world, self._world.resource(Editor)
        first, began = editor.next_id, world.time
        world.tick(dt, wait=wait)
        if world.resource(Editor) is not editor:  # a system has loaded a snapshot
            return
        for edit in filter(None, map(editor.edits.get, range(first, editor.next_id))):
            key = _key(edit)
            self._spans[key] = began, world.time
            for earlier in self._system_edits:
                if earlier.key[1] == key[1] and _overlap(earlier.span, self._spans[key]):
                    self._system_edits.remove(earlier)
                    self._scripted.add(key)
                    if (copy := editor.edits.get(earlier.key[0])) and _key(copy) == earlier.key:
                        editor.revert(copy.id)
                    break

    def onto(self, other: World) -> "Replay":
        """Replay the edits in `other`, which has started up, and return its `Replay`. This one is unchanged.

        The result follows this one's `World` object, for which `other` is to be swapped.
        """
        replay = Replay(other)
        replay._world, replay._scripted = self._world, self._scripted | replay._scripted
        replay._steps = [_replay_step(step, other) for step in self._history()]
        redo_stack = self._world.resource(Editor).undone
        undone = [_replay_step(self._entries(step), other) for step in reversed(redo_stack)]
        for step in undone:
            if not all(entry.fault for entry in step):
                other.undo()
        entries = itertools.chain(*replay._steps)
        replay._system_edits = [entry for entry in entries if entry.span and not entry.fault]
        return replay

    def _history(self) -> list[list[PlayerEdit]]:
        """Return the replayed steps that have not been undone, and then the steps made since."""
        done = [self._entries(step) for step in self._world.resource(Editor).done]
        in_force = {entry.key for step in done for entry in step}
        replayed = {entry.key for step in self._steps for entry in step}
        return [
            *([entry for entry in step if entry.fault or entry.key in in_force] for step in self._steps),
            *([entry for entry in step if entry.key not in replayed] for step in done),
        ]

    def _entries(self, step: list[Edit]) -> list[PlayerEdit]:
        entries = (PlayerEdit(edit.thing, key := _key(edit), span=self._spans.get(key)) for edit in step)
        return [entry for entry in entries if entry.key not in self._scripted]


def _replay_step(step: list[PlayerEdit], world: World) -> list[PlayerEdit]:
    """Make one step's edits, and return them as they stand in `world`."""
    made = []
    with world.stroke():
        for entry in step:
            try:
                edit = world.resource(Editor).edits[world.edit(entry.thing)]
                made.append(replace(entry, key=_key(edit), fault=""))
            except HeadwaterError as error:
                made.append(replace(entry, fault=str(error)))
    return made


def _key(edit: Edit) -> _Key:
    return edit.id, repr(edit.thing)


def _overlap(one: _Span | None, other: _Span) -> bool:
    return one is not None and one[0] <= other[1] and other[0] <= one[1]
