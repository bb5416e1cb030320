"""Small glTF files for tests, and a plain calculation of where a clip puts their vertices."""

import base64
import io
import json

import numpy as np
from PIL import Image
from scipy.interpolate import CubicHermiteSpline
from scipy.spatial.transform import Rotation, Slerp

SQUARE = np.array([(-1, 0, 0), (1, 0, 0), (1, 2, 0), (-1, 0, 0), (1, 2, 0), (-1, 2, 0)], float)  # it faces +z


class Builder:
    def __init__(self):
        self.json, self.data = {"asset": {"version": "2.0"}, "accessors": [], "bufferViews": []}, b""

    def view(self, data, **more):
        self.json["bufferViews"].append(
            {"buffer": 0, "byteOffset": len(self.data), "byteLength": len(data), **more}
        )
        self.data += data + bytes(-len(data) % 4)
        return len(self.json["bufferViews"]) - 1

    def rows(self, rows, dtype="<f4"):
        rows = np.asarray(rows, dtype).reshape(len(rows), -1)
        kind = {1: "SCALAR", 16: "MAT4"}.get(rows.shape[1], f"VEC{rows.shape[1]}")
        entry = {"componentType": 5126 if dtype == "<f4" else 5123, "count": len(rows), "type": kind}
        self.json["accessors"].append(entry | {"bufferView": self.view(rows.tobytes())})
        return len(self.json["accessors"]) - 1

    def texture(self, texels, form="PNG"):
        Image.fromarray(np.array(texels, np.uint8)).save(file := io.BytesIO(), form, lossless=True)
        self.json.setdefault("images", []).append({"bufferView": self.view(file.getvalue())})
        source = {"source": len(self.json["images"]) - 1}
        entry = {"extensions": {"EXT_texture_webp": source}} if form == "WEBP" else source
        self.json.setdefault("textures", []).append(entry | {"sampler": 0})
        self.json["samplers"] = [{"magFilter": 9728}]
        return {"index": len(self.json["textures"]) - 1}

    def save(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        buffer = {"byteLength": len(self.data), "uri": "data:;base64," + base64.b64encode(self.data).decode()}
        path.write_text(json.dumps(self.json | {"buffers": [buffer]}))
        return path


def sign(path, texels=(((255, 0, 0, 255), (0, 0, 255, 255)),), emissive=None, form="PNG", **material):
    """An upright square, 2 m a side, with a texture."""
    file = Builder()
    attributes = {
        "POSITION": file.rows(SQUARE),
        "TEXCOORD_0": file.rows((SQUARE[:, :2] * (1, -1) + (1, 2)) / 2),
    }
    material["pbrMetallicRoughness"] = {"baseColorTexture": file.texture(texels, form)}
    material |= {"emissiveTexture": file.texture(emissive), "emissiveFactor": [1, 1, 1]} if emissive else {}
    meshes = [{"primitives": [{"attributes": attributes, "material": 0}]}]
    file.json |= {"nodes": [{"mesh": 0}], "meshes": meshes, "materials": [material]}
    return file.save(path)


_RANDOM = np.random.default_rng(0)
TIMES = np.array([0.0, 0.4, 1.0])
POINTS, WEIGHTS = _RANDOM.uniform(-1, 1, (30, 3)), _RANDOM.dirichlet([1, 1, 1, 1], 30)
JOINTS = _RANDOM.integers(0, 3, (30, 4))
BINDS = [np.vstack([np.eye(4)[:3] + _RANDOM.uniform(-0.3, 0.3, (3, 4)), (0, 0, 0, 1)]) for _ in range(3)]
REST = {"root": (0, 0.5, 0), "arm": (0.3, 1, 0), "hand.r": (0, 0.7, 0.2), "lamp": (0.1, 0.2, 0.3)}  # a chain
CLIPS = {
    "Wave": [
        (0, "translation", "CUBICSPLINE", _RANDOM.uniform(-1, 1, (9, 3))),
        (1, "rotation", "LINEAR", Rotation.random(3, 1).as_quat() * [[1], [-1], [1]]),
        (2, "scale", "STEP", _RANDOM.uniform(0.5, 1.5, (3, 3))),
    ],
    "Bow": [(n, "rotation", "LINEAR", Rotation.random(3, n + 2).as_quat()) for n in (0, 1, 3)],
}


def puppet(path):
    """Skinned triangles on three joints, and a rigid square on a fourth."""
    file = Builder()
    skinned = {
        "POSITION": file.rows(POINTS),
        "JOINTS_0": file.rows(JOINTS, "<u2"),
        "WEIGHTS_0": file.rows(WEIGHTS),
    }
    nodes = [
        {"name": name, "translation": at, "children": [n + 1]} for n, (name, at) in enumerate(REST.items())
    ]
    nodes[3] |= {"children": [], "mesh": 1}
    file.json |= {
        "nodes": [
            *nodes,
            {"mesh": 0, "skin": 0, "translation": [50, 0, 0]},
        ],  # a skinned node's own place is ignored
        "meshes": [
            {"primitives": [{"attributes": each}]} for each in (skinned, {"POSITION": file.rows(SQUARE)})
        ],
        "skins": [
            {"joints": [0, 1, 2], "inverseBindMatrices": file.rows([each.T.ravel() for each in BINDS])}
        ],
        "animations": [
            {
                "name": name,
                "channels": [
                    {"sampler": n, "target": {"node": t[0], "path": t[1]}} for n, t in enumerate(tracks)
                ],
                "samplers": [
                    {"input": file.rows(TIMES), "output": file.rows(t[3]), "interpolation": t[2]}
                    for t in tracks
                ],
            }
            for name, tracks in CLIPS.items()
        ],
    }
    return file.save(path)


def _pose(clip, time):
    pose = [
        {"translation": np.array(at), "rotation": (0, 0, 0, 1), "scale": np.ones(3)} for at in REST.values()
    ]
    for node, path, kind, keys in CLIPS.get(clip, ()):
        if kind == "CUBICSPLINE":
            n = int(time >= TIMES[1])
            ends, slopes = keys[[3 * n + 1, 3 * n + 4]], keys[[3 * n + 2, 3 * n + 3]]
            pose[node][path] = CubicHermiteSpline(TIMES[n : n + 2], ends, slopes)(time)
        elif kind == "STEP":
            pose[node][path] = keys[TIMES.searchsorted(time, "right") - 1]
        else:
            pose[node][path] = Slerp(TIMES, Rotation.from_quat(keys))(time).as_quat()
    return pose


def node_matrices(clip, time, before=(None, 0.0), share=0.0):
    matrices = [np.eye(4)]
    for now, then in zip(_pose(clip, time), _pose(*before), strict=True):
        shift, scale = (now[key] * (1 - share) + then[key] * share for key in ("translation", "scale"))
        turn = Slerp([0, 1], Rotation.from_quat([now["rotation"], then["rotation"]]))(share).as_matrix()
        matrices.append(matrices[-1] @ np.vstack([np.column_stack([turn * scale, shift]), (0, 0, 0, 1)]))
    return matrices[1:]


def puppet_points(*state):
    """Return the corners of the puppet's triangles, in the order of its nodes."""
    matrices = node_matrices(*state)
    skinned = [
        sum(weight * matrices[n] @ BINDS[n] @ (*point, 1) for n, weight in zip(joints, weights, strict=True))
        for point, joints, weights in zip(POINTS, JOINTS, WEIGHTS, strict=True)
    ]
    return np.array([*(matrices[3] @ (*point, 1) for point in SQUARE), *skinned])[:, :3]
