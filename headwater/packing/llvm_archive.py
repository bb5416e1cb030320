"""Ship LLVM compressed on Linux, where it would be three fifths of a packed game.

The first start unpacks it into the player's cache, where other games with the same LLVM find it.
"""

import gzip
import hashlib
import os
import shutil
from pathlib import Path

import llvmlite.utils
import platformdirs

from headwater.world.runtime.files import replacing

_LIBRARY = "llvmlite/binding/libllvmlite.so"


def compress(bundle: Path) -> None:
    if (library := bundle / _LIBRARY).exists():
        data = library.read_bytes()
        name = f"llvmlite-{hashlib.sha256(data).hexdigest()[:16]}.so.gz"
        (bundle / name).write_bytes(gzip.compress(data, 6, mtime=0))
        library.unlink()
        (bundle / library.name).unlink(missing_ok=True)  # PyInstaller's link to it


def unpack(bundle: Path) -> None:
    """Have llvmlite load the unpacked library, if this bundle has a compressed one."""
    for archive in bundle.glob("llvmlite-*.so.gz"):
        library = platformdirs.user_cache_path("headwater") / archive.stem
        if not os.path.exists(library):
            with gzip.open(archive) as packed, replacing(library) as file:
                shutil.copyfileobj(packed, file, 2**20)
        llvmlite.utils.get_library_name = library.__str__  # it joins this to its own folder
