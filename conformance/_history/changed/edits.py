"""The statements in which two versions of PyTensor differ. Comments, docstrings and layout are no edit."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from conformance._history.changed.source import Function, Place, Source, blocks_of, header_of

# No line event is certain for these.
_WITHOUT_CODE = (ast.Pass, ast.Global, ast.Nonlocal, ast.AnnAssign)
_CYTHON = (".pyx", ".pxd")
_NOT_CODE = (".md", ".rst", ".txt", ".pyi", ".typed", ".css", ".js", ".html", ".sh", ".orig", ".rej", "~")


@dataclass(frozen=True)
class Edit:
    """A statement that was removed or added; with both, a function or class whose header changed."""

    old: Place | None
    new: Place | None
    # Of a statement added to a function: an old one that is executed whenever its place is passed.
    beside: Place | None = None


@dataclass(frozen=True)
class Difference:
    old: Source
    new: Source
    edits: list[Edit]
    # Changed files that are not Python, such as C code.
    other_files: list[str]
    # Changed sources of compiled extensions, which only an install builds.
    unbuilt: list[str]

    @classmethod
    def between(cls, old: Source, new: Source) -> "Difference":
        paths = sorted(p for p in old.files | new.files if old.files.get(p) != new.files.get(p))
        edits = [
            edit
            for path in paths
            if path.endswith(".py")
            for edit in _in_block(old.statements(path), new.statements(path))
        ]
        others = [path for path in paths if not path.endswith((".py", *_CYTHON, *_NOT_CODE))]
        return cls(old, new, edits, others, [path for path in paths if path.endswith(_CYTHON)])

    @property
    def paths(self) -> list[str]:
        return [*self.python_files, *self.other_files]

    @property
    def lines_in_functions(self) -> frozenset[tuple[str, int]]:
        """Of the new version. Where lines were only removed, the next one stands for them."""
        places = (place for edit in self.edits for place in (edit.old, edit.new) if place and place.functions)
        return frozenset(
            (path, line + 1)
            for path in {place.path for place in places}
            for start, end in self.new_stretches(path)
            for line in range(start, max(end, start + 1))
        )

    def new_stretches(self, path: str) -> list[tuple[int, int]]:
        """The slices of a file's lines that differ."""
        old, new = (side.files.get(path, b"").splitlines() for side in (self.old, self.new))
        changes = SequenceMatcher(None, old, new).get_opcodes()
        return [(start, end) for kind, _, _, start, end in changes if kind != "equal"]

    @property
    def python_files(self) -> list[str]:
        return sorted({place.path for edit in self.edits for place in (edit.old, edit.new) if place})


def _in_block(old: Sequence[Place], new: Sequence[Place], parent: Place | None = None) -> Iterator[Edit]:
    matcher = SequenceMatcher(None, [_key(p.node) for p in old], [_key(p.node) for p in new], autojunk=False)
    for kind, start, end, new_start, new_end in matcher.get_opcodes():
        if kind == "equal":
            for was, now in zip(old[start:end], new[new_start:new_end], strict=True):
                yield from _in_statement(was, now)
            continue
        yield from (Edit(place, None) for place in old[start:end])
        neighbours = (*old[start : start + 1], *old[:start][-1:])
        beside = next((place for place in neighbours if not isinstance(place.node, _WITHOUT_CODE)), parent)
        yield from (Edit(None, place, beside) for place in new[new_start:new_end])


def _in_statement(old: Place, new: Place) -> Iterator[Edit]:
    inner = [
        edit
        for was, now in zip(blocks_of(old.node), blocks_of(new.node), strict=True)
        for edit in _in_block([*map(old.inside, was)], [*map(new.inside, now)], old)
    ]
    is_definition = isinstance(old.node, Function | ast.ClassDef)
    if is_definition and (
        _header(old.node) != _header(new.node) or (inner and _rescoped(old.node, new.node))
    ):
        yield Edit(old, new)
    yield from inner


def _key(node: ast.stmt) -> str:
    """What two statements must share to be compared part by part."""
    if isinstance(node, Function | ast.ClassDef):
        return f"{type(node).__name__} {node.name}"
    if not (blocks := list(blocks_of(node))):
        return ast.dump(node)
    return repr((_header(node), len(blocks), [handler.name for handler in getattr(node, "handlers", ())]))


def _header(node: ast.stmt) -> list[str]:
    return [type(node).__name__, *map(ast.dump, header_of(node))]


def _rescoped(old: ast.stmt, new: ast.stmt) -> bool:
    """A line that is never executed can still make a name local, or a function a generator."""
    (was_bound, was_read), (bound, read) = _scope(old), _scope(new)
    return isinstance(old, Function) and bool((was_bound ^ bound) & was_read & read)


def _scope(function: ast.stmt) -> tuple[set[str], set[str]]:
    """The names that it binds, and those that it reads."""
    bound, read = set[str](), {"yield"}
    for node in ast.walk(function):
        if isinstance(node, ast.Name):
            (read if isinstance(node.ctx, ast.Load) else bound).add(node.id)
        elif isinstance(node, ast.alias):
            bound.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, Function | ast.ClassDef):
            bound.add(node.name)
        elif isinstance(node, ast.Yield | ast.YieldFrom):
            bound.add("yield")
        elif isinstance(node, ast.Global | ast.Nonlocal):
            for names in (bound, read):
                names.update(f"outer {name}" for name in node.names)
    return bound, read
