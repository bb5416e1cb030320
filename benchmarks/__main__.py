import os
import platform
import sys

import numba
from llvmlite import binding

from benchmarks import (
    authoring,
    density,
    drawing,
    editing,
    exporting,
    generation,
    navigation,
    playing,
    saving,
)
from headwater.errors import unknown

ALL = {
    each.__name__: each
    for each in (
        generation.noise,
        generation.plan,
        generation.cells,
        density.cubes,
        density.sectors,
        authoring.shapes,
        editing.edits,
        editing.overview,
        navigation.sites,
        navigation.paths,
        navigation.flow,
        navigation.crowds,
        playing.ticks,
        drawing.submitted,
        drawing.python_share,
        drawing.software,
        saving.snapshots,
        exporting.exports,
        exporting.bake,
        playing.window,
        playing.compiling,
    )
}

for name in sys.argv[1:]:
    if name not in ALL:
        sys.exit(unknown("benchmark", name, ALL))
avx512 = "with" if binding.get_host_cpu_features().get("avx512f") else "without"
print(f"{os.cpu_count()} cores of {binding.get_host_cpu_name()} {avx512} AVX-512, ", end="")
print(f"{platform.system()}, Python {platform.python_version()}, numba {numba.__version__}\n")
print("| work | result | target |\n|---|---|---|")
for name in sys.argv[1:] or ALL:
    for row in ALL[name]():
        print("|", " | ".join(row), "|", flush=True)
