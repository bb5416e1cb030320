"""The built-in presets: a TOML file each."""

from pathlib import Path

from headwater.world.assembly.registry import Registry


def presets(app: Registry) -> None:
    for path in sorted(Path(__file__).parent.glob("*.toml")):
        app.add_preset(path.stem, path)
