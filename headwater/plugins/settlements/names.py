"""Names for hamlets."""

from collections.abc import Collection

import numpy as np

_STEMS = """
    Alder Apple Ash Barley Beck Birch Bracken Bram Briar Buck Cold Crane Dun Elder Ember Fallow Fern Finch
    Fox Gorse Hare Hart Haw Hazel Heron Holly Kings Lark Linden Mallow Marl Mill Moss Nettle Oak Otter Pipit
    Quarry Raven Rook Rowan Rush Rye Sallow Sedge Sloe Stone Teal Thistle Thorn Wheat Willow Wren Yarrow Yew
"""
_ENDINGS = {
    "river": ("ford", "brook", "mead", "bourne", "wath", "well", "bank"),
    "sea": ("haven", "wick", "mouth", "ness", "strand"),
    "land": ("by", "ton", "stead", "thorpe", "cote", "field", "ley", "combe", " Green", " Cross"),
}


def name_for(random: np.random.Generator, beside: str, taken: Collection[str]) -> str:
    """Return a name that is not `taken`. Each has a stem of its own, until the stems run out."""
    unused = [stem for stem in _STEMS.split() if not any(name.startswith(stem) for name in taken)]
    stems = unused or _STEMS.split()
    endings = _ENDINGS[beside] + _ENDINGS["land"][:5]
    stem, ending = (each[int(random.random() * len(each))] for each in (stems, endings))
    name = stem + ending.removeprefix(stem[-1] if stem[-1] == stem[-2] else "")
    for prefix in ("", "Little ", "Upper ", "Nether ", "Old ", "Far "):
        if prefix + name not in taken:
            return prefix + name
    return f"{name} {len(taken)}"
