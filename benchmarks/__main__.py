import os
import platform
import sys

import numba
from llvmlite import binding

from benchmarks import (
    art,
    authoring,
    density,
    drawing,
    editing,
    entities,
    erosion,
    exporting,
    generation,
    navigation,
    playing,
    provinces,
    querying,
    saving,
    starting,
    towns,
    tuning,
)
from headwater.errors import unknown
from headwater.world.runtime.precompiler import compile_all

TARGETS = (
    generation.noise,
    generation.cells,
    querying.samples,
    density.cubes,
    generation.drainage,
    erosion.erosion,
    erosion.watershed,
    entities.arrays,
    entities.walkers,
    entities.colliders,
    entities.scattered,
    towns.town,
    playing.ticks,
    drawing.python_share,
    art.characters,
    art.unused,
    playing.window,
    starting.starting,
    playing.help_text,
)
MORE = (
    generation.plan,
    density.sectors,
    authoring.shapes,
    editing.edits,
    editing.overview,
    navigation.sites,
    navigation.paths,
    navigation.flow,
    navigation.crowds,
    drawing.submitted,
    drawing.software,
    provinces.opening,
    provinces.teleport,
    provinces.flight,
    provinces.long_flight,
    provinces.long_walk,
    saving.snapshots,
    exporting.exports,
    exporting.godot,
    exporting.bake,
    tuning.loading,
    tuning.tuning,
)
ALL = {"targets": TARGETS, "more": MORE} | {each.__name__: (each,) for each in TARGETS + MORE}

for name in sys.argv[1:]:
    if name not in ALL:
        sys.exit(unknown("benchmark", name, ALL))
compile_all()  # or a kernel might compile in the middle of a timing
avx512 = "with" if binding.get_host_cpu_features().get("avx512f") else "without"
print(f"{os.cpu_count()} cores of {binding.get_host_cpu_name()} {avx512} AVX-512, ", end="")
print(f"{platform.system()}, Python {platform.python_version()}, numba {numba.__version__}\n")
print("| work | result | target |\n|---|---|---|")
for benchmark in (each for name in sys.argv[1:] or ["targets"] for each in ALL[name]):
    for row in benchmark():
        print("|", " | ".join(row), "|", flush=True)
