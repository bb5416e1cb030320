"""Read a field as a recipe writes it: a number, a formula in a string, or a table with a `kind`.

Formulas are parsed with Python's grammar but never run as Python.
"""

import ast
import inspect
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from headwater.errors import HeadwaterError, unknown
from headwater.world.fields.graph import Field, Input, as_field
from headwater.world.fields.nodes import KINDS, call, ref
from headwater.world.runtime.quoted_numbers import unquoted

_OPERATORS: dict[type, Callable[[Field, Field], Field]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}


def parse(source: object) -> Field:
    """Return the field that `source` describes."""
    try:
        return _field(source)
    except (RecursionError, MemoryError):
        raise HeadwaterError("the formula is nested too deeply: split it into named fields") from None


def _field(source: Any) -> Field:
    if isinstance(source, str):
        try:
            source = ast.parse(" ".join(source.split()), mode="eval").body
        except (SyntaxError, ValueError) as error:
            raise HeadwaterError(f"cannot read the formula {source!r:.200}: {error.args[0]}") from None
    if isinstance(source, ast.expr):
        return _expression(source)
    if isinstance(source, Mapping):
        if "kind" not in source:
            raise HeadwaterError(f"a field's table needs a kind, one of: {', '.join(sorted(KINDS))}")
        return _call(source["kind"], [], {key: value for key, value in source.items() if key != "kind"})
    return as_field(source)


def _expression(tree: ast.expr) -> Field:
    match tree:
        case ast.Constant(value=int() | float() as value):
            return as_field(value)
        case ast.Name() | ast.Attribute():
            return ref(ast.unparse(tree))
        case ast.UnaryOp(op=ast.USub()):
            return -_expression(tree.operand)
        case ast.UnaryOp(op=ast.UAdd()):
            return _expression(tree.operand)
        case ast.BinOp(op=ast.Pow()):
            exponent: int = _literal("an exponent", tree.right)
            return _expression(tree.left) ** exponent
        case ast.BinOp() if type(tree.op) in _OPERATORS:
            return _OPERATORS[type(tree.op)](_expression(tree.left), _expression(tree.right))
        case ast.Call(func=ast.Name(id=kind)):
            return _call(kind, tree.args, {keyword.arg or "**": keyword.value for keyword in tree.keywords})
    raise HeadwaterError(
        f"{ast.unparse(tree)!r:.200} is not allowed in a formula: use numbers, names, + - * / ** and nodes"
    )


def _call(kind: object, arguments: Sequence[object], keywords: Mapping[str, object]) -> Field:
    if not isinstance(kind, str) or kind not in KINDS:
        return _plugin_call(kind, arguments, dict(keywords))
    signature = inspect.signature(KINDS[kind])
    parameters = signature.parameters
    for key in keywords:
        if key not in parameters:
            raise HeadwaterError(unknown(f"{kind} setting", key, parameters))
    try:
        given = signature.bind(*arguments, **keywords).arguments
    except TypeError as error:
        raise HeadwaterError(f"{kind}({', '.join(parameters)}): {error}") from None
    return KINDS[kind](**{name: _argument(parameters[name], value) for name, value in given.items()})


def _plugin_call(kind: object, arguments: Sequence[object], keywords: dict[str, Any]) -> Field:
    """Parse a plugin's node, which is looked up once plugins have run. A table gives it `inputs`."""
    try:
        inputs = arguments or keywords.pop("inputs")
        if not isinstance(kind, str) or not isinstance(inputs, list | tuple):
            raise TypeError
        fields = list(map(_field, inputs))
        return call(kind, *fields, **{key: _literal(key, value) for key, value in keywords.items()})
    except (HeadwaterError, KeyError, TypeError):
        hint = "A plugin's node takes one or more fields, and then plain values by name."
        raise HeadwaterError(f"{unknown('kind of node', kind, KINDS)} {hint}") from None


def _argument(parameter: inspect.Parameter, value: object) -> object:
    if parameter.annotation in (Input, Input | None):
        return _field(value)
    if parameter.annotation == Sequence[Input]:
        terms = value.elts if isinstance(value, ast.List) else value
        if not isinstance(terms, list | tuple):
            raise HeadwaterError(f"{parameter.name} must be a list of fields")
        return [_field(term) for term in terms]
    if parameter.annotation in (int, float, float | None, Sequence[Sequence[float]]):
        return unquoted(_literal(parameter.name, value))
    return _literal(parameter.name, value)


def _literal(name: str, value: object) -> Any:
    if not isinstance(value, ast.expr):
        return value
    try:
        return ast.literal_eval(value)
    except (ValueError, TypeError):
        raise HeadwaterError(f"{name} must be a plain value, not {ast.unparse(value)!r:.200}") from None
