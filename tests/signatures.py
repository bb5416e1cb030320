"""Keeps the list of kernels' signatures whole. `python3 dev.py signatures` runs this, and then the tests."""

import contextlib
import inspect
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import headwater as hw
from headwater.world.runtime import signatures
from headwater.world.runtime.signatures import Signature

STAGES = "planning", "play", "erosion", "later"
# What a player can set off comes first in the background, and tools that a game seldom uses come last.
SOONER = ".edits.", ".editing.", ".queries.", ".render.", ".audio.", ".ecs.", ".gameplay.", ".provinces."
LAST = ".density.", ".quad_graph.", ".importers.", ".export."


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

    def order(signature):
        name = f"{signature.module}."
        rank = next((n for n, part in enumerate(SOONER) if part in name), len(SOONER))
        later = any(part in name for part in LAST), rank, signature
        return STAGES.index(rows[signature]), later if rows[signature] == "later" else ()

    lines = (
        signatures.as_json([rows[each], *each[:2], json.loads(each.arguments)])
        for each in sorted(rows, key=order)
    )
    signatures.LIST.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8", newline="\n")


def first_frames():
    from headwater.render.screen import open_screen
    from headwater.render.window import GameWindow

    staged, stage = {}, None
    with watching(lambda signature: staged.setdefault(signature, stage)):
        for preset, stage in ("continent", "planning"), ("watershed", "erosion"):
            with hw.World(preset, workers=0) as world:
                stage = "play"
                with contextlib.closing(
                    GameWindow(world, open_screen("", "low", (320, 180)), True)
                ) as window:
                    world.settle()
                    world.resource(hw.Input).press("forward")
                    for _ in range(3):
                        window.frame(0.5)
    return staged


if __name__ == "__main__":
    staged = first_frames()
    staged |= {
        each: "later" for each in signatures.of_stages("later") if each not in staged and is_valid(each)
    }
    write(staged)
    with tempfile.TemporaryDirectory() as folder:
        status = subprocess.call([sys.executable, *sys.argv[1:], f"--unlisted={folder}"])
        lines = (line for file in Path(folder).iterdir() for line in file.read_text().splitlines())
        write(
            staged | {each: "later" for line in lines if (each := Signature(*json.loads(line))) not in staged}
        )
    sys.exit(status)
