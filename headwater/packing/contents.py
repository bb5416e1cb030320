"""The modules, files and kernels that Headwater and its installed plugins need in a frozen program."""

import os
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata, is_package

from headwater.world.assembly.discovery import installed
from headwater.world.runtime.compile_cache import BUNDLED, PORTABLE_CPU, entry_name, user_cache
from headwater.world.runtime.precompiler import compile_all
from headwater.world.runtime.signatures import Signature, listed

TOOLS = ["distributed", "loky", "watchfiles", "headwater.cli", "pyogrio", "pyproj", "rasterio"]
"""What only the commands import, and the gis extra, which is larger than all the rest."""

_PACKAGE = Path(__file__).parents[1]
_NOT_FOR_PLAY = "cli", "packing", "__main__"
_METADATA = "METADATA", "PKG-INFO", "entry_points.txt"  # the rest has paths of this machine


def modules() -> list[str]:
    own = [path.relative_to(_PACKAGE).with_suffix("").parts for path in sorted(_PACKAGE.rglob("*.py"))]
    names = [".".join(("headwater", *parts)) for parts in own if parts[0] not in _NOT_FOR_PLAY]
    theirs = [name for package in _plugin_packages() for name in collect_submodules(package)]
    return [name.removesuffix(".__init__") for name in names] + theirs


def data_files() -> list[tuple[str, str]]:
    """Return each file with the folder that it goes to."""
    files = collect_data_files("headwater", excludes=[*_NOT_FOR_PLAY, BUNDLED.name])
    for package in filter(is_package, _plugin_packages()):
        files += collect_data_files(package)
    for distribution in sorted({point.dist.name for point in installed().values() if point.dist}):
        for folder, target in copy_metadata(distribution):
            files += [(str(path), target) for name in _METADATA if (path := Path(folder, name)).exists()]
    return files + portable_kernels()  # type: ignore[no-any-return]


def _plugin_packages() -> list[str]:
    return sorted({point.module.partition(".")[0] for point in installed().values()} - {"headwater"})


def portable_kernels() -> list[tuple[str, str]]:
    """Compile any that are missing, and return each file with the folder that it goes to."""

    def is_compiled(signature: Signature) -> bool:
        return os.path.exists(user_cache() / entry_name(signature, PORTABLE_CPU))

    compile_all(dict(zip(("NUMBA_CPU_NAME", "NUMBA_CPU_FEATURES"), PORTABLE_CPU, strict=True)), is_compiled)
    entries = [Path(entry_name(signature, PORTABLE_CPU)) for signature in listed()]
    return [(str(user_cache() / each), f"headwater/{BUNDLED.name}/{each.parent}") for each in entries]
