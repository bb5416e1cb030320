"""The extensions, in lower case, of each kind of file that can be imported."""

PICTURES = (".png", ".jpg", ".jpeg")
RAW_BITS = {".raw": None, ".r8": 8, ".r16": 16, ".r32": 32}
GEOTIFFS = (".tif", ".tiff")
ASCII_GRID = ".asc"
HEIGHTMAPS = (*PICTURES, *RAW_BITS, *GEOTIFFS, ASCII_GRID)
SVG = ".svg"
DRAWINGS = (SVG, ".geojson", ".json")
MODELS = (".glb", ".gltf")
OTHER_MODELS = (".obj", ".fbx", ".blend", ".stl", ".ply", ".dae", ".usdz")


def is_model(name: object) -> bool:
    return isinstance(name, str) and name.lower().endswith(MODELS)
