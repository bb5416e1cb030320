"""Decode Draco and meshopt data, with their own libraries."""

import itertools
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from headwater.arrays import Float64Array
from headwater.errors import HeadwaterError
from headwater.world.importers.gltf.limits import MAX_VERTICES, Budget

DRACO = "KHR_draco_mesh_compression"
MESHOPT = "EXT_meshopt_compression", "KHR_meshopt_compression"
_DRACO_HEADER, _EDGEBREAKER, _HAS_METADATA = 11, 1, 0x80


def draco(data: memoryview, wanted: Mapping[str, int]) -> tuple[dict[str, Float64Array], Float64Array]:
    """Return a mesh's attributes, given their Draco ids by name; and its indices."""
    import DracoPy

    for count in itertools.islice(_varints(_draco_body(data)), 2):  # of its faces, and of its points
        Budget(MAX_VERTICES, "vertices").spend(count)
    try:
        mesh = DracoPy.decode(bytes(data))
    except Exception as error:  # the library's own errors have no common base
        raise HeadwaterError(f"its Draco data is damaged ({error!s:.80})") from None
    found = {each["unique_id"]: each["data"] for each in mesh.attributes}
    return {name: np.array(found[n], float) for name, n in wanted.items()}, np.array(mesh.faces, float)


def _draco_body(data: memoryview) -> Iterator[int]:
    """Return the bytes from where a Draco stream counts its mesh, which need not agree with the glTF."""
    stream = iter(data[_DRACO_HEADER:])

    def skip_metadata() -> None:
        for _ in range(next(_varints(stream))):
            bytes(itertools.islice(stream, next(stream)))  # a key, and then its value
            bytes(itertools.islice(stream, min(next(_varints(stream)), len(data))))
        for _ in range(next(_varints(stream))):
            bytes(itertools.islice(stream, next(stream)))
            skip_metadata()

    if data[_DRACO_HEADER - 1] & _HAS_METADATA:
        for _ in range(next(_varints(stream))):
            next(_varints(stream))
            skip_metadata()
        skip_metadata()
    return itertools.islice(stream, int(data[8] == _EDGEBREAKER), None)


def _varints(stream: Iterator[int]) -> Iterator[int]:
    value = shift = 0
    for byte in stream:
        value, shift = value | (byte & 127) << shift, shift + 7
        if byte < 128 or shift > 63:
            yield value
            value = shift = 0


def meshopt(data: memoryview, view: Mapping[str, Any]) -> memoryview:
    """Return the bytes of a compressed buffer view."""
    try:
        import meshoptimizer
    except ImportError:
        advice = "install headwater[meshopt], or export it without that"
        raise HeadwaterError(f"it is compressed with meshopt: {advice}") from None
    count, stride, mode = view["count"], view["byteStride"], view["mode"]
    try:
        if mode != "ATTRIBUTES":
            decode = {"TRIANGLES": meshoptimizer.decode_index_buffer}.get(
                mode, meshoptimizer.decode_index_sequence
            )
            if mode == "TRIANGLES" and count % 3:
                raise ValueError("its count is not of whole triangles")
            return memoryview(decode(count, 4, data).astype(f"<u{stride}").tobytes())
        rows = meshoptimizer.decode_vertex_buffer(count, stride, data, np.dtype(f"V{stride}")).view(np.uint8)
    except (RuntimeError, ValueError) as error:
        raise HeadwaterError(f"its meshopt data is damaged ({error!s:.80})") from None
    filters = {
        "OCTAHEDRAL": (meshoptimizer.decode_filter_oct, (4, 8)),
        "QUATERNION": (meshoptimizer.decode_filter_quat, (8,)),
        "EXPONENTIAL": (meshoptimizer.decode_filter_exp, (stride,)),
    }
    if (name := view.get("filter", "NONE")) != "NONE":
        if name not in filters or stride not in filters[name][1]:
            raise HeadwaterError(
                f"it needs the meshopt filter {name!s:.40} on {stride} bytes, which is not read"
            )
        rows = filters[name][0](rows, count, stride)
    return memoryview(rows.tobytes())
