"""Pack and unpack a world's edits and their history. Each is a shape or brush, and what it read."""

from typing import Any

import numpy as np

from headwater.errors import whole_number
from headwater.world.assembly.registry import Registry
from headwater.world.assembly.saved_type import SavedType
from headwater.world.ecs.entities import MOST_EDITS
from headwater.world.editing.brushes import BRUSHES
from headwater.world.editing.editor import Editor
from headwater.world.editing.preparation import prepare_edit
from headwater.world.runtime.array_codec import expect
from headwater.world.snapshots.shapes import pack_shapes, unpack_shapes
from headwater.world.terrain.edits.revision import Edit


def every_edit(editor: Editor) -> dict[int, Edit]:
    """Return the edits in force and those that can be redone, by id and in order."""
    undone = {edit.id: edit for step in editor.undone for edit in step}
    return dict(sorted((editor.edits | undone).items()))


def pack_edit_shapes(shapes: dict[int, Any], registry: Registry) -> Any:
    """Return the tables of edits' shapes and brushes, which are given by the edits' ids."""
    return pack_shapes(shapes, _classes(registry))


def pack_edits(editor: Editor, registry: Registry) -> dict[str, Any]:
    edits = every_edit(editor)
    return {
        "things": pack_edit_shapes({number: edit.thing for number, edit in edits.items()}, registry),
        "readings": [edit.readings.astype("<f8").tobytes() for edit in edits.values()],
        "done": [[edit.id for edit in step] for step in editor.done],
        "undone": [[edit.id for edit in step] for step in editor.undone],
        "next": editor.next_id,
    }


def unpack_edits(packed: Any, editor: Editor, registry: Registry) -> None:
    editor.next_id = whole_number("the next edit", packed["next"], 1, MOST_EDITS)
    shapes, edits = unpack_shapes(packed["things"], _classes(registry)), {}
    for (number, shape), data in zip(shapes.items(), packed["readings"], strict=True):
        whole_number("an edit's id", number, 1, editor.next_id - 1)
        readings = np.frombuffer(expect(data, bytes), "<f8").copy()
        edits[number] = prepare_edit(number, shape, editor.terrain, readings)
    unused = dict(edits)
    editor.done, editor.undone = (
        [[unused.pop(number) for number in step] for step in expect(packed[key], list)]
        for key in ("done", "undone")
    )
    undone = {edit for step in editor.undone for edit in step}
    editor.change([edit for edit in edits.values() if edit not in undone], [])
    editor.saved_stamp = editor.terrain.provider.edits.stamp


def _classes(registry: Registry) -> dict[str, SavedType]:
    brushes = (SavedType(cls, f"brush.{name}", "core", 1, {}) for name, cls in BRUSHES.items())
    return {**registry.shapes, **{saved.name: saved for saved in brushes}}
