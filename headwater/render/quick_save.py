"""The quick save, which never replaces another world's."""

import contextlib
import os
import stat
from pathlib import Path

from headwater.errors import HeadwaterError
from headwater.render.numbered_files import numbered_file
from headwater.world.editing.editor import Editor
from headwater.world.recipes.source_files import SourceFiles
from headwater.world.world import World


def quick_save(world: World, path: Path) -> Path | None:
    """Save the world in `path`, and return the new name of the file that was there, if that had to be kept.

    Only a file that this world was loaded from or saved in is replaced. Any other may be someone's work,
    even if it has the same seed or cannot be read.
    """
    if not os.path.isfile(path) or world.resource(Editor).owns_snapshot(path):
        world.save(path)
        return None
    world.resource(SourceFiles).protect(path, snapshot=True)  # a recipe is not even moved
    real = path.resolve() if path.is_symlink() else path
    with numbered_file(real) as kept:
        try:
            real.replace(kept)
        except OSError as error:
            raise HeadwaterError(f"the world was not saved: cannot move {real}: {error.strerror}") from None
        try:
            world.save(path)
        finally:
            if not real.exists():
                kept.replace(real)
    with contextlib.suppress(OSError):  # a private save stays private
        real.chmod(kept.stat().st_mode | stat.S_IRUSR | stat.S_IWUSR)
    return kept
