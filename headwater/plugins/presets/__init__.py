"""The built-in presets: a TOML file each."""

from pathlib import Path

import headwater as hw


def presets(app: hw.Registry) -> None:
    for path in sorted(Path(__file__).parent.glob("*.toml")):
        app.add_preset(path.stem, path)
