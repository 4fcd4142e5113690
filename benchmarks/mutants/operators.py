"""The one-token faults that can be made in a function."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from typing import cast

from conformance._history.changed.source import Function, Place, dotted, header_of

_SYMBOLS: dict[type, tuple[str, str]] = {
    ast.Add: ("+", "-"),
    ast.Sub: ("-", "+"),
    ast.Mult: ("*", "+"),
    ast.Div: ("/", "*"),
    ast.FloorDiv: ("//", "*"),
    ast.Mod: ("%", "//"),
    ast.Pow: ("**", "*"),
    ast.BitAnd: ("&", "|"),
    ast.BitOr: ("|", "&"),
    ast.And: ("and", "or"),
    ast.Or: ("or", "and"),
    ast.Lt: ("<", "<="),
    ast.LtE: ("<=", "<"),
    ast.Gt: (">", ">="),
    ast.GtE: (">=", ">"),
    ast.Eq: ("==", "!="),
    ast.NotEq: ("!=", "=="),
    ast.Is: ("is", "is not"),
    ast.IsNot: ("is not", "is"),
    ast.In: ("in", "not in"),
    ast.NotIn: ("not in", "in"),
    ast.Not: ("not", ""),
    ast.USub: ("-", ""),
    ast.Invert: ("~", ""),
}
_PAIRS = dict(
    pair.split(":")
    for pair in (
        *("min:max", "any:all", "minimum:maximum", "argmin:argmax", "sum:prod", "cumsum:cumprod", "sin:cos"),
        *("floor:ceil", "log:log1p", "exp:expm1", "tril:triu", "zeros:ones", "zeros_like:ones_like"),
        *("isnan:isinf", "real:imag", "logical_and:logical_or", "add:subtract", "multiply:divide"),
    )
)
_OPPOSITES = _PAIRS | {second: first for first, second in _PAIRS.items()}
_LIBRARIES = {"np", "jnp", "mx", "pt"}
_BUILTINS = {"min", "max", "any", "all"}
_IN_TEXT = {old: new for old, new in _SYMBOLS.values() if new} | {"+=": "-=", "-=": "+=", "*=": "+="}
del _IN_TEXT["in"]  # mostly of a loop
_SIGNS = "|".join(map(re.escape, sorted(_IN_TEXT, key=len, reverse=True)))
# What is filled in, a comment and a message come first, so that nothing inside them matches.
_SKIPPED = r"\{[^{}]*\}|(?:#|raise |assert ).*"
_NUMBER = r"(?<![\w.\\}])(?P<number>\d+)(?![\w.{])"
_TOKEN_IN_TEXT = re.compile(rf"{_SKIPPED}|(?<=\S )(?P<sign>{_SIGNS})(?= )|{_NUMBER}".encode())


@dataclass(frozen=True)
class Token:
    """By its offsets in the file."""

    start: int
    end: int
    replacement: str


class Tokens:
    def __init__(self, text: bytes) -> None:
        self._text, self._line_starts = text, [0, *accumulate(map(len, text.splitlines(keepends=True)))]
        self._writes_source = b"compile_numba_function_src" in text

    def of(self, place: Place) -> Iterator[Token]:
        """In the statement itself, and not in those inside it."""
        node = place.node
        if _computes_nothing(node):
            return
        if isinstance(node, ast.AugAssign):
            yield from self._symbol(node.op, self._end(node.target), self._start(node.value))
        pending = [part for part in header_of(node) if part is not getattr(node, "annotation", None)]
        while pending:
            # Before Python 3.12, the parts of an f-string have no positions of their own.
            if not isinstance(part := pending.pop(0), ast.JoinedStr):
                yield from self._in_expression(part)
                pending += ast.iter_child_nodes(part)
            is_text = isinstance(part, ast.JoinedStr) or type(getattr(part, "value", None)) is str
            if is_text and self._writes_source:
                yield from self._in_text(cast(ast.expr, part))

    def _in_text(self, node: ast.expr) -> Iterator[Token]:
        """In source that a dispatch writes as a string."""
        for found in _TOKEN_IN_TEXT.finditer(self._text, self._start(node), self._end(node)):
            if found["sign"]:
                yield Token(*found.span(), _IN_TEXT[found["sign"].decode()])
            elif found["number"]:
                yield Token(*found.span(), str(int(found["number"]) + 1))

    def _in_expression(self, node: ast.AST) -> Iterator[Token]:
        match node:
            case ast.BinOp(left=left, op=op, right=right) | ast.BoolOp(op=op, values=[left, right, *_]):
                yield from self._symbol(op, self._end(left), self._start(right))
            case ast.Compare(left=left, ops=[op, *_], comparators=[right, *_]):
                yield from self._symbol(op, self._end(left), self._start(right))
            case ast.UnaryOp(op=op, operand=operand):
                yield from self._symbol(op, self._start(node), self._start(operand))
            case ast.Constant(value=bool(value)):
                yield Token(self._start(node), self._end(node), repr(not value))
            case ast.Constant(value=int(value) | float(value)):
                other = value * 2 if isinstance(value, float) and value else value + 1
                yield Token(self._start(node), self._end(node), repr(other))
            case ast.Call(func=ast.Name(id=name) as function) if name in _BUILTINS:
                yield Token(self._start(function), self._end(function), _OPPOSITES[name])
            case ast.Attribute(value=ast.Name(id=owner), attr=name) if owner in _LIBRARIES:
                if name in _OPPOSITES:
                    yield Token(self._end(node) - len(name), self._end(node), _OPPOSITES[name])

    def _symbol(self, operator: ast.AST, start: int, end: int) -> Iterator[Token]:
        old, new = _SYMBOLS.get(type(operator), ("", ""))
        found = self._text.find(old.encode(), start, end)
        in_comment = b"#" in self._text[start:found].rpartition(b"\n")[2]
        if old and found >= 0 and not in_comment:
            yield Token(found, found + len(old) + (old == "not" and self._text[found + 3] == ord(" ")), new)

    def _start(self, node: ast.expr) -> int:
        return self._line_starts[node.lineno - 1] + node.col_offset

    def _end(self, node: ast.expr) -> int:
        assert node.end_lineno is not None and node.end_col_offset is not None
        return self._line_starts[node.end_lineno - 1] + node.end_col_offset


def _computes_nothing(node: ast.stmt) -> bool:
    """Signatures, messages, assertions, and the version numbers of caches."""
    match node:
        case ast.Expr(value=ast.Call() as call):
            return dotted(call)[-1] in ("warn", "warning", "info", "debug", "print")
        case ast.Assign(targets=[ast.Name(id=name)]):
            return name.endswith("version")
    return isinstance(node, Function | ast.ClassDef | ast.Raise | ast.Assert)
