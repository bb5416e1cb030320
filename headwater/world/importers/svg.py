"""Features from SVG. The page covers a region of the world, unless a frame in the drawing says otherwise."""

import math
import re
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
import svgelements

from headwater.arrays import Float64Array, Region, as_region
from headwater.errors import HeadwaterError
from headwater.world.importers.features import BACKDROP, FRAME, MAX_DEPTH, Drawing, Feature, Label, snake_case
from headwater.world.importers.svg_labels import labels_of, local_name, name_of
from headwater.world.terrain.shapes.rings import MAX_POINTS, as_numbers

_ENTITY = re.compile(r"&(?!(?:lt|gt|amp|quot|apos);)([^\s#&;<]+);")
_DOCTYPE = re.compile(r"<!DOCTYPE[^\[>]*(?:\[.*?\]\s*)?>", re.DOTALL)
_UNEXPANDED = "\ufffd"
_NUMBER = re.compile(r"[\d.]+")
_GROUPS = ("svg", "g", "a", "switch")
_VIEWPORTS = ("svg", "symbol")
_UNUSABLE = ("text", "image", "flowRoot")
_FIGURES = ("path", "polygon", "polyline", "line", "rect", "circle", "ellipse")
_LENGTHS = {"x": 0, "cx": 0, "x1": 0, "x2": 0, "width": 0, "rx": 0, "r": 0}
_LENGTHS |= {"y": 1, "cy": 1, "y1": 1, "y2": 1, "height": 1, "ry": 1}
_FARTHEST = 1e30  # metres; geometry with larger numbers overflows
_TOLERANCE = 0.1  # metres between a curve and its chords
_MAX_ELEMENTS = 200_000


class _Figure(NamedTuple):
    where: str
    path: Any
    matrix: Any
    labels: list[Label]
    stroke: float | None


def read_svg(text: str, region: Region | None, framed: bool = True, shown: Collection[str] = ()) -> Drawing:
    """Parse SVG into a drawing. With no `region`, a unit is a metre. Without `framed`, a frame is ignored.

    The layers in `shown` are read even if they are hidden.
    """
    walk = _Walk(_parsed(text), shown)
    page = walk.page
    for figure in walk.figures:
        if _is_frame(figure.labels) and framed:
            page = (figure.path * figure.matrix).bbox()
            region = as_region(as_numbers(figure.labels[-1].settings["region"]))
    if page is None or not (page[2] > page[0] and page[3] > page[1]):
        raise HeadwaterError("its page has no size: give the svg element a viewBox, or a width and a height")
    (low, high), (first, last) = np.reshape(page, (2, 2)), np.reshape(region or (0.0,) * 4, (2, 2))
    scale = float(((last - first) / (high - low)).min()) if region else 1.0
    to_world = svgelements.Matrix(scale, 0, 0, scale, *((first + last) / 2 - (low + high) / 2 * scale))
    drawing, count = Drawing([], walk.skipped), 0
    for figure in walk.figures:
        if not any(snake_case(label.title) in (FRAME, BACKDROP) for label in figure.labels):
            for feature in _features(figure, figure.matrix * to_world):
                drawing.features.append(feature)
                count += sum(map(len, feature.parts))
            if count > MAX_POINTS:
                raise HeadwaterError(f"its curves take more than the limit of {MAX_POINTS:,} points")
    return drawing


def _is_frame(labels: list[Label]) -> bool:
    return bool(labels) and snake_case(labels[-1].title) == FRAME and "region" in labels[-1].settings


def _parsed(text: str) -> Element:
    """Parse XML without ever expanding an entity. Illustrator uses them for namespaces, so they may occur."""
    text = _DOCTYPE.sub(lambda found: "\n" * found[0].count("\n"), text.lstrip(), count=1)
    try:
        root = ElementTree.fromstring(_ENTITY.sub(_UNEXPANDED + r"\1", text))
    except ElementTree.ParseError as error:
        raise HeadwaterError(f"it is not valid SVG: {error}") from None
    if local_name(root.tag) != "svg":
        raise HeadwaterError(f"it is not SVG: its outermost element is {local_name(root.tag)!r:.40}")
    return root


class _Walk:
    """A traversal that collects the figures, with the transforms and labels of the groups round them."""

    def __init__(self, root: Element, shown: Collection[str]) -> None:
        self._shown = shown
        self.figures, self.skipped = list[_Figure](), list[tuple[str, str]]()
        self._by_id = {each.get("id"): each for each in root.iter()}
        self._elements, self._numbers, self._size = 0, 0, (100.0, 100.0)
        if sum(self._count_numbers(each) for each in root.iter()) > 2 * MAX_POINTS:
            raise HeadwaterError(f"it is over the limit of {MAX_POINTS:,} points")
        sheets = "".join(each.text or "" for each in root.iter() if local_name(each.tag) == "style")
        self._classes: dict[str, str] = {}
        for rule in sheets.split("}"):
            selectors, _, style = rule.partition("{")
            for name in re.findall(r"\.([\w-]+)", selectors):
                self._classes[name] = f"{self._classes.get(name, '')};{style}"
        try:
            self.page = self._page(root)
        except ValueError:
            self.page = None
        if self.page:
            self._size = self.page[2] - self.page[0], self.page[3] - self.page[1]
        for child in root:
            self._visit(child, svgelements.Matrix(), [], [], {})

    @staticmethod
    def _count_numbers(element: Element) -> int:
        return _NUMBER.subn("", element.get("d") or element.get("points") or "")[1]

    def _page(self, element: Element) -> Any:
        if box := element.get("viewBox"):
            x, y, width, height = map(float, re.split(r"[\s,]+", box.strip()))
            return x, y, x + width, y + height
        return 0.0, 0.0, self._length(element, "width"), self._length(element, "height")

    def _length(self, element: Element, key: str) -> float:
        text = element.get(key, "0").strip()
        if not re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*(px|pt|pc|mm|cm|in|%)?", text):
            raise ValueError(f"its {key} is {text!r:.40}, which is not a length")
        length = svgelements.Length(text.replace(" ", ""))
        return float(length.value(ppi=96, relative_length=self._size[_LENGTHS[key]]))

    def _style(self, element: Element) -> dict[str, str]:
        classes = (self._classes.get(name, "") for name in element.get("class", "").split())
        pairs = (each.partition(":") for each in ";".join([*classes, element.get("style", "")]).split(";"))
        style = {**element.attrib, **{key.strip(): value.strip() for key, _, value in pairs}}
        return {key: style[key] for key in ("display", "visibility", "stroke-width") if key in style}

    def _is_shown(self, element: Element) -> bool:
        return any(snake_case(label.title) in self._shown for label in labels_of(element))

    def _visit(
        self,
        element: Element,
        matrix: Any,
        labels: list[Label],
        ancestry: list[str],
        style: dict[str, str],
        use: Element | None = None,
    ) -> None:
        """Collect an element and its children. `use` is the element that clones it, if one does."""
        tag, self._elements = local_name(element.tag), self._elements + 1
        self._numbers += self._count_numbers(element)
        if len(ancestry) > MAX_DEPTH:
            raise HeadwaterError(f"it is nested more than the limit of {MAX_DEPTH} deep, or uses itself")
        if self._elements > _MAX_ELEMENTS or self._numbers > 2 * MAX_POINTS:
            limits = f"{_MAX_ELEMENTS:,} elements or {MAX_POINTS:,} points"
            raise HeadwaterError(f"it is over the limit of {limits}")
        if tag not in (*_GROUPS, *_UNUSABLE, *_FIGURES, "use") and (use is None or tag != "symbol"):
            return
        name = name_of(element) or element.get("id", "")
        ancestry = [*ancestry, f"<{tag}> {name:.60}".strip() if tag == "use" or not name else f"{name:.60}"]
        where, style = " / ".join(ancestry[:1] + ancestry[1:][-1:]), style | self._style(element)
        try:
            labels = labels + labels_of(element)
            matrix = svgelements.Matrix(self._text(element, "transform")) * matrix
            matrix, size = self._viewport(element, use, matrix) if tag in _VIEWPORTS else (matrix, self._size)
            matrix = self._shift(element) * matrix if tag == "use" else matrix
            path = self._path(element, tag) if tag in _FIGURES else None
        except (ValueError, IndexError, TypeError, AttributeError, ArithmeticError) as error:
            fault = error if isinstance(error, ValueError) and error.args else "its geometry is malformed"
            raise HeadwaterError(f"{where}: {fault}") from None
        if self._shown and self._is_shown(element):
            style = {key: value for key, value in style.items() if key not in ("display", "visibility")}
        hidden = style.get("display") == "none" or style.get("visibility") == "hidden"
        if any(snake_case(label.title) == BACKDROP for label in labels):
            hidden = False
        elif hidden or tag in _UNUSABLE:
            self.skipped.append(("hidden" if hidden else "text or a picture", where))
            return
        if path is not None:
            width = re.match(r"\d*\.?\d+", style.get("stroke-width", ""))
            self.figures.append(_Figure(where, path, matrix, labels, float(width[0]) if width else None))
        elif tag == "use":
            target = next((value for key, value in element.attrib.items() if local_name(key) == "href"), "")
            if target[:1] == "#" and target[1:] in self._by_id:
                first = len(self.figures)
                self._visit(self._by_id[target[1:]], matrix, labels, ancestry, style, element)
                own = labels_of(element)  # a clone's own label overrides its original's
                self.figures[first:] = [f._replace(labels=f.labels + own) for f in self.figures[first:]]
            else:
                self.skipped.append(("a link to what is not in the file", where))
        else:
            outer, self._size = self._size, size
            for child in element:
                self._visit(child, matrix, labels, ancestry, style)
            self._size = outer

    def _viewport(
        self, element: Element, use: Element | None, matrix: Any
    ) -> tuple[Any, tuple[float, float]]:
        """Return the matrix into a nested svg or a symbol, and the size that percentages refer to there."""
        sizers = [element] if use is None else [use, element]
        width, height = (
            next((self._length(each, key) for each in sizers if each.get(key, "auto") != "auto"), whole)
            for key, whole in zip(("width", "height"), self._size, strict=True)
        )
        matrix = self._shift(element) * matrix
        if not element.get("viewBox"):
            return matrix, (width, height)
        x0, y0, x1, y1 = self._page(element)
        aspect = " ".join(element.get("preserveAspectRatio", "").split()) or None
        fit = svgelements.Viewbox.viewbox_transform(0, 0, width, height, x0, y0, x1 - x0, y1 - y0, aspect)
        return svgelements.Matrix(fit) * matrix, (x1 - x0, y1 - y0)

    def _shift(self, element: Element) -> Any:
        """Return the translation by an element's x and y."""
        return svgelements.Matrix.translate(self._length(element, "x"), self._length(element, "y"))

    def _text(self, element: Element, key: str) -> str:
        if _UNEXPANDED in (text := element.get(key, "")):
            raise ValueError(f"its {key} uses an entity, and those are never expanded")
        return text

    def _path(self, element: Element, tag: str) -> Any:
        if tag in ("path", "polygon", "polyline"):
            data = self._text(element, "d" if tag == "path" else "points").strip()
            if invalid := re.search(r"[^-+\d.,\seEMmLlHhVvCcSsQqTtAaZz]", data):
                near = data[max(invalid.start() - 20, 0) : invalid.end() + 20]
                raise ValueError(f"its path has {invalid[0]!r} in {near!r}")
            closing = "z" if tag == "polygon" else ""
            return svgelements.Path(data if tag == "path" or not data else f"M{data}{closing}")
        given = {key: self._length(element, key) for key in _LENGTHS if key in element.attrib}
        kinds = {"line": svgelements.SimpleLine, "rect": svgelements.Rect}
        return svgelements.Path(kinds.get(tag, svgelements.Ellipse)(given))


def _features(figure: _Figure, matrix: Any) -> Iterator[Feature]:
    """Yield a figure as a feature. Its subpaths are the rings of one polygon if all are closed."""
    scale, parts = math.sqrt(abs(matrix.determinant)), list[list[Any]]()
    stretch = max(math.hypot(matrix.a, matrix.b), math.hypot(matrix.c, matrix.d))
    for segment in figure.path:
        if isinstance(segment, svgelements.Move) or not parts:
            parts.append([])
        if isinstance(segment, svgelements.Curve):
            parts[-1].extend(_flattened(segment, stretch))
        if segment.end is not None:
            parts[-1].append((segment.end.x, segment.end.y))
    lines = []
    for x, y in (np.array(part, np.float64).T for part in parts if part):
        world = x * matrix.a + y * matrix.c + matrix.e, x * matrix.b + y * matrix.d + matrix.f
        lines.append(np.round(np.column_stack(world), 3))  # to the millimetre, whatever its units and the CPU
    if not all(np.abs(line).max() < _FARTHEST for line in lines):  # NaN fails too
        raise HeadwaterError(f"{figure.where}: it has a size or a position that is far too large")
    if lines:
        closed = all(len(line) > 2 and (line[0] == line[-1]).all() for line in lines)
        stroke = figure.stroke and round(figure.stroke * scale, 3)
        yield Feature(figure.where, "polygons" if closed else "lines", lines, figure.labels, stroke)


def _flattened(curve: Any, stretch: float) -> list[Any]:
    """Return the points between a curve's ends that approximate it with chords."""
    probes: Float64Array = np.array(curve.npoint(np.linspace(0, 1, 9)), np.float64)
    sagitta = np.nan_to_num(np.abs(np.diff(probes, 2, axis=0)).max() * stretch / 8)
    pieces = 2 * math.ceil(min(round(4 * math.sqrt(sagitta / _TOLERANCE), 3), 128))
    return np.array(curve.npoint(np.linspace(0, 1, pieces + 1)))[1:-1].tolist() if pieces else []
