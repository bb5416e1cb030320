"""What one model may hold. Each limit is checked before the data is decoded."""

from headwater.errors import HeadwaterError

MAX_TRIANGLES = 500_000
MAX_VERTICES = 3 * MAX_TRIANGLES
MAX_NODES = 100_000
MAX_JOINTS = 1024
MAX_KEYS = 2_000_000
MAX_NUMBERS = 64_000_000
MAX_TEXTURE_SIDE = 8192
MAX_TEXELS = 2 * MAX_TEXTURE_SIDE**2


class Budget:
    """A running total that may not pass a limit."""

    def __init__(self, limit: int, what: str) -> None:
        self._limit, self._what, self._spent = limit, what, 0

    def spend(self, count: int) -> None:
        if count < 0:
            raise ValueError(f"it has {count} {self._what}")
        self._spent += count
        if self._spent > self._limit:
            raise HeadwaterError(f"it is over the limit of {self._limit:,} {self._what}")
