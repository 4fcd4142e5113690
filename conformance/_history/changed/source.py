"""PyTensor's source as statements, and where in it a name is used."""

import ast
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from conformance._data.errors import UsageError
from conformance._execution.adapters.registry import STANDARD
from conformance._history.changed.checkout import Files
from conformance._history.changed.tracing.trace import Lines, span

# The backends with a folder of their own, which no other backend uses.
JIT_BACKENDS = tuple(name for name, adapter in STANDARD.items() if not adapter.beside_reference)
Function = ast.FunctionDef | ast.AsyncFunctionDef
Import = ast.Import | ast.ImportFrom
_CLAUSES = (ast.ExceptHandler, ast.match_case)


def backend_of(path: str) -> str | None:
    return next((name for name in JIT_BACKENDS if path.startswith(f"link/{name}/")), None)


def is_traced(path: str) -> bool:
    """Tracing stops short of compiling and running C, and so misses parts of PyTensor's own linkers."""
    return bool(backend_of(path)) or not path.startswith("link/")


def blocks_of(node: ast.AST) -> Iterator[list[ast.stmt]]:
    """The lists of statements directly inside a statement."""
    for name, value in ast.iter_fields(node):
        if name in ("handlers", "cases"):
            yield from (clause.body for clause in value)
        elif name in ("body", "orelse", "finalbody"):
            yield value


def header_of(node: ast.AST) -> Iterator[ast.AST]:
    """The parts of a statement that are not statements themselves."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, _CLAUSES):
            yield from header_of(child)
        elif not isinstance(child, ast.stmt):
            yield child


def dotted(node: ast.AST) -> list[str]:
    """`a.b["c"].d(e)` gives a, b and d."""
    if isinstance(node, ast.Name):
        return [node.id]
    if isinstance(node, ast.Attribute):
        return [*dotted(node.value), node.attr]
    if isinstance(node, ast.Call):
        return dotted(node.func)
    return dotted(node.value) if isinstance(node, ast.Subscript) else [""]


@dataclass(frozen=True)
class Place:
    """A statement, and those that it lies in from the outermost on."""

    path: str
    node: ast.stmt
    parents: tuple[ast.stmt, ...] = ()

    def __str__(self) -> str:
        return f"{self.path}:{self.node.lineno}" + (f" ({self._title})" if self._title else "")

    @property
    def _title(self) -> str:
        return ".".join(n.name for n in (*self.parents, self.node) if isinstance(n, Function | ast.ClassDef))

    @property
    def definition(self) -> str:
        """Its outermost function, or else its class or file, as the catalog's index names it."""
        title = (self.functions or [self])[0]._title
        return f"{self.path}::{title}" if title else self.path

    @property
    def backend(self) -> str | None:
        return backend_of(self.path)

    @property
    def first_line(self) -> int:
        return min(node.lineno for node in (self.node, *getattr(self.node, "decorator_list", ())))

    @property
    def lines(self) -> Lines:
        return {self.path: span(self.first_line, self.node.end_lineno or self.node.lineno)}

    @property
    def inner_lines(self) -> Lines:
        """Of a function: what runs when it is called."""
        assert isinstance(self.node, Function)
        return {self.path: span(self.inside(self.node.body[0]).first_line, self.node.end_lineno or 0)}

    @property
    def own_lines(self) -> Lines:
        """Less the statements inside it."""
        bits = self.lines[self.path]
        for child in self.children():
            bits &= ~child.lines[self.path]
        return {self.path: bits | 1 << self.node.lineno}

    @property
    def functions(self) -> list["Place"]:
        return [
            Place(self.path, node, self.parents[:depth])
            for depth, node in enumerate(self.parents)
            if isinstance(node, Function)
        ]

    @property
    def owner(self) -> ast.ClassDef | None:
        return next((node for node in self.parents if isinstance(node, ast.ClassDef)), None)

    @cached_property
    def _expressions(self) -> list[ast.AST]:
        return [node for part in header_of(self.node) for node in ast.walk(part)]

    @cached_property
    def names(self) -> set[str]:
        return {node.id for node in self._expressions if isinstance(node, ast.Name)}

    @cached_property
    def attributes(self) -> list[list[str]]:
        return [dotted(node) for node in self._expressions if isinstance(node, ast.Attribute)]

    @cached_property
    def strings(self) -> list[str]:
        return [n.value for n in self._expressions if isinstance(n, ast.Constant) and type(n.value) is str]

    def inside(self, node: ast.stmt) -> "Place":
        return Place(self.path, node, (*self.parents, self.node))

    def children(self) -> list["Place"]:
        return [self.inside(node) for block in blocks_of(self.node) for node in block]

    def walk(self) -> Iterator["Place"]:
        yield self
        for child in self.children():
            yield from child.walk()


class Source:
    """Parses a file when it is first asked about."""

    def __init__(self, files: Files) -> None:
        self.files = files
        self._bodies: dict[str, list[Place]] = {}
        self._places: dict[str, list[Place]] = {}

    def statements(self, path: str) -> list[Place]:
        """The outermost ones, without docstrings. Empty if there is no such file."""
        if path not in self._bodies:
            try:
                with warnings.catch_warnings(action="ignore"):
                    module = ast.parse(self.files.get(path, b""))
            except (SyntaxError, ValueError) as error:
                line, reason = getattr(error, "lineno", None) or 1, getattr(error, "msg", error)
                raise UsageError(f"pytensor/{path}:{line} does not parse: {reason}") from error
            _drop_docstrings(module)
            self._bodies[path] = [Place(path, node) for node in module.body]
        return self._bodies[path]

    def places(self, path: str) -> list[Place]:
        if path not in self._places:
            self._places[path] = [place for top in self.statements(path) for place in top.walk()]
        return self._places[path]

    def holding(self, word: str, folders: tuple[str, ...]) -> list[str]:
        """The Python files that have this word anywhere."""
        plain, whole = word.encode(), re.compile(rb"\b%s\b" % re.escape(word).encode())
        return [
            path
            for path, text in self.files.items()
            if path.endswith(".py") and path.startswith(folders) and plain in text and whole.search(text)
        ]

    def imports(self, path: str, in_functions: bool = True) -> dict[str, str]:
        """Each name that an import binds, with what it stands for. A star is a name per module."""
        bound = {}
        for place in self.places(path):
            if isinstance(node := place.node, Import) and (in_functions or not place.functions):
                for alias in node.names:
                    origin = alias.name
                    if isinstance(node, ast.ImportFrom):
                        origin = f"{_absolute(path, node)}.{alias.name}"
                    bound[alias.asname or (origin if alias.name == "*" else alias.name)] = origin
        return bound

    def definitions(self, path: str, name: str) -> Iterator[Place]:
        """The statements, other than imports, that bind a module's global."""
        for place in self.places(path):
            if not place.functions and not place.owner:
                parts = (part for top in header_of(place.node) for part in ast.walk(top))
                stored = (p.id for p in parts if isinstance(p, ast.Name) and isinstance(p.ctx, ast.Store))
                if name == getattr(place.node, "name", None) or name in stored:
                    yield place

    def users(self, path: str, name: str, folders: tuple[str, ...], by_module: bool) -> Iterator[Place]:
        """The statements that may mean a module's global.

        Any import of that name counts, since packages pass names on; with `by_module`, only one from here.
        """
        module = PurePosixPath(path).stem
        for other in self.holding(name, folders):
            imports = {k: v for k, v in self.imports(other).items() if v.startswith("pytensor")}
            local = {name} if other == path else set()
            for alias, origin in imports.items():
                *packages, last = origin.split(".")
                if last in (name, "*") and (not by_module or module in packages):
                    local.add(name if last == "*" else alias)
            roots = {alias.partition(".")[0]: origin for alias, origin in imports.items()}
            # Numba's dispatch writes functions as text.
            in_text = re.compile("|".join(rf"\b{word}\b" for word in local)) if local else None
            for place in self.places(other):
                through_module = any(
                    chain[-1] == name
                    and chain[0] in roots
                    and (not by_module or module in (*chain, *roots[chain[0]].split(".")))
                    for chain in place.attributes
                )
                as_text = in_text and place.backend and any(map(in_text.search, place.strings))
                if through_module or as_text or local & place.names:
                    yield place

    def readers(self, attribute: str, folders: tuple[str, ...]) -> Iterator[Place]:
        """The statements that may read this attribute of any object."""
        for path in self.holding(attribute, folders):
            for place in self.places(path):
                if attribute in place.strings or any(chain[-1] == attribute for chain in place.attributes):
                    yield place


def _absolute(path: str, node: ast.ImportFrom) -> str:
    package = ("pytensor", *PurePosixPath(path).parts)[: -node.level] if node.level else ()
    return ".".join([*package, *([node.module] if node.module else [])])


def _drop_docstrings(node: ast.AST) -> None:
    for block in blocks_of(node):
        code = [s for s in block if not (isinstance(s, ast.Expr) and isinstance(s.value, ast.Constant))]
        block[:] = code or [ast.copy_location(ast.Pass(), statement) for statement in block[:1]]
        for statement in block:
            _drop_docstrings(statement)
