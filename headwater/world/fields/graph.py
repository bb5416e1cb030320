"""A field: a number at every point, written as a graph of small nodes."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NoReturn, TypeAlias

from headwater.errors import HeadwaterError, number, whole_number


@dataclass(frozen=True, eq=False, repr=False)
class Field:
    """A node of a field graph. Make them with `headwater.fields`, and combine them with `+ - * / **`."""

    kind: str
    inputs: tuple["Field", ...] = ()
    value: Any = None

    __array_ufunc__ = None  # a NumPy scalar on the left then defers to the operators below

    def __repr__(self) -> str:
        return f"<Field {self.kind}{'' if self.value is None else f' {self.value}'}>"

    def __add__(self, other: "Input") -> "Field":
        return node("add", self, other)

    def __radd__(self, other: "Input") -> "Field":
        return node("add", other, self)

    def __sub__(self, other: "Input") -> "Field":
        return node("subtract", self, other)

    def __rsub__(self, other: "Input") -> "Field":
        return node("subtract", other, self)

    def __mul__(self, other: "Input") -> "Field":
        return node("multiply", self, other)

    def __rmul__(self, other: "Input") -> "Field":
        return node("multiply", other, self)

    def __truediv__(self, other: "Input") -> "Field":
        return node("divide", self, other)

    def __rtruediv__(self, other: "Input") -> "Field":
        return node("divide", other, self)

    def __neg__(self) -> "Field":
        return 0 - self

    def __abs__(self) -> "Field":
        return node("max", self, -self)

    def __gt__(self, other: object) -> NoReturn:
        raise HeadwaterError("fields cannot be compared: use threshold(field, at) or smoothstep")

    __ge__ = __lt__ = __le__ = __gt__

    def __pow__(self, exponent: int) -> "Field":
        """Raise to a whole power. `pow` gives different bits on different CPUs, so use `curve` for others."""
        result = self
        for _ in range(whole_number("a field's exponent", exponent, 1, 16) - 1):
            result = result * self
        return result


Input: TypeAlias = Field | float


def as_field(value: Input) -> Field:
    return value if isinstance(value, Field) else Field("constant", value=number("a field's input", value))


def node(kind: str, *inputs: Input, value: Any = None) -> Field:
    return Field(kind, tuple(as_field(each) for each in inputs), value)


def walk(fields: Iterable[Field]) -> list[Field]:
    """Return every node under `fields` once, in topological order: inputs before their readers."""
    done: dict[Field, None] = {}
    pending = list(fields)[::-1]
    while pending:
        if waiting := [source for source in pending[-1].inputs if source not in done]:
            pending.extend(reversed(waiting))
        else:
            done[pending.pop()] = None
    return list(done)
