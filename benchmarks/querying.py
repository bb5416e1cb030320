"""`sample` on loaded ground, beside Embree on the same triangles."""

import numpy as np

import headwater as hw
from benchmarks.timing import best_times

REACH, TOP = 500, 1000


def samples():
    from embreex.mesh_construction import TriangleMesh
    from embreex.rtcore_scene import EmbreeScene

    with hw.World() as world:
        terrain, middle = world.terrain, np.round(world.terrain.start[::2])
        mesh, scene = terrain.mesh((*(middle - REACH), *(middle + REACH))), EmbreeScene()
        TriangleMesh(scene, (mesh.positions - np.insert(middle, 1, 0)).astype(np.float32), mesh.triangles)
        down = np.tile(np.float32([0, -1, 0]), (10**6, 1))
        layouts = {
            "random": np.random.default_rng(0).uniform(-REACH, REACH, (2, 10**6)),
            "gridded": np.mgrid[-REACH:REACH, -REACH:REACH].reshape(2, -1)[::-1] + 0.37,
        }
        for name, offsets in layouts.items():
            x, z = offsets + middle[:, None]
            origins = np.insert(offsets.T, 1, TOP, axis=1).astype(np.float32, order="C")
            found = TOP - scene.run(origins, down, output=True)["tfar"]
            assert np.median(np.abs(found - terrain.sample(x, z).height)) < 1e-3
            ours, theirs = best_times(
                lambda x=x, z=z: terrain.sample(x, z),
                lambda origins=origins: scene.run(origins, down, output=True),
                rounds=5,
            )
            result = f"{ours * 1e3:.0f} ms, {theirs / ours:.1f} × Embree"
            yield f"`sample`, height and normal, a million {name} points", result, "3 ×"
        places = (layouts["random"].T[:10_000] + middle).tolist()
        (seconds,) = best_times(lambda: [terrain.sample(x, z).height for x, z in places])
    yield "one scalar `sample`", f"{seconds / len(places) * 1e6:.1f} µs", "10 µs"
