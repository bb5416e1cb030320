"""What an SVG element is called, by each editor's convention, and the settings in that name."""

import re
from typing import Any
from xml.etree.ElementTree import Element

from headwater.errors import HeadwaterError
from headwater.world.importers.features import Label, snake_case

_SETTING = re.compile(
    r"""([A-Za-z_]+)\s*[=:]\s*("[^"]*"|'[^']*'|\[[^\]]*\]|(?:[^\s,;=]+)(?:,\s*[-+]?[\d.][^\s,;=]*)*)"""
)
_ILLUSTRATOR = re.compile(r"_x([0-9A-Fa-f]{2,4})_|_")
_COPY_NUMBER = re.compile(r"(_\d+_|_\d{20,}_?|(?<=\w)-\d+)$")
_METRES = re.compile(r"(?<=[\d.])m$")


def local_name(name: str) -> str:
    """Return an XML name without its namespace."""
    return name.rpartition("}")[2]


def name_of(element: Element) -> str:
    """Return Inkscape's label, Illustrator's data-name, Affinity's id or a title; or else an empty string."""
    for key, value in element.attrib.items():
        if (key != "id" and local_name(key) in ("label", "data-name", "id")) and value.strip():
            return value.strip()
    return next(((child.text or "").strip() for child in element if local_name(child.tag) == "title"), "")


def labels_of(element: Element) -> list[Label]:
    """Return an element's labels, from the lowest precedence to the highest."""
    labels = [Label(name, {}) for name in element.get("class", "").split()]
    if name := name_of(element):
        labels.append(parse_label(name, named=True))
    elif name := element.get("id", ""):
        decoded = _ILLUSTRATOR.sub(lambda m: chr(int(m[1], 16)) if m[1] else " ", _COPY_NUMBER.sub("", name))
        labels.append(parse_label(decoded, named=False))
    data = {snake_case(key[5:]): _value(v) for key, v in element.attrib.items() if key.startswith("data-")}
    data.pop("name", None)
    return [*labels, Label("", data, strict=False, foreign=True)] if data else labels


def parse_label(text: str, named: bool) -> Label:
    """Parse a label such as `plateau height=25`. A list has commas between its numbers."""
    text = text.translate(str.maketrans("\u2018\u2019\u201c\u201d\u2212", "''\"\"-"))
    found = [each for each in _SETTING.finditer(text) if "=" in each[0]]
    settings = {each[1].lower(): _value(each[2]) for each in found}
    for each in reversed(found):
        text = text[: each.start()] + text[each.end() :]
    if "=" in text:
        raise HeadwaterError(f"cannot read {text.strip()!r:.60} in its label: write settings as height=25")
    title = " ".join(word for word in re.split(r"[\s,;]+", text) if word and not (found and word == "m"))
    return Label(title, {"name": title, **settings} if named else settings)


def _value(text: str) -> Any:
    if text[:1] in ("'", '"') and text[-1:] == text[:1] and not re.fullmatch(r"[-+\d., ]+", text[1:-1]):
        return text[1:-1]
    parts = [_METRES.sub("", part) for part in re.split(r"[\s,]+", text.strip("[]'\" "))]
    return parts if len(parts) > 1 or text.startswith("[") else parts[0]
