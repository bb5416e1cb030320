"""Keeps the list of kernels' signatures whole. `python3 dev.py signatures` runs this, and then the tests."""

import contextlib
import inspect
import io
import json
import subprocess
import sys
import tempfile
import typing
from pathlib import Path

import headwater as hw
from headwater.world.runtime import signatures
from headwater.world.runtime.signatures import Signature

STAGES = typing.get_args(signatures.Stage)
OF_SOME_WORLDS = (
    ".importers.",
    ".density.",
    ".erosion.",
    ".provinces.",
    ".quad_graph.",
    ".meshing.",
    ".paint.",
)
"""The kernels that only some kinds of land need. Opening such a world compiles them."""


@contextlib.contextmanager
def watching(note):
    """Call `note` with each signature that Headwater's own code first calls a kernel with."""
    closest = signatures.closest_listed

    def spy(wanted):
        if sys._getframe(2).f_globals["__name__"].startswith("headwater."):
            note(closest(wanted) or wanted)
        return closest(wanted)

    signatures.closest_listed = spy
    try:
        yield
    finally:
        signatures.closest_listed = closest


def is_valid(signature):
    """Whether the kernel and its named tuples still have as many parts as are listed."""
    try:
        count, types = len(inspect.signature(signature.kernel().py_func).parameters), list(signature.types())
    except (ImportError, AttributeError):
        return False
    fits = count == len(types)
    for kind in types:
        types += getattr(kind, "types", ())
        fits &= not hasattr(kind, "fields") or len(kind.fields) == len(kind)
    return fits


def write(staged):
    """Write the list, with those of a kernel's signatures joined that can be."""
    rows = {}
    for signature, stage in staged.items():
        twins = (each for each in rows if each[:2] == signature[:2] and signatures.joined(each, signature))
        twin = next(twins, None)
        if twin is None:
            rows[signature] = stage
        else:
            rows = {signatures.joined(twin, signature) if each == twin else each: rows[each] for each in rows}

    for each in (each for each in rows if rows[each] in ("gameplay", "later")):
        rows[each] = "later" if any(part in f"{each.module}." for part in OF_SOME_WORLDS) else "gameplay"

    def order(signature):
        return STAGES.index(rows[signature]), signature if rows[signature] in ("gameplay", "later") else ()

    lines = (
        signatures.as_json([rows[each], *each[:2], json.loads(each.arguments)])
        for each in sorted(rows, key=order)
    )
    signatures.LIST.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8", newline="\n")


def build(world, window):
    from headwater.render.tools import TOOLS

    world.get(window.player, hw.Camera).pitch, window.build.cursor = -50, (160, 120)
    window.build.toggle()
    for number in range(1, len(TOOLS) + 1):
        window.build.key(str(number), False, False)
        window.build.press(window.player)
        world.settle()
        window.frame(0.1)
    window.build.toggle()
    world.save(io.BytesIO())


def first_frames():
    from headwater.render.screen import open_screen
    from headwater.render.window import GameWindow

    def play(seconds):
        for _ in range(3):
            world.settle()
            window.frame(seconds)

    staged, stage = {}, None
    with watching(lambda signature: staged.setdefault(signature, stage)):
        runs = ("continent", "planning", 0), ("watershed", "erosion", 0), ("continent", "planning", 2)
        for preset, stage, workers in runs:  # with none, the order is the same each time
            screen = open_screen("", "low", (320, 180))
            with hw.World(preset, workers=workers) as world:
                stage = "play"
                with contextlib.closing(GameWindow(world, screen, True)) as window:
                    world.resource(hw.Input).press("forward")
                    play(0.5)
                    if preset == "watershed":
                        build(world, window)
                        town = next(town for _, town in world.query(hw.Settlement))
                        world.get(window.player, hw.Transform).position = town.position
                        play(0.5)
    return staged


if __name__ == "__main__":
    staged = first_frames()
    staged |= {
        each: "later"
        for each in signatures.of_stages("gameplay", "later")
        if each not in staged and is_valid(each)
    }
    write(staged)
    with tempfile.TemporaryDirectory() as folder:
        status = subprocess.call([sys.executable, *sys.argv[1:], f"--unlisted={folder}"])
        lines = (line for file in Path(folder).iterdir() for line in file.read_text().splitlines())
        write(
            staged | {each: "later" for line in lines if (each := Signature(*json.loads(line))) not in staged}
        )
    sys.exit(status)
