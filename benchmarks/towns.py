"""How long a town takes to open, beside its bare land."""

import json
import tempfile
import warnings
from pathlib import Path

import numpy as np

import headwater as hw
from benchmarks.timing import best_times

WEST, NORTH, STEP, SAMPLES = 7.0, 46.0, 1 / 3600, 512


def write_town(folder, shapes=10_000):
    """Write 15 km of hills, and a map of a grid of streets, each with eight houses and a garden."""
    v, u = np.mgrid[:SAMPLES, :SAMPLES] * 30.0
    heights = hw.erode(500 + u / 40 + 200 * np.sin(u / 1900) * np.cos(v / 2300), spacing=30.0).height
    header = f"ncols {SAMPLES}\nnrows {SAMPLES}\nxllcorner {WEST}\nyllcorner {NORTH}\ncellsize {STEP}"
    np.savetxt(folder / "land.asc", heights, "%.1f", header=header, comments="")
    features, side = [], int((shapes / 10) ** 0.5) + 1

    def add(kind, points, **tags):
        degrees = (np.array(points) / (77_400, 111_150) + (WEST + 0.04, NORTH + 0.05)).tolist()
        geometry = {"type": kind, "coordinates": [[*degrees, degrees[0]]] if kind == "Polygon" else degrees}
        features.append({"type": "Feature", "properties": tags, "geometry": geometry})

    for n in range(shapes // 10):
        corner, box = np.array(divmod(n, side)) * (90, 60), np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
        add("LineString", corner + np.array([(0, 0), (90, 0)]), highway="residential", name=f"Street {n}")
        add("Polygon", corner + (5, 22) + box * (70, 14), leisure="garden")
        for house in range(8):
            at = corner + np.array([6 + 20 * (house // 2), (7, -16)[house % 2]])
            add("Polygon", at + box * (9 + house, 8), building="house")
    collection = {"type": "FeatureCollection", "features": features}
    (folder / "town.geojson").write_text(json.dumps(collection), encoding="utf-8")


def town():
    with tempfile.TemporaryDirectory() as name, warnings.catch_warnings(action="ignore"):
        write_town(folder := Path(name))
        bare = hw.Recipe("earth", heightmap={"file": folder / "land.asc"})
        built = hw.Recipe(bare, shapes=[{"file": folder / "town.geojson"}])
        land, both = best_times(*(lambda each=each: hw.World(each).close() for each in (bare, built)))
    yield "opening a town of 10,000 shapes", f"{both:.2f} s, {both / land:.1f} times its bare land", "2 times"
