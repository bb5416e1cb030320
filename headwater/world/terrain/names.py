"""Invented names, which are easy to say."""

import itertools
from collections.abc import Iterator

from headwater.world.runtime.seeds import Seed, derive

_FIRST = """
    Al Ald Ar Av Bal Bran Brel Cal Car Cor Dal Dar Del Dor Dun El Em Er Fal Far Fen Gal Gar Glen Hal Har Hel
    Il Is Kel Ker Kor Lan Lar Lis Lor Mal Mar Mel Mor Nar Nel Nor Ol Or Os Par Quel Ral Ren Ros Sal Sel Sor
    Tal Tam Tor Ul Val Var Vel Wen Wil Yar
"""
_MIDDLE = "", "am", "er", "il", "on"
_LAST = """
    a an ar ath ay el en et ey ia ick in ion ith o och on or ow ra une ur wen wy ys ada ane ella era eth ida
    ine ista ola ora oth una
"""


def invented_names(seed: Seed, purpose: str) -> Iterator[str]:
    """Yield different words without end. The seed and `purpose` decide their order."""
    firsts, lasts = _FIRST.split(), _LAST.split()
    pairs = sorted(itertools.product(firsts, lasts), key=lambda pair: derive(seed, purpose, *pair))
    seen = set[str]()
    for turn in itertools.count():
        middle, number = _MIDDLE[turn % len(_MIDDLE)], turn // len(_MIDDLE)
        for first, last in pairs:
            name = first + middle + last + (f" {number + 1}" if number else "")
            if name not in seen:
                seen.add(name)
                yield name
