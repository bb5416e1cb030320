"""Make the workshop's woodcutter and its sounds, in this folder."""

import io
import json
import struct
import wave
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

HERE, RATE = Path(__file__).parent, 22_050
SKIN, BEARD, TROUSERS, LEATHER, CAP, DARK, WHITE, BRASS = range(8)
COLORS = "#e3b08a", "#9a5426", "#3d5068", "#4a3222", "#2f6b4f", "#201a18", "#f4efe4", "#d2a545"
PLAID = -1

# Each joint's parent and its place. He faces +z, so his left is +x.
JOINTS = {"hips": (None, (0, 0.86, 0)), "chest": ("hips", (0, 1.05, 0)), "head": ("chest", (0, 1.42, 0))}
for side, x in (("l", 1), ("r", -1)):
    JOINTS |= {
        f"arm.{side}": ("chest", (0.3 * x, 1.34, 0)),
        f"forearm.{side}": (f"arm.{side}", (0.34 * x, 1.08, 0)),
        f"hand.{side}": (f"forearm.{side}", (0.35 * x, 0.8, 0)),
        f"thigh.{side}": ("hips", (0.12 * x, 0.84, 0)),
        f"shin.{side}": (f"thigh.{side}", (0.13 * x, 0.46, 0)),
    }
NAMES = list(JOINTS)


def texture():
    """A plaid, over a strip of plain colours."""
    image = Image.new("RGB", (128, 128), "#b5352c")
    pen = ImageDraw.Draw(image, "RGBA")
    for n in range(0, 128, 16):
        pen.rectangle((n, 0, n + 6, 127), "#20141470")
        pen.rectangle((0, n, 127, n + 6), "#20141470")
    for n, color in enumerate(COLORS):
        pen.rectangle((16 * n, 96, 16 * n + 15, 127), color)
    image.save(file := io.BytesIO(), "PNG", optimize=True)
    return file.getvalue()


def lathe(rings, color, joints, at=(0, 0), depth=1.0, around=1.0):
    """Rings of (x, y, radius), from the bottom up. With two joints, it bends where the second is."""
    (x, y, radius), turn = np.array(rings, float).T[..., None], np.linspace(0, 2 * np.pi, 13)
    slope = np.gradient(radius, axis=0) / np.maximum(np.gradient(y, axis=0), 1e-6)
    points = np.stack(
        np.broadcast_arrays(at[0] + x + radius * np.sin(turn), y, at[1] + depth * radius * np.cos(turn)), -1
    )
    normals = np.stack(np.broadcast_arrays(np.sin(turn), -slope, np.cos(turn) / depth), -1).reshape(-1, 3)
    uvs = np.stack(np.broadcast_arrays(turn / (2 * np.pi) * around, (1.5 - y) * 0.8), -1).reshape(-1, 2)
    uvs = uvs if color == PLAID else np.tile(((color + 0.5) / 8, 0.88), (len(uvs), 1))
    first = (13 * np.arange(len(rings) - 1)[:, None] + np.arange(12)).reshape(-1, 1)
    points, (one, *other) = points.reshape(-1, 3), joints.split()
    share = np.zeros(len(points))
    if other:
        start, bend = JOINTS[one][1][1], JOINTS[other[0]][1][1]
        share = np.clip(0.5 + (points[:, 1] - bend) * np.sign(bend - start) / 0.16, 0, 1)
    weights = np.column_stack([1 - share, share, 0 * share, 0 * share])
    bones = np.where(weights > 0, (NAMES.index(one), NAMES.index((*other, one)[0]), 0, 0), 0)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    return points, normals, uvs, bones, weights, (first + np.array([0, 1, 14, 0, 14, 13])).ravel()


def ball(centre, radii, color, joint):
    angles = np.linspace(0.05, np.pi - 0.05, 8)
    rings = [(0, centre[1] - radii[1] * np.cos(angle), radii[0] * np.sin(angle)) for angle in angles]
    return lathe(rings, color, joint, centre[::2], radii[2] / radii[0])


def body():
    shirt = (0.85, 0.225), (1.0, 0.235), (1.12, 0.25), (1.28, 0.265), (1.38, 0.225), (1.45, 0.07)
    yield lathe([(0, *ring) for ring in shirt], PLAID, "hips chest", depth=0.72)
    yield lathe([(0, 0.72, 0.05), (0, 0.76, 0.2), (0, 0.87, 0.225)], TROUSERS, "hips", depth=0.72)
    yield lathe([(0, 0.85, 0.236), (0, 0.92, 0.24)], LEATHER, "hips", depth=0.73)
    yield ball((0, 0.885, 0.172), (0.045, 0.04, 0.015), BRASS, "hips")
    yield ball((0, 1.6, 0.01), (0.165, 0.18, 0.165), SKIN, "head")
    yield ball((0, 1.49, 0.085), (0.145, 0.115, 0.12), BEARD, "head")
    yield ball((0, 1.59, -0.035), (0.168, 0.13, 0.15), BEARD, "head")
    yield ball((0, 1.6, 0.175), (0.036, 0.036, 0.04), SKIN, "head")
    yield lathe(
        [(0, 1.67, 0.15), (0, 1.675, 0.178), (0, 1.73, 0.174), (0, 1.8, 0.13), (0, 1.85, 0.01)], CAP, "head"
    )
    yield ball((0, 1.87, 0), (0.045, 0.045, 0.045), WHITE, "head")
    for side, x in (("l", 1), ("r", -1)):
        yield ball((0.065 * x, 1.638, 0.155), (0.017, 0.022, 0.012), DARK, "head")
        sleeve = (
            (0.35, 0.88, 0.062),
            (0.345, 1.0, 0.072),
            (0.34, 1.08, 0.075),
            (0.33, 1.17, 0.082),
            (0.3, 1.33, 0.095),
            (0.26, 1.41, 0.02),
        )
        yield lathe(
            [(x * out, y, r) for out, y, r in sleeve], PLAID, f"arm.{side} forearm.{side}", around=0.375
        )
        yield ball((0.35 * x, 0.82, 0), (0.064, 0.085, 0.068), SKIN, f"hand.{side}")
        leg = (0.2, 0.08), (0.37, 0.088), (0.46, 0.094), (0.56, 0.102), (0.82, 0.115)
        yield lathe([(0.125 * x, *ring) for ring in leg], TROUSERS, f"thigh.{side} shin.{side}")
        yield lathe(
            [(0, 0.0, 0.085), (0, 0.2, 0.088), (0, 0.25, 0.1)], LEATHER, f"shin.{side}", (0.125 * x, 0)
        )
        yield ball((0.125 * x, 0.06, 0.06), (0.088, 0.065, 0.16), LEATHER, f"shin.{side}")


def gait(t, swing, lean=0.0):
    """Return each joint's turn about x in degrees, and the hips' rise. The left hand holds up the torch."""
    pose = {"chest": lean + np.sin(2 * np.pi * t), "head": -lean / 2, "arm.l": -22, "forearm.l": -68}
    for side, turn in (("l", 2 * np.pi * t), ("r", 2 * np.pi * t + np.pi)):
        pose[f"thigh.{side}"] = -swing * np.sin(turn) - lean
        pose[f"shin.{side}"] = swing * (0.15 + 1.5 * np.maximum(np.cos(turn + 0.5), 0))
    pose |= {"arm.r": -0.8 * swing * np.sin(2 * np.pi * t), "forearm.r": -25 - swing}
    return pose, swing / 1300 * (np.cos(4 * np.pi * t) - 1) + 0.004 * np.sin(2 * np.pi * t)


def chop(t):
    lift = np.interp(t, (0, 0.35, 0.55, 0.7, 1), (0.1, 1, -0.05, 0, 0.1))
    swing = {
        "arm.r": -45 - 105 * lift,
        "forearm.r": -5 - 55 * lift,
        "hand.r": 45 - 50 * lift,
        "chest": 16 - 26 * lift,
    }
    return gait(0 * t, 0)[0] | swing | {"thigh.l": -14, "shin.l": 12, "thigh.r": 10}, 0 * t - 0.01


CLIPS = {
    "Idle": (2.4, lambda t: gait(t, 0)),
    "Walk": (0.8, lambda t: gait(t, 32, 3)),
    "Run": (0.56, lambda t: gait(t, 48, 12)),
    "Jump": (0.5, lambda t: gait(0 * t + 0.13, 45, 6)),
    "Chop": (0.6, chop),
}


def woodcutter():
    data, views, accessors = bytearray(), [], []

    def view(raw):
        views.append({"buffer": 0, "byteOffset": len(data), "byteLength": len(raw)})
        data.extend(raw + bytes(-len(raw) % 4))
        return len(views) - 1

    def accessor(rows, dtype="<f4"):
        rows = np.asarray(rows, dtype).reshape(len(rows), -1)
        kind = {1: "SCALAR", 16: "MAT4"}.get(rows.shape[1], f"VEC{rows.shape[1]}")
        entry = {"bufferView": view(rows.tobytes()), "componentType": 5126 if dtype == "<f4" else 5123}
        ends = {"min": rows.min(axis=0).tolist(), "max": rows.max(axis=0).tolist()}
        accessors.append(entry | {"count": len(rows), "type": kind, **ends})
        return len(accessors) - 1

    *columns, indices = zip(*body(), strict=True)
    firsts = np.cumsum([0, *map(len, columns[0])])
    named = zip(("POSITION", "NORMAL", "TEXCOORD_0", "JOINTS_0", "WEIGHTS_0"), columns, strict=True)
    attributes = {
        name: accessor(np.vstack(rows), "<u2" if "JOINTS" in name else "<f4") for name, rows in named
    }
    faces = accessor(np.concatenate([each + n for each, n in zip(indices, firsts, strict=False)]), "<u2")
    nodes, binds, animations, t = [], [], [], np.linspace(0, 1, 21)
    for name, (parent, place) in JOINTS.items():
        offset = np.subtract(place, JOINTS[parent][1] if parent else 0.0).tolist()
        children = [n for n, (holder, _) in enumerate(JOINTS.values()) if holder == name]
        nodes.append({"name": name, "translation": offset} | ({"children": children} if children else {}))
        binds.append([*np.eye(4)[:3].ravel(), *np.negative(place), 1])
    for name, (seconds, posed) in CLIPS.items():
        (angles, rise), times = posed(t), accessor(t * seconds)
        tracks = [(0, "translation", np.column_stack([0 * t, JOINTS["hips"][1][1] + rise, 0 * t]))]
        for joint, degrees in angles.items():
            half = np.radians(degrees + 0 * t) / 2
            tracks.append(
                (NAMES.index(joint), "rotation", np.column_stack([np.sin(half), 0 * t, 0 * t, np.cos(half)]))
            )
        samplers = [{"input": times, "output": accessor(rows)} for _, _, rows in tracks]
        channels = [
            {"sampler": n, "target": {"node": node, "path": path}} for n, (node, path, _) in enumerate(tracks)
        ]
        animations.append({"name": name, "samplers": samplers, "channels": channels})
    document = {
        "asset": {"version": "2.0", "generator": "Headwater's workshop example"},
        "scene": 0,
        "scenes": [{"nodes": [0, len(nodes)]}],
        "nodes": [*nodes, {"name": "woodcutter", "mesh": 0, "skin": 0}],
        "meshes": [{"primitives": [{"attributes": attributes, "indices": faces, "material": 0}]}],
        "skins": [{"joints": list(range(len(nodes))), "inverseBindMatrices": accessor(binds)}],
        "materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}, "metallicFactor": 0}}],
        "textures": [{"source": 0}],
        "images": [{"mimeType": "image/png", "bufferView": view(texture())}],
        "animations": animations,
    }
    text = json.dumps(
        document | {"accessors": accessors, "bufferViews": views, "buffers": [{"byteLength": len(data)}]}
    )
    chunks = (b"JSON", text.encode() + b" " * (-len(text) % 4)), (b"BIN\0", bytes(data))
    whole = b"".join(struct.pack("<I4s", len(chunk), kind) + chunk for kind, chunk in chunks)
    return struct.pack("<4sII", b"glTF", 2, 12 + len(whole)) + whole


def sounds():
    random, t = np.random.default_rng(0), np.arange(2 * RATE) / RATE

    def noise(dullness):
        return np.convolve(random.normal(size=t.size), np.hanning(dullness), "same") / dullness**0.5

    def note(hertz, start, decay):
        return np.sin(2 * np.pi * hertz * (t - start)) * np.exp(-decay * np.abs(t - start)) * (t >= start)

    def crackle(share):
        return np.convolve(random.random(t.size) < share, np.exp(-np.arange(150) / 25), "same") * noise(3)

    yield "chop", (noise(7) * np.exp(-50 * t) + note(190, 0, 28) + 0.6 * note(430, 0, 40))[: RATE // 3]
    yield (
        "fall",
        crackle(0.002) * (t < 0.9)
        + (noise(90) + noise(9) / 3) * np.exp(-5 * np.abs(t - 0.9)) * np.where(t < 0.9, 0.1, 1),
    )
    yield "fire", 0.12 * noise(120) + 0.6 * crackle(0.0005)
    yield "built", sum(note(392 * 2 ** (step / 12), n * 0.14, 3.5) for n, step in enumerate((0, 4, 7, 12)))


if __name__ == "__main__":
    (HERE / "woodcutter.glb").write_bytes(woodcutter())
    for name, samples in sounds():
        with wave.open(str(HERE / f"{name}.wav"), "wb") as file:
            file.setparams((1, 2, RATE, 0, "NONE", ""))
            file.writeframes((samples / np.abs(samples).max() * 29_000).astype("<i2").tobytes())
