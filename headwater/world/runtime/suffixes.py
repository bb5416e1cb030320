"""The extensions, in lower case, of each kind of file that can be imported."""

PICTURES = (".png", ".jpg", ".jpeg", ".webp")
RAW_BITS = {".raw": None, ".r8": 8, ".r16": 16, ".r32": 32}
GEOTIFFS = (".tif", ".tiff")
ASCII_GRID, SRTM, EXR, NUMPY, VRT = ".asc", ".hgt", ".exr", ".npy", ".vrt"
OTHER_RASTERS = (
    *(".adf", ".bil", ".bip", ".bsq", ".bt", ".dem", ".dt0", ".dt1", ".dt2", ".flt", ".grd", ".hf2", ".img"),
    *(".jp2", ".nc", ".rst", ".sdat", ".ter", ".xyz"),
)
"""Those that are common among what only GDAL reads."""
HEIGHTMAPS = (*PICTURES, *RAW_BITS, *GEOTIFFS, ASCII_GRID, SRTM, EXR, NUMPY, VRT, *OTHER_RASTERS)
ARCHIVES = (".zip", ".kmz", ".gz", ".bz2")
SVG, GEOJSON, GEOPACKAGE = ".svg", (".geojson", ".json"), ".gpkg"
VECTORS = (".shp", GEOPACKAGE, ".kml", ".gpx", ".osm", ".pbf")
DRAWINGS = (SVG, *GEOJSON, *VECTORS)
MODELS = (".glb", ".gltf")
OTHER_MODELS = (".obj", ".fbx", ".blend", ".stl", ".ply", ".dae", ".usdz")


def is_model(name: object) -> bool:
    return isinstance(name, str) and name.lower().endswith(MODELS)
