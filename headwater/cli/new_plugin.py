"""`headwater new-plugin`."""

import keyword
import os
import re
import shlex
import sys
from pathlib import Path
from string import Template
from typing import Annotated

import typer

from headwater.errors import HeadwaterError

_TEMPLATES = Path(__file__).parent / "new_plugin_files"
_FILES = {
    "pyproject": "pyproject.toml",
    "readme": "README.md",
    "module": "src/$module/__init__.py",
    "test": "tests/test_$module.py",
}


def new_plugin(
    name: Annotated[str, typer.Argument(help="Letters, digits, - and _, such as my-game.")],
    output: Annotated[
        Path | None, typer.Option("-o", "--output", help="The folder to make; by default, NAME.")
    ] = None,
) -> None:
    """Write an installable plugin package, with a test."""
    from headwater.world.assembly.discovery import built_in
    from headwater.world.runtime.files import replacing

    module, folder = name.lower().replace("-", "_"), output or Path(name)
    if not re.fullmatch(r"[A-Za-z]([A-Za-z0-9_-]*[A-Za-z0-9])?", name):
        raise HeadwaterError(f"a plugin's name is a letter, then letters, digits, - and _; {name!r} is not")
    taken = {*sys.stdlib_module_names, *built_in(), "headwater", "hw", "tests"}
    if keyword.iskeyword(module) or module in taken:
        raise HeadwaterError(f"the name {name!r} is taken by Python or by Headwater: choose another")
    if os.path.exists(folder) and not (folder.is_dir() and not any(folder.iterdir())):
        raise HeadwaterError(f"{folder} exists already: choose another name, or a folder with -o")
    for template, path in _FILES.items():
        text = Template((_TEMPLATES / f"{template}.txt").read_text(encoding="utf-8"))
        with replacing(folder / Template(path).substitute(module=module)) as file:
            file.write(text.substitute(name=name, module=module).encode())
    print(f"Wrote {folder}. Next:\n  cd {shlex.quote(str(folder))}\n  pip install -e '.[test]'\n  pytest")
    print(f"  headwater walk --plugin {name}")
