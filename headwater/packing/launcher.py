"""Start a packed game.

It runs from a copy of its files in the player's data folder. So whatever it reads by a relative path is
there, and whatever it writes is the player's, wherever the game itself is installed.
"""

import contextlib
import datetime
import faulthandler
import hashlib
import json
import os
import platform
import runpy
import shutil
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path

import platformdirs

from headwater.errors import HeadwaterError
from headwater.world.runtime.files import replacing

DESCRIPTION, FILES = "headwater-game.json", "game"
"""The names, within the bundle, of the game's description and of the folder of its files."""
_COPIED, _CRASH_LOG = ".copied.json", "crash.log"


def launch(bundle: Path) -> None:
    game = json.loads((bundle / DESCRIPTION).read_bytes())
    home = platformdirs.user_data_path(game["name"], appauthor=False)
    try:
        copy_game(bundle / FILES, game["files"], home)
    except (HeadwaterError, OSError) as error:
        raise HeadwaterError(f"{game['name']} could not set up its folder, {home}: {error}") from None
    os.chdir(home)
    sys.path.insert(0, str(home))
    with crash_logged(home / _CRASH_LOG, game["name"]):
        runpy.run_path(str(home / game["script"]), run_name="__main__")


def copy_game(source: Path, digests: dict[str, str], home: Path) -> None:
    """Bring the copy up to this version of the game. A file that play has changed stays.

    Code is the exception, since a damaged script would stop every version. It is set aside as `.changed`.
    """
    before: dict[str, str] = {}
    with contextlib.suppress(OSError, ValueError):
        before = json.loads((home / _COPIED).read_bytes())
    for name in before.keys() | digests.keys():
        copy, old, new, is_code = home / name, before.get(name), digests.get(name), name.endswith(".py")
        if os.path.exists(copy) and copy.stat().st_size:
            present = digest_of(copy) if is_code or old != new else old
            if present == new or (present != old and not is_code):
                continue
            if present != old:
                copy.replace(f"{copy}.changed")
        if name in digests:
            with (source / name).open("rb") as original, replacing(copy) as file:
                shutil.copyfileobj(original, file)
        else:
            copy.unlink(missing_ok=True)
    if before != digests:
        with replacing(home / _COPIED) as file:
            file.write(json.dumps(digests).encode())


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextlib.contextmanager
def crash_logged(path: Path, name: str) -> Iterator[None]:
    """Add any error that ends the game to a log, even one in native code."""
    with path.open("a", encoding="utf-8", errors="backslashreplace") as log:
        earlier, when = log.tell(), datetime.datetime.now().astimezone().isoformat(" ", "seconds")
        print(f"{name} was started at {when}, on {platform.platform()}.", file=log, flush=True)
        faulthandler.enable(log)
        has_crashed = False
        try:
            yield
        except Exception as error:
            has_crashed = True
            print(traceback.format_exc(), file=log)
            error.add_note(f"This has been written to {path}")
            raise
        finally:
            faulthandler.disable()
            if not has_crashed:  # on Windows, faulthandler also reports what drivers recover from
                log.truncate(earlier)
            log.close()
            with contextlib.suppress(OSError):
                if not path.stat().st_size:
                    path.unlink()
