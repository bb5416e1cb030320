"""Save a world's unsaved edits in a new file when play ends."""

import contextlib
import io
import warnings
from pathlib import Path

import platformdirs

from headwater.errors import HeadwaterError, cause_of
from headwater.render.console import print_error
from headwater.render.numbered_files import numbered_file
from headwater.world.assembly.builder import load_plugins
from headwater.world.editing.editor import Editor
from headwater.world.opening import bare_state
from headwater.world.recipes.source_files import SourceFiles
from headwater.world.terrain.blueprint import Blueprint
from headwater.world.world import World


def rescue(world: World) -> None:
    """Save the world in a new file, and print where. A failure is printed, not raised."""
    captured = io.StringIO()
    with contextlib.redirect_stderr(captured):  # writing to a closed terminal would stop the save
        try:
            message = f"The world as it stood is saved in {save_rescued(world)}."
        except Exception as error:
            message = f"headwater: {cause_of(error)}"
            with contextlib.suppress(Exception), _terrain_only(world) as bare:
                message += f"\nThe land and its edits are saved in {save_rescued(bare)}, without entities."
    print_error(captured.getvalue() + message)


def save_rescued(world: World) -> Path:
    """Save the world under the next free `rescued-N.hws`, and return its path.

    That is in the current folder, or in the user's data folder if the current one cannot be written.
    """
    with contextlib.ExitStack() as stack, warnings.catch_warnings():
        warnings.simplefilter("default")  # a host may have made warnings into errors
        try:
            path = stack.enter_context(numbered_file(Path("rescued.hws")))
        except HeadwaterError:
            folder = platformdirs.user_data_path("headwater", ensure_exists=True)
            path = stack.enter_context(numbered_file(folder / "rescued.hws"))
        world.save(path)
    return path


def _terrain_only(world: World) -> World:
    """Return a new world with the same land, edits and history, but no game state, which may not save."""
    registry = load_plugins(world.registry.plugins.values(), world.assets)
    registry.resources.update({cls: world.resource(cls) for cls in registry.settings.values()})
    blueprint = world.terrain.parts[Blueprint]
    bare = World(bare_state(world.state.limits, world.resource(SourceFiles), registry, blueprint))
    old, new = world.resource(Editor), bare.resource(Editor)
    new.change(list(old.edits.values()), [])
    new.done, new.undone, new.next_id = old.done, old.undone, old.next_id
    return bare
