"""`headwater inspect`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from headwater.cli.options import AsJson


def inspect(file: Annotated[Path, typer.Argument(help="A snapshot.")], as_json: AsJson = False) -> None:
    """Describe a snapshot, without running its plugins."""
    from headwater.world.snapshots.summary import summarise

    facts = summarise(file)
    if as_json:
        print(json.dumps(facts))
        return
    components = facts.pop("components")
    facts["time"] = f"{facts['time']:.1f} s"
    for name, value in facts.items():
        parts = value if isinstance(value, list) else [value]
        print(f"{name.replace('_', ' '):<15}{', '.join(map(_escaped, parts)) or 'none'}")
    print("components" if components else "components     none")
    for each in components:
        name, plugin = _escaped(each["name"]), _escaped(each["plugin"])
        whose = f"version {each['version']}, of {plugin}" if plugin else "not registered"
        print(f"{each['count']:>13,}  {name}, {whose}")


def _escaped(value: object) -> str:
    """Return the value as text, escaped if it has control characters that could steer the terminal."""
    return str(value) if str(value).isprintable() else ascii(value)
