"""Open rasters through GDAL, which is kept to the file's own folder and off the network."""

import contextlib
import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO
from xml.etree import ElementTree

from headwater.errors import HeadwaterError
from headwater.world.runtime import suffixes
from headwater.world.runtime.confinement import is_within
from headwater.world.runtime.extras import gis_library
from headwater.world.runtime.input_files import open_binary, read_text

# The drivers that name no address, and no file but by its place beside the first.
_DRIVERS = [
    *("GTiff", "AAIGrid", "ACE2", "AIG", "BMP", "BT", "BYN", "DTED", "EHdr", "ENVI", "GIF", "GPKG"),
    *("GRASSASCIIGrid", "GRIB", "GS7BG", "GSAG", "GSBG", "GTX", "GXF", "HF2", "HFA", "ISG", "JDEM"),
    *("JP2OpenJPEG", "JPEG", "Leveller", "NWT_GRD", "PCRaster", "PNG", "PNM", "RRASTER", "RST", "SAGA"),
    *("SIGDEM", "Terragen", "TGA", "USGSDEM", "WEBP", "XYZ", "ZMap"),
]
_OPENED_BY_ANY_DRIVER = ".ovr", ".msk", ".aux", ".rrd"  # so they could be VRTs
_OPTIONS = {"CPL_VSIL_CURL_ALLOWED_FILENAME": "none", "GTIFF_REPORT_COMPD_CS": True}  # the last keeps units
_CLASSIC_NETCDF, _HDF5 = b"CDF", b"\x89HDF"
_CHANGES_VALUES = {"ScaleRatio", "ScaleOffset", "LUT", "PixelFunctionType", "Kernel", "GDALWarpOptions"}


@contextlib.contextmanager
def opened(path: Path, alone: bool = False) -> Iterator[Any]:
    """Yield a dataset of rasterio's. If it is `alone`, the files beside it are not read."""
    is_tiff = path.suffix.lower() in suffixes.GEOTIFFS
    with open_binary(path) as file:
        magic = file.read(4)
    rasterio = gis_library(
        "rasterio", "reading a GeoTIFF" if is_tiff else f"reading the {path.suffix} format"
    )
    if magic == _HDF5:
        raise HeadwaterError(
            "netCDF-4 and HDF5 can name other files, so they are not read: make it a GeoTIFF"
        )
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            rasterio.Env(**_OPTIONS),
            contextlib.ExitStack() as stack,
        ):
            if magic.startswith(_CLASSIC_NETCDF):  # its library takes only a real path
                dataset = rasterio.open(path.absolute(), driver="netCDF")
            else:
                name = stack.enter_context(_served(path.absolute(), alone))
                dataset = rasterio.io.DatasetReader(name, driver=["GTiff"] if is_tiff else _DRIVERS)
            if not stack.enter_context(dataset).count:
                raise HeadwaterError("it holds no single raster: export the one that you want as a GeoTIFF")
            yield dataset
    except (
        rasterio.errors.RasterioError,
        rasterio.errors.CRSError,
        rasterio._err.CPLE_BaseError,
        UnicodeError,
    ):
        if is_tiff:
            raise HeadwaterError("it is not a TIFF, or it is damaged") from None
        raise HeadwaterError(
            f"its format ({path.suffix or 'no extension'}) is not a raster that is read; or it is damaged, "
            "or lacks a file that belongs beside it, such as its .hdr"
        ) from None


def _served(path: Path, alone: bool) -> Any:
    """Return a context that gives GDAL a name for a file, in a file system of only what it may read."""
    from rasterio._vsiopener import _opener_registration
    from rasterio.abc import FileContainer

    def allows(name: str) -> bool:
        if Path(name) in (path, path.parent):
            return True
        is_safe = not name.lower().endswith(_OPENED_BY_ANY_DRIVER)
        return not alone and is_safe and is_within(Path(name), [path.parent])

    def checked(name: str) -> Path:
        if not allows(name):
            raise FileNotFoundError(name)
        return Path(name)

    class Folder(FileContainer):  # type: ignore[misc]
        def open(self, name: str, mode: str = "rb", **_: Any) -> BinaryIO:
            return checked(name).open("rb")

        def isfile(self, name: str) -> bool:
            return allows(name) and os.path.isfile(name)

        def isdir(self, name: str) -> bool:
            return allows(name) and os.path.isdir(name)

        def ls(self, name: str) -> list[str]:
            return [path.name] if alone else [n.name for n in checked(name).iterdir() if allows(str(n))]

        def mtime(self, name: str) -> int:
            return int(checked(name).stat().st_mtime)

        def size(self, name: str) -> int:
            return checked(name).stat().st_size

        def rm(self, name: str) -> None:
            raise PermissionError(name)

    return _opener_registration(path.as_posix(), Folder())


def tiles_of_vrt(path: Path) -> list[Path]:
    """Return the files of a plain mosaic. GDAL is not given the VRT itself, which could name anything."""
    try:
        elements = list(ElementTree.fromstring(read_text(path, 2**26).lstrip()).iter())
    except ElementTree.ParseError as error:
        raise HeadwaterError(f"{path} is not a valid VRT: {error}") from None
    names = dict.fromkeys((each.text or "").strip() for each in elements if each.tag == "SourceFilename")
    if not names or any(each.tag in _CHANGES_VALUES or each.get("subClass") for each in elements):
        raise HeadwaterError(f"{path} is not a plain mosaic of files: make it a GeoTIFF")
    for name in names:
        if ":" in name or not is_within(path.parent / name.replace("\\", "/"), [path.parent]):
            raise HeadwaterError(f"{path} names {name!r:.80}, which is not in or under its own folder")
    return [path.parent / name.replace("\\", "/") for name in names]
