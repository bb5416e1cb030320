"""Seeds. Each comes from the world's seed and a stable name, never from a sequence."""

import hashlib
import re
import unicodedata
from numbers import Integral

from headwater.errors import HeadwaterError

Seed = int | str


def as_seed(value: object) -> Seed:
    """Validate a seed, which is any integer or text.

    Text that spells an integer is that integer, as on the command line. Other text is normalised to NFC.
    """
    if isinstance(value, str):
        return int(value) if re.fullmatch(r"-?[0-9]{1,4000}", value) else unicodedata.normalize("NFC", value)
    if isinstance(value, Integral) and not isinstance(value, bool):
        return int(value)
    raise HeadwaterError(f"a seed is an integer or text, not {value!r}")


def derive(seed: Seed, *names: Seed) -> int:
    """Return a 63-bit seed that is a hash of a parent seed and some names."""
    digest = hashlib.blake2b(digest_size=8)
    for part in (seed, *names):
        text = f"s{part}" if isinstance(part, str) else f"i{part:x}"
        data = text.encode("utf-8", "surrogatepass")
        digest.update(len(data).to_bytes(8, "little") + data)
    return int.from_bytes(digest.digest(), "little") >> 1
