"""An SVG to draw shapes on: a picture, and an empty layer for each kind. Its units are metres."""

import base64
import io
from collections.abc import Iterable
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from PIL import Image, ImageOps

from headwater.arrays import Region
from headwater.errors import HeadwaterError
from headwater.world.importers.features import BACKDROP, FRAME, MAX_BYTES
from headwater.world.runtime.input_files import read_bytes

_NAMESPACES = {
    "xmlns": "http://www.w3.org/2000/svg",
    "xmlns:xlink": "http://www.w3.org/1999/xlink",
    "xmlns:inkscape": "http://www.inkscape.org/namespaces/inkscape",
    "xmlns:sodipodi": "http://sodipodi.sourceforge.net/DTD/sodipodi-0.dtd",
}
_PAGE = 1400  # pixels along the longer side
_LARGEST_UNDERLAY = 4096
_ORDER = ("height_points", "ridge", "cliff", "plateau", "coastline", "biome_area", "paint", "lake", "river")


def read_underlay(path: Path) -> Image.Image:
    data = read_bytes(path, MAX_BYTES)
    try:
        picture: Image.Image = Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "WEBP", "TIFF"))
        picture = ImageOps.exif_transpose(picture)
        picture = picture.point(lambda value: value / 257) if picture.mode == "I;16" else picture
        picture = picture.convert("RGBA")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        raise HeadwaterError(f"{path} is not a PNG, JPEG, WebP or TIFF picture, or it is damaged") from None
    picture.thumbnail((_LARGEST_UNDERLAY, _LARGEST_UNDERLAY))
    return Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture).convert("RGB")


def sheet(picture: Image.Image, region: Region, kinds: Iterable[str], stretch: bool) -> bytes:
    """Return the SVG. Its frame lets it be read back in place, even if an editor changes page or units."""
    x0, z0, x1, z1 = region
    place = {"x": repr(x0), "y": repr(z0), "width": repr(x1 - x0), "height": repr(z1 - z0)}
    scale, data = _PAGE / max(x1 - x0, z1 - z0), io.BytesIO()
    page = {"width": f"{(x1 - x0) * scale:g}", "height": f"{(z1 - z0) * scale:g}"}
    root = Element("svg", {**_NAMESPACES, **page, "viewBox": " ".join(place.values())})
    picture.save(data, "JPEG", quality=88)

    def named(name: str) -> dict[str, str]:
        """Return a name's attributes. Illustrator keeps only ids, so the name is escaped into the id too."""
        code = "".join(
            c if c.isascii() and c.isalnum() else "_" if c == " " else f"_x{ord(c):02X}_" for c in name
        )
        return {"id": code, "inkscape:label": name}

    layer = {"inkscape:groupmode": "layer"}
    backdrop = SubElement(root, "g", {**named(BACKDROP), **layer, "sodipodi:insensitive": "true"})
    address = f"data:image/jpeg;base64,{base64.b64encode(data.getvalue()).decode()}"
    aspect = "none" if stretch else "xMidYMid"
    SubElement(backdrop, "image", {**place, "preserveAspectRatio": aspect, "xlink:href": address})
    frame = named(f"{FRAME} region={','.join(map(repr, region))}")
    stroke = {"fill": "none", "stroke": "#444", "stroke-width": f"{1 / scale:g}"}
    SubElement(backdrop, "rect", {**frame, **place, **stroke})
    for kind in sorted(kinds, key=lambda kind: (*_ORDER, kind).index(kind)):
        SubElement(root, "g", {**named(kind), **layer})
    ElementTree.indent(root)
    return ElementTree.tostring(root, "utf-8", xml_declaration=True)  # type: ignore[no-any-return]
