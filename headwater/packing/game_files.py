"""Find a game's own files, and the libraries that its code imports."""

import ast
import fnmatch
import os
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path, PurePath
from typing import NamedTuple

from headwater.errors import HeadwaterError
from headwater.packing.launcher import DESCRIPTION
from headwater.world.assembly.discovery import is_module
from headwater.world.runtime.confinement import is_within
from headwater.world.runtime.input_files import read_bytes, read_text

MAX_FILES = 20_000
MAX_BYTES = 8 * 2**30
PACKED_MARK = f"_internal/{DESCRIPTION}"
"""The file by which a packed game's folder is known."""

_MAX_SOURCE_BYTES = 2**24
_NEVER = ".*", "__pycache__", "*.pyc", "*.egg-info", "*.spec", "*~", "node_modules"
_FROM_PLAY = "quicksave*.hws", "rescued-*.hws", "headwater-[0-9]*.png", "headwater-trip", "crash.log"
_BUILD_FOLDERS = "build", "dist"


class GameFiles(NamedTuple):
    files: list[PurePath]  # from the script's folder
    saves: list[PurePath]  # left out, since the game itself writes them
    links: list[PurePath]  # left out, since they lead out of the folder
    imports: list[str]  # statements, which import all that the game's code takes from elsewhere


def find_game_files(script: Path, output: Path, exclude: Iterable[str], keep: Iterable[str]) -> GameFiles:
    """Return what is in the script's folder, less hidden files, environments, builds, saves and links out.

    `exclude` and `keep` are patterns for a file's path or name. `keep` overrules all the rest.
    """
    folder, keep, exclude = script.parent, list(keep), list(exclude)
    files, links, seen, size = list[PurePath](), list[PurePath](), list[PurePath](), 0

    def is_wanted(path: Path) -> bool:
        seen.append(inside := path.relative_to(folder))
        if _matches(inside, keep):
            return True
        if _matches(inside, [*_NEVER, *_FROM_PLAY, *exclude]) or _is_built(path, folder, output):
            return False
        if path.is_symlink() and not is_within(path, [folder]):
            links.append(inside)
            return False
        return True

    for file in _walk(folder, is_wanted):
        files.append(file)
        size += (folder / file).stat().st_size
        if len(files) > MAX_FILES or size > MAX_BYTES:
            raise HeadwaterError(
                f"{folder} has over {MAX_FILES:,} files or {MAX_BYTES // 2**30} GB, and all of it would be "
                "packed: give the game a folder of its own, or leave some out with --exclude"
            )
    for pattern in (*exclude, *keep):
        if not any(_matches(each, [pattern]) for each in seen):
            raise HeadwaterError(f"{pattern!r} matches nothing in {folder}: give a whole name, or use *")
    if PurePath(script.name) not in files:
        raise HeadwaterError(f"{script.name} itself would be left out: change --exclude")
    trees = _code_used(script, files)
    written = {name for tree in trees for name in _saved_names(tree) if name.lower().endswith(".hws")}
    patterns = [pattern for name in written for pattern in (name, f"{name[:-4]}-[0-9]*.hws")]
    saves = [file for file in files if _matches(file, patterns) and not _matches(file, keep)]
    local = {file.parts[0].removesuffix(".py") for file in files if file.suffix == ".py"}
    imports = {text for tree in trees for name, text in _imports(tree) if name.partition(".")[0] not in local}
    return GameFiles([file for file in files if file not in saves], saves, links, sorted(imports))


def _walk(root: Path, is_wanted: Callable[[Path], bool]) -> Iterator[PurePath]:
    def is_loop(folder: Path) -> bool:
        return any(folder.samefile(each) for each in folder.parents)

    for parent, folders, names in os.walk(root, followlinks=True):
        inner = (Path(parent, name) for name in sorted(folders))
        folders[:] = [each.name for each in inner if is_wanted(each) and not is_loop(each)]
        paths = (Path(parent, name) for name in sorted(names))
        yield from (path.relative_to(root) for path in paths if os.path.isfile(path) and is_wanted(path))


def _is_built(path: Path, root: Path, output: Path) -> bool:
    """Return whether a path is the folder of a build or of an environment."""
    is_named = (path.parent == root and path.name in _BUILD_FOLDERS) or path.resolve() == output.resolve()
    has_mark = any(os.path.exists(path / name) for name in ("pyvenv.cfg", "conda-meta", PACKED_MARK))
    return has_mark or (is_named and os.path.isdir(path))


def _matches(file: PurePath, patterns: Iterable[str]) -> bool:
    names = file.as_posix(), file.name
    return any(fnmatch.fnmatch(name, PurePath(pattern).as_posix()) for pattern in patterns for name in names)


def _code_used(script: Path, files: list[PurePath]) -> list[ast.Module]:
    """Parse the script, and each file or package beside it that that code or a recipe names."""
    unread = [file for file in files if file.suffix == ".py" and file != PurePath(script.name)]
    recipes = (script.parent / file for file in files if file.suffix.lower() == ".toml")
    trees = [_parsed(script), ast.parse(f"dict(plugins={[*chain(*map(_plugins_in, recipes))]!r})")]
    for tree in trees:
        texts = [*_strings(tree), *(name for name, _ in _imports(tree))]
        stems = {re.split(r"[.:]", part)[0] for text in texts for part in re.split(r"[/\\]", text)}
        used = [file for file in unread if {file.stem, file.parts[0]} & stems]
        unread = [file for file in unread if file not in used]
        trees += [_parsed(script.parent / file) for file in used]
    return trees


def _plugins_in(path: Path) -> list[str]:
    """Return the plugins that a TOML file names, if it is a recipe."""
    try:
        named = tomllib.loads(read_text(path, _MAX_SOURCE_BYTES)).get("plugins")
    except (ValueError, RecursionError):
        return []
    return [each for each in (named if isinstance(named, list) else [named]) if isinstance(each, str)]


def _parsed(path: Path) -> ast.Module:
    try:
        return ast.parse(read_bytes(path, _MAX_SOURCE_BYTES), str(path))
    except SyntaxError as error:
        raise HeadwaterError(f"{path}, line {error.lineno or 1}: {error.msg}") from None
    except (RecursionError, MemoryError):
        raise HeadwaterError(f"{path} is nested too deeply for Python to read") from None


def _strings(node: ast.AST) -> list[str]:
    values = (each.value for each in ast.walk(node) if isinstance(each, ast.Constant))
    return [value for value in values if isinstance(value, str)]


def _imports(tree: ast.Module) -> Iterator[tuple[str, str]]:
    """Yield each module that is imported, or named as a plugin, with a statement that imports it."""
    for node in ast.walk(tree):
        match node:
            case ast.Import():
                yield from ((each.name, f"import {each.name}") for each in node.names)
            case ast.ImportFrom(module=str(module), level=0) if module != "__future__":
                yield from ((module, f"from {module} import {each.name}") for each in node.names)
            case ast.keyword(arg="plugins") | ast.Call(func=ast.Attribute(attr="require")):
                for name in (text.partition(":")[0] for text in _strings(node)):
                    if is_module(name):
                        yield name, f"import {name}"


def _saved_names(tree: ast.Module) -> Iterator[str]:
    """Yield the text in each path that is given to `save` or as `save_path`, directly or by a variable."""
    values: list[tuple[str, ast.expr]] = []
    paths: list[ast.expr] = []
    for node in ast.walk(tree):
        match node:
            case ast.Assign(targets=[ast.Tuple(elts=names)], value=ast.Tuple(elts=parts)):
                values += zip(map(ast.unparse, names), parts, strict=False)
            case (
                ast.Assign(targets=[name], value=value)
                | ast.AnnAssign(target=name, value=ast.expr() as value)
            ):
                values.append((ast.unparse(name), value))
            case ast.keyword(arg="save_path", value=path) | ast.Call(ast.Attribute(attr="save"), [path]):
                paths.append(path)
    for path in paths:
        for each in (path, *(value for name, value in values if name == ast.unparse(path))):
            yield from _strings(each)
