"""The window's commands that save, load and quit, and the questions that they ask."""

from collections.abc import Callable
from pathlib import Path

from headwater.errors import HeadwaterError
from headwater.render.console import print_error
from headwater.render.hud import Panels
from headwater.render.quick_save import quick_save
from headwater.world.editing.editor import Editor
from headwater.world.world import World

_PAD_ANSWERS = {"PAD_A": "Y", "PAD_X": "N", "PAD_B": "ESCAPE"}


class SaveCommands:
    """Save, load and quit. Loading and quitting ask first only if the player has `built` something."""

    def __init__(self, world: World, path: Path, hud: Panels, stop: Callable[[], None]) -> None:
        self.discarded = False  # whether the player chose to quit without saving
        self._world, self._path, self._hud, self._stop = world, path, hud, stop
        self._answers: dict[str, Callable[[], object]] = {}

    @property
    def asking(self) -> bool:
        """Whether a question waits for its answer."""
        return bool(self._answers)

    def save(self, remark: str = "") -> bool:
        """Make the quick save, and return whether that worked. `remark` is added to the notice."""
        try:
            kept = quick_save(self._world, self._path)
        except HeadwaterError as error:
            self._hud.notify(str(error))
            return False
        moved = f"The {self._path.name} that was there before is kept as {kept}." if kept else ""
        self._hud.notify("\n".join(filter(None, (f"Saved {self._path}", moved, remark))))
        if kept:
            print_error(moved)
        return True

    def load(self, built: bool) -> None:
        """Load the quick save."""
        if not self._ask(built, "Lose your unsaved edits?\nY: load", {"Y": self._restore}):
            self._restore()

    def replace(self, built: bool, begin: Callable[[], None]) -> None:
        """Begin another world."""
        if not self._ask(built, "Lose your unsaved edits?\nY: begin a new world", {"Y": begin}):
            begin()

    def quit(self, built: bool) -> None:
        """End play."""
        question = f"Save your edits in {self._path}?\nY: save and quit\nN: quit"
        if not self._ask(built, question, {"Y": self._save_and_quit, "N": self._discard}):
            self._stop()

    def answer(self, key: str) -> None:
        """Take a key as the answer to the question, if it is one."""
        if answer := self._answers.get(_PAD_ANSWERS.get(key, key)):
            self._answers = {}
            self._hud.notify("")
            answer()

    def _ask(self, built: bool, question: str, answers: dict[str, Callable[[], object]]) -> bool:
        """Ask the question if edits are at stake, and return whether they are."""
        if not (built and self._world.resource(Editor).unsaved):
            return False
        self._answers = {**answers, "ESCAPE": lambda: None}
        self._hud.notify_sticky(f"{question}\nEscape: go back")
        return True

    def _restore(self) -> None:
        try:
            self._world.restore(self._path)
            self._hud.notify(f"Loaded {self._path}")
        except HeadwaterError as error:
            self._hud.notify(str(error))

    def _save_and_quit(self) -> None:
        if self.save():
            self._stop()

    def _discard(self) -> None:
        self.discarded = True
        self._stop()
