"""Choose the libraries that a game needs. PyInstaller would take all that anything might import."""

import importlib.util
import sys
from collections.abc import Collection, Iterable
from importlib import metadata

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from headwater.world.assembly.discovery import installed
from headwater.world.runtime import suffixes

_RASTERS = *suffixes.GEOTIFFS, suffixes.VRT, *suffixes.OTHER_RASTERS
_READERS = {
    "OpenEXR": (suffixes.EXR,),
    "rasterio": _RASTERS,
    "pyogrio": suffixes.VECTORS,
    "pyproj": (*_RASTERS, *suffixes.VECTORS, suffixes.SRTM, suffixes.ASCII_GRID, suffixes.GEOJSON[0]),
    "meshoptimizer": suffixes.MODELS,
}
"""The libraries that are bundled only if the game has files of these kinds, and they are installed."""
_SELDOM_PLAYED = {"loky", "openexr", "rich", "typer", "watchfiles"}
_NEVER = "readline", "numba.np.ufunc.omppool", "numba.np.ufunc.tbbpool"  # each brings a system library


def readers_of(kinds: Collection[str]) -> list[str]:
    """Return the optional libraries that read files with these suffixes."""
    return [
        name for name, read in _READERS.items() if set(read) & set(kinds) and importlib.util.find_spec(name)
    ]


def unneeded_modules(imported: Collection[str]) -> list[str]:
    """Return the modules to leave out of a game that imports these top-level ones."""
    owners = {
        name: set(map(canonicalize_name, each)) for name, each in metadata.packages_distributions().items()
    }
    plugins = {canonicalize_name(point.dist.name) for point in installed().values() if point.dist}
    own = _required(each for each in _requirements_of("headwater", "") if each[0] not in _SELDOM_PLAYED)
    asked = {owner for name in imported for owner in owners.get(name, ())} | plugins
    theirs = _required((name, "") for name in asked - {"headwater"})
    needed = own | theirs | {"headwater"}
    modules = [name for name, each in owners.items() if name.isidentifier() and not each & needed]
    modules = [
        name for name in modules if name not in sys.stdlib_module_names and not name.endswith("__mypyc")
    ]
    return [*modules, *_NEVER, *({"OpenEXR"} - set(imported))]  # which its metadata does not name


def _required(roots: Iterable[tuple[str, str]]) -> set[str]:
    """Return some distributions and all that they require. Each is given with an extra, or with ""."""
    seen, pending = set[tuple[str, str]](), set(roots)
    while pending:
        seen |= pending
        pending = {each for name, extra in pending for each in _requirements_of(name, extra)} - seen
    return {name for name, _ in seen}


def _requirements_of(name: str, extra: str) -> set[tuple[str, str]]:
    try:
        requirements = map(Requirement, metadata.requires(name) or ())
    except metadata.PackageNotFoundError:
        return set()
    active = (each for each in requirements if not each.marker or each.marker.evaluate({"extra": extra}))
    return {(canonicalize_name(each.name), own) for each in active for own in ("", *each.extras)}
