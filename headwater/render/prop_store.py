"""Every resident prop in one array, and the kernels that cull them and choose their levels of detail."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from headwater.arrays import Float32Array, Float64Array, Int32Array, Int64Array
from headwater.components.plants import Placements
from headwater.errors import whole_number
from headwater.render.ranges import RangeAllocator
from headwater.world.runtime.kernels import brief_kernel, inline
from headwater.world.terrain.scatter.catalogue import Catalogue
from headwater.world.terrain.scatter.removed_props import isin_sorted

FORMS = 6
"""The most forms (LODs) of a kind, besides its impostor. One call draws bucket `kind * FORMS + form`."""

KIND = np.dtype(
    [
        ("middle", "f8"),  # the height of its centre
        ("half_width", "f8"),
        ("half_height", "f8"),
        ("radius", "f8"),
        ("forms", "i8"),
        ("pixels", "f8", FORMS),  # the smallest radius on screen at which each form is used
    ]
)
_PROP = np.dtype(
    [
        ("position", "f8", 3),
        ("rotation", "f4", 4),
        ("scale", "f4", 3),
        ("tint", "f4"),
        ("reach", "f4"),
        ("kind", "i4"),
        ("hidden", "i2"),
        ("stride", "i2"),  # how far its limbs are swung, out of 127
        ("pose", "i4"),  # as `model.glsl` reads it
        ("id", "i8"),  # −1 for an entity's model
    ]
)
_SPARE_ROWS = 2**15
AT_REST, _SCATTERED = -1, -2
_SHRINK_SHARE = 0.2  # the last share of its reach, over which a prop shrinks away
_RANK_REACH = 0.55  # the share of its rule's reach that the lowest-ranked prop loses
_SMALLEST = 0.3  # pixels of radius, below which a prop is not drawn
_FAINTEST_SHADOW = 0.8  # texels of radius, below which a prop casts none


class PropView(NamedTuple):
    """The view that props are culled for. Forms dissolve from those seen at `before` to those at `after`."""

    eye: Float64Array
    planes: Float64Array
    plants: float
    before: Float64Array
    after: Float64Array
    progress: float
    focal_pixels: float
    texels: float  # per metre, in a shadow map; otherwise 0


class PropStore:
    """The table of resident props. A kind is one variant of one mesh."""

    def __init__(self, catalogue: Catalogue) -> None:
        kinds = [(name, n) for name, maker in catalogue.makers.items() for n in range(maker.variants)]
        scattered = {rule.drawn_as for rule in catalogue.rules}
        self.kinds = sorted(kinds, key=lambda kind: kind[0] not in scattered)
        self.scattered = sum(name in scattered for name, _ in kinds)  # these come first, and have impostors
        firsts = [self.kinds.index((rule.drawn_as, 0)) for rule in catalogue.rules]
        self._first_kinds = np.array(firsts, np.int64)
        self._reaches = np.array([rule.seen_within for rule in catalogue.rules], np.float64)
        self._removed, self.version = np.zeros(0, np.int64), 0  # it rises when a prop is removed or restored
        self._catalogue, self._numbers = catalogue, {kind: n for n, kind in enumerate(self.kinds)}
        self.urgent: set[int] = set()  # the kinds that no frame may go without
        self.wanted = np.zeros(len(self.kinds), np.bool_)
        self._props, self._ranges = np.zeros(0, _PROP), RangeAllocator()
        self._choices, self._instances = np.zeros((0, 4), np.float32), np.zeros((0, 12), np.float32)
        self._poses = np.zeros(0, np.int32)

    def kind_of(self, name: str, variant: int) -> int:
        """Return the number of a mesh's variant. A mesh that the world has gained since is added."""
        whole_number(f"the variant of {name!r}", variant, 0, self._catalogue.maker_of(name).variants - 1)
        if (name, variant) not in self._numbers:
            self._numbers[name, variant], self.wanted = len(self.kinds), np.append(self.wanted, False)
            self.kinds.append((name, variant))
        return self._numbers[name, variant]

    def set_poses(self, rows: Int64Array, first_bones: Any) -> None:
        self._props["pose"][rows] = first_bones

    def add(self, placed: Placements) -> range:
        """Add scattered props, with those that are seen from farthest first."""
        rows = self.allocate(len(placed.ids))
        props = self._props[rows.start : rows.stop]
        reaches = (self._reaches[placed.rules] * (1 - _RANK_REACH * placed.ranks)).astype(np.float32)
        _fill(props, placed, np.argsort(-reaches), reaches, self._first_kinds, self.wanted)
        props["hidden"] = isin_sorted(props["id"].copy(), self._removed)
        return rows

    def add_models(self, models: Float64Array, strides: Any = 0.0) -> range:
        """Add rows of position, rotation, scale, tint and kind. `strides` are limb swings, from −1 to 1."""
        rows = self.allocate(len(models))
        self.write_models(np.arange(rows.start, rows.stop), models, strides)
        return rows

    def write_models(self, rows: Int64Array, models: Float64Array, strides: Any = 0.0) -> None:
        """Write models over some rows. One whose kind is −1 is hidden."""
        props, tints = np.zeros(len(models), _PROP), np.clip(np.round(models[:, 10:13] * 128), 0, 255)
        props["position"], props["rotation"], props["scale"] = models[:, :3], models[:, 3:7], models[:, 7:10]
        props["tint"], props["kind"] = (tints * (1, 256, 65536)).sum(axis=1), models[:, 13].clip(0)
        props["reach"], props["id"] = np.where(models[:, 13] < 0, 0, np.inf), -1
        props["pose"] = AT_REST
        props["stride"], self.wanted[props["kind"][models[:, 13] >= 0]] = np.round(127 * strides), True
        self._props[rows] = props

    def remove(self, rows: range) -> None:
        self._ranges.free_rows(rows)

    def hide(self, removed: Int64Array) -> None:
        """Hide the props with these ids, and show all others."""
        if removed is not self._removed:
            self._removed, self.version = removed, self.version + 1
            self._props["hidden"] = isin_sorted(self._props["id"], removed)

    def allocate(self, count: int) -> range:
        rows = self._ranges.take(count)
        if self._ranges.end > len(self._props):
            self._props.resize(self._ranges.end + _SPARE_ROWS, refcheck=False)  # in place; no view is kept
            # Each may be in two forms at once. Pages that are never written take no memory.
            self._choices = np.empty((2 * len(self._props), 4), np.float32)
            self._instances = np.empty((2 * len(self._props), 12), np.float32)
            self._poses = np.empty(2 * len(self._props), np.int32)
        return rows

    def runs_in_reach(self, slots: NDArray[Any], view: PropView) -> Float64Array:
        return _runs_in_reach(self._props, slots, view.eye, view.plants)

    def choose(
        self, runs: Float64Array, kinds: NDArray[Any], view: PropView
    ) -> tuple[Float32Array, Int32Array, Int64Array]:
        """Return the visible instances for `instance.glsl`, their poses, and where each bucket starts.

        The last bucket has the impostors. A run is a first row, an end row, and the dither range to draw.
        """
        count = _cull(self._props, runs, kinds, view, self._choices)
        starts = _sort_by_bucket(
            self._props, self._choices[:count], kinds, view.eye, self._instances, self._poses
        )
        return self._instances[:count], self._poses[:count], starts


@brief_kernel
def _fill(
    props: NDArray[Any],
    placed: Placements,
    order: Int64Array,
    reaches: Float32Array,
    first_kinds: Int64Array,
    wanted: Any,
) -> None:
    for row, n in enumerate(order):
        prop, rule, look = props[row], placed.rules[n], placed.looks[n]
        for axis in range(3):
            prop.position[axis], prop.scale[axis] = placed.positions[n, axis], placed.scales[n, axis]
        for axis in range(4):
            prop.rotation[axis] = placed.rotations[n, axis]
        prop.id, prop.stride, prop.pose = placed.ids[n], 0, _SCATTERED
        prop.tint = look[0] + 256 * look[1] + 65536 * look[2]  # float32 holds 24 bits exactly
        prop.reach, prop.kind = reaches[n], first_kinds[rule] + look[3]
        wanted[prop.kind] = True


@brief_kernel
def _runs_in_reach(
    props: NDArray[Any], slots: NDArray[Any], eye: Float64Array, plants: float
) -> Float64Array:
    runs = np.empty((len(slots), 4))
    for n in range(len(slots)):
        box, first, low, high = slots[n].box, slots[n].props[0], slots[n].props[0], slots[n].props[1]
        x, z = max(box[0] - eye[0], eye[0] - box[3], 0.0), max(box[2] - eye[2], eye[2] - box[5], 0.0)
        while low < high:  # a binary search for the first prop whose reach falls short of the chunk
            middle = (low + high) // 2
            is_seen = (props[middle].reach * plants) ** 2 > x * x + z * z
            low, high = (middle + 1, high) if is_seen else (low, middle)
        runs[n, 0], runs[n, 1], runs[n, 2], runs[n, 3] = first, low, slots[n].shows[0], slots[n].shows[1]
    return runs


@inline
def _distance_squared(prop: Any, eye: Float64Array) -> float:
    x, y, z = prop.position[0] - eye[0], prop.position[1] - eye[1], prop.position[2] - eye[2]
    return x * x + y * y + z * z  # type: ignore[no-any-return]


@inline
def _distance(prop: Any, eye: Float64Array) -> float:
    return math.sqrt(_distance_squared(prop, eye))


@inline
def _in_frustum(prop: Any, radius: float, planes: Float64Array) -> bool:
    x, y, z = prop.position[0], prop.position[1], prop.position[2]
    inside = True
    for n in range(len(planes)):
        inside &= planes[n, 0] * x + planes[n, 1] * y + planes[n, 2] * z + planes[n, 3] > -radius
    return inside


@inline
def _bucket(kinds: NDArray[Any], prop: Any, pixels: float) -> int:
    """Return the bucket for a radius on screen. A model is never an impostor, which cannot show rotation."""
    kind = np.int64(prop.kind)
    for form in range(kinds[kind].forms):
        if pixels >= kinds[kind].pixels[form]:
            return int(kind * FORMS + form)
    return len(kinds) * FORMS if prop.id >= 0 else int(kind * FORMS + kinds[kind].forms - 1)


@inline
def _append_choice(
    choices: Float32Array, count: int, row: int, bucket: int, low: float, high: float, size: float
) -> int:
    if high <= low:
        return count
    choices[count, 0], choices[count, 1], choices[count, 3] = row, bucket, size
    choices[count, 2] = int(low * 255 + 0.5) + 256 * int(high * 255 + 0.5)
    return count + 1


@brief_kernel
def _cull(
    props: NDArray[Any], runs: Float64Array, kinds: NDArray[Any], view: PropView, choices: Float32Array
) -> int:
    """Fill `choices` with the row, bucket, dither range and size of each prop to draw, and count them."""
    count = 0
    for run in range(len(runs)):
        low, high = runs[run, 2], runs[run, 3]
        for row in range(int(runs[run, 0]), int(runs[run, 1])):
            prop = props[row]
            reach = prop.reach * view.plants if prop.id >= 0 else prop.reach
            if prop.hidden or _distance_squared(prop, view.eye) >= reach * reach:
                continue
            kind, scale = kinds[prop.kind], max(abs(prop.scale[0]), abs(prop.scale[1]), abs(prop.scale[2]))
            if not (kind.forms and _in_frustum(prop, (abs(kind.middle) + kind.radius) * scale, view.planes)):
                continue
            size = min((1 - _distance(prop, view.eye) / reach) / _SHRINK_SHARE, 1.0)
            radius = kind.radius * scale
            if view.texels:
                if radius * view.texels > _FAINTEST_SHADOW:
                    bucket = _bucket(kinds, prop, radius * view.texels)
                    count = _append_choice(choices, count, row, bucket, 0.0, 1.0, size)
                continue
            if radius * view.focal_pixels < _SMALLEST * _distance(prop, view.eye):
                continue
            old = _bucket(kinds, prop, radius * view.focal_pixels / _distance(prop, view.before))
            new = _bucket(kinds, prop, radius * view.focal_pixels / _distance(prop, view.after))
            split = high if old == new else min(max(view.progress, low), high)
            count = _append_choice(choices, count, row, new, low, split, size)
            count = _append_choice(choices, count, row, old, split, high, size)
    return count


@brief_kernel
def _sort_by_bucket(
    props: NDArray[Any],
    choices: Float32Array,
    kinds: NDArray[Any],
    eye: Float64Array,
    out: Float32Array,
    poses: Int32Array,
) -> Int64Array:
    """Counting-sort the instances into `out`, keeping near ones first. Return where each bucket starts."""
    starts = np.zeros(len(kinds) * FORMS + 2, np.int64)
    for n in range(len(choices)):
        starts[int(choices[n, 1]) + 1] += 1
    for bucket in range(1, starts.size):
        starts[bucket] += starts[bucket - 1]
    ends = starts.copy()
    for n in range(len(choices)):
        prop, bucket, size = props[int(choices[n, 0])], int(choices[n, 1]), choices[n, 3]
        kind, at = kinds[prop.kind], ends[bucket]
        ends[bucket], poses[at] = at + 1, prop.pose
        for axis in range(3):
            out[at, axis] = prop.position[axis] - eye[axis]
        if bucket == len(kinds) * FORMS:
            out[at, 4], out[at, 5], out[at, 6] = kind.middle, kind.half_width, kind.half_height
            out[at, 7] = prop.kind
        else:
            for axis in range(4):
                out[at, 4 + axis] = prop.rotation[axis]
        out[at, 3], out[at, 8] = prop.scale[0] * size, prop.scale[1] * size
        out[at, 9], out[at, 10], out[at, 11] = prop.tint, choices[n, 2], prop.scale[2] * size
        out[at, 10] += 65536 * (prop.stride + 128)
    return starts
