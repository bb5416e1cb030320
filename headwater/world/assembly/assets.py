"""The models and sounds that a game names by their files."""

import contextlib
import os
from collections.abc import Collection, Mapping
from pathlib import Path

from headwater.components.asset import Asset
from headwater.errors import HeadwaterError
from headwater.world.importers.sounds import MAX_SOUND_BYTES, seconds_of
from headwater.world.runtime.confinement import is_within
from headwater.world.runtime.files import as_path
from headwater.world.runtime.input_files import error_context, read_bytes

Files = Mapping[str, bytes]


def asset_folder(given: object) -> Path:
    with error_context("assets"):
        if not os.path.isdir(folder := as_path(given)):
            raise HeadwaterError(f"{folder} is not a folder")
    with contextlib.suppress(FileNotFoundError):  # the current folder has been deleted
        return folder.absolute()
    return folder


class Assets:
    """The asset folder of one world, and the files that have been read.

    A name from a snapshot is `confined`: it is read from the folder if it lies there, and otherwise
    from the copy that the snapshot carried.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.confined: dict[str, Files | None] = {}
        self._models, self._sounds = dict[str, Asset](), dict[str, tuple[bytes, float]]()

    def path_of(self, name: str | os.PathLike[str]) -> Path:
        return self.folder / os.fspath(name).replace("\\", "/")

    def is_inside(self, name: str) -> bool:
        return is_within(self.path_of(name), [self.folder])

    def is_lost(self, name: str) -> bool:
        """Return whether a snapshot names a file that neither it nor the folder has."""
        return name in self.confined and not (self.confined[name] or self._may_read(name))

    def model(self, name: str) -> Asset:
        from headwater.world.importers.gltf.model import gltf_from, read_gltf

        if name not in self._models:
            self._models[name] = (
                read_gltf(self.path_of(name)) if self._may_read(name) else gltf_from(self._copy_of(name))
            )
        return self._models[name]

    def prefer_copy(self, name: str, clips: Collection[str], joints: Collection[str]) -> bool:
        """Use a snapshot's copy of a model if the folder's is damaged, or lacks what the snapshot needs."""
        if not (self.confined.get(name) and self._may_read(name)):
            return False
        with contextlib.suppress(HeadwaterError):
            rig = self.model(name).rig
            if rig.clips.keys() >= set(clips) and rig.joints.keys() >= set(joints):
                return False
        from headwater.world.importers.gltf.model import gltf_from

        self._models[name] = gltf_from(self._copy_of(name))
        return True

    def sound(self, name: str) -> tuple[bytes, float]:
        """Return a sound's file, and its length in seconds. One that is lost has none."""
        if not isinstance(name, str):
            raise HeadwaterError(f"its file is a path, not {name!r:.80}")
        if name not in self._sounds and self.is_lost(name):
            self._sounds[name] = b"", 0.0
        elif name not in self._sounds:
            path = self.path_of(name)
            data = (
                read_bytes(path, MAX_SOUND_BYTES)
                if self._may_read(name)
                else next(iter(self._copy_of(name).values()))
            )
            with error_context(path):
                self._sounds[name] = data, seconds_of(data)
        return self._sounds[name]

    def _may_read(self, name: str) -> bool:
        return name not in self.confined or (self.is_inside(name) and os.path.isfile(self.path_of(name)))

    def _copy_of(self, name: str) -> Files:
        if not (files := self.confined[name]):
            raise HeadwaterError(f"a snapshot names {name!r:.80}, which is not in the asset folder")
        return files
