"""What users may rely on is listed in `public_api.txt`. A line may be added or extended, never cut.

`python -m tests.test_public_api` prints the list as the code now has it.
"""

import dataclasses
import inspect
import re
import tempfile
from pathlib import Path

import numpy as np
import typer

import headwater as hw
from headwater.cli import app
from headwater.components.surface import WaterSurface
from headwater.world.recipes.settings import Settings

ROOT = Path(__file__).parents[1]
LISTED = (ROOT / "tests/public_api.txt").read_text(encoding="utf-8").splitlines()


def parameters(function):
    signature = inspect.signature(function)
    kept = [
        each.replace(annotation=each.empty)
        for each in signature.parameters.values()
        if each.name != "self" and not each.name.startswith("_")
    ]
    text = str(inspect.Signature(kept))
    return re.sub(r"<function (\w+) at \w+>", r"\1", text)


def members(name, cls):
    if issubclass(cls, BaseException):
        yield f"{name} < {cls.__base__.__name__}"
        return
    if hasattr(cls, "model_fields"):
        yield f"{name}({', '.join(cls.model_fields)})"
        return
    yield name if name in MADE_FOR_YOU else name + parameters(cls)
    fields = [each.name for each in dataclasses.fields(cls)] if dataclasses.is_dataclass(cls) else []
    for key in sorted({*dir(cls), *fields}):
        if not key.startswith("_") and not hasattr(tuple, key):
            member = getattr(cls, key, None)
            if inspect.isroutine(member) and callable(member):
                yield f"{name}.{key}{parameters(member)}"
            elif key not in fields or name in MADE_FOR_YOU:
                yield f"{name}.{key}"


MADE_FOR_YOU = {
    f"hw.{name}"
    for name in [
        "Chunk",
        "Draft",
        "Estimate",
        "Footprint",
        "GrassBatch",
        "Input",
        "Lake",
        "Planning",
        "Plot",
        "Registry",
        "River",
        "Road",
        "Settlement",
        "Site",
        "Surface",
        "Terrain",
    ]
}


def names(prefix, module):
    for key in module.__all__:
        name, thing = f"{prefix}.{key}", getattr(module, key)
        if inspect.ismodule(thing):
            yield from names(name, thing)
        elif inspect.isclass(thing):
            yield from members(name, thing)
        else:
            yield name + parameters(thing) if callable(thing) else name


def returned():
    """The members of the objects that calls return, whose classes have no public name."""
    with hw.World(hw.Recipe("blank", cells=8), workers=0) as world, tempfile.TemporaryDirectory() as folder:
        terrain, region = world.terrain, (0, 0, 4, 4)
        results = {
            "sample": terrain.sample(0, 0),
            "raycast": terrain.raycast((0, 99, 0), (0, -1, 0)),
            "mesh": terrain.mesh(region),
            "instances": terrain.instances(region)["grass"],
            "water": WaterSurface(*np.zeros((2, 0)), 0),
            "export": hw.export(world, Path(folder, "a.png"), region),
        }
    for name, result in results.items():
        for key in dir(result):
            if not key.startswith("_") and not hasattr(tuple, key) and key != "nbytes":
                member = getattr(result, key)
                yield f"<{name}>.{key}{parameters(member) if inspect.ismethod(member) else ''}"


def flags():
    for name, command in typer.main.get_command(app).commands.items():
        words = (word for each in command.params for word in (*each.opts, *each.secondary_opts))
        yield " ".join(["headwater", name, *words])


def recipe_keys():
    schema = Settings.model_json_schema()
    for name, table in {"recipe": schema, **schema["$defs"]}.items():
        yield f"[{name.lower().removesuffix('settings')}] {' '.join(table['properties'])}"
    for preset in ("continent", "tuscany"):
        with hw.World(hw.Recipe(preset, cells=8, rivers={"count": 0}), workers=0) as world:
            registry = world.registry
            for name, cls in registry.settings.items():
                yield f"[settings.{name}] {' '.join(each.name for each in dataclasses.fields(cls))}"
    for kind in ("presets", "shapes", "biomes", "rules", "meshes", "systems", "actions", "criteria"):
        yield f"{kind}: {' '.join(getattr(registry, kind))}"


def public_api():
    return list(dict.fromkeys([*names("hw", hw), *returned(), *flags(), *recipe_keys()]))


def test_all_that_is_listed_is_there_and_nothing_new_is_public_by_accident(recwarn):
    lines = public_api()
    assert [line for line in LISTED if line not in lines] == []
    is_member = re.compile(r"hw\.(\w+\.)?[A-Z]\w*\.").match  # a class also has members for the engine's use
    assert [line for line in lines if line not in LISTED and not is_member(line)] == []


def test_every_name_member_flag_and_recipe_key_is_written_as_code_in_the_manual():
    pages = (page.read_text(encoding="utf-8") for page in ROOT.glob("docs/*.md"))
    code = " ".join(span for page in pages for span in re.findall(r"```.*?```|`[^`]+`", page, re.DOTALL))
    written = set(re.findall(r"--[\w-]+|\w+", code))
    names = {
        re.split(r"[( ]", line)[0].rpartition(".")[2] for line in LISTED if line.startswith(("hw.", "<"))
    }
    flags = {word for line in LISTED for word in line.split() if word.startswith("--")}
    keys = {word for line in LISTED if line.startswith("[") for word in line.split()[1:]}
    spellings = (
        (word, word.replace("--no-", "--"), word.replace("--", "--no-")) for word in names | flags | keys
    )
    assert sorted(each[0] for each in spellings if written.isdisjoint(each)) == ["--output"]  # written as -o


if __name__ == "__main__":
    print(*public_api(), sep="\n")
