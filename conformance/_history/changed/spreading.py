"""Follows each edit to what it can reach.

A trace shows the lines that Python executed for a graph. It cannot show who depends on a definition, which
code a JIT compiler took in, or what a branch would do on another sample. Those are followed by name.
"""

import ast
import re
from collections.abc import Collection, Iterable
from pathlib import PurePosixPath

from conformance._history.changed.edits import Difference, Edit
from conformance._history.changed.reach import Reach
from conformance._history.changed.source import (
    JIT_BACKENDS,
    Function,
    Import,
    Place,
    Source,
    backend_of,
    dotted,
    is_traced,
)
from conformance._history.changed.tracing.trace import Lines, include, overlap

_ANYWHERE = ("",)
_JIT_FOLDERS = tuple(f"link/{name}/" for name in JIT_BACKENDS)


def reach_of(difference: Difference, op_classes: Collection[str]) -> "Spread":
    """`op_classes` are the names of the Op classes, before and after the edit."""
    spread = Spread(difference.old, op_classes)
    for path in difference.python_files:
        spread.imports_changed(path, difference.new)
    for edit in difference.edits:
        spread.edited(edit)
    for path in difference.other_files:
        spread.file_changed(path)
    return spread


class Spread:
    def __init__(self, source: Source, op_classes: Collection[str]) -> None:
        self.reach, self._source, self._ops = Reach(), source, op_classes
        self._done: set[object] = set()
        # The edit that is being followed.
        self._cause = ""

    def edited(self, edit: Edit) -> None:
        old, new = edit.old, edit.new
        place = new or old
        assert place is not None
        self._cause = str(place)
        if place.functions:
            changed = old or edit.beside
            assert changed is not None
            self._in_function(changed) if changed.functions else self._body(changed)
        elif old and new and isinstance(old.node, Function) and _decorators(old) == _decorators(new):
            self._body(old)
        else:
            for version in filter(None, (old, new)):
                self._definition(version, is_new=version is new)

    def imports_changed(self, path: str, after: Source) -> None:
        self._cause = f"an import in {path}"
        old, new = (side.imports(path, in_functions=False) for side in (self._source, after))
        is_package = path.endswith("__init__.py")
        for name in (name for name in old | new if old.get(name) != new.get(name)):
            if name.endswith("*") and path in self._source.files and _file_of(name, self._source):
                self._cannot_tell(path, "brings in other names")
            elif name.isidentifier():
                self._name(path, name, by_module=not is_package or name not in old)
                self._all(self._source.definitions(path, name))
                passed_on = not any(name in place.names for place in self._source.places(path))
                if name in old and passed_on and not backend_of(path):
                    self._reshapes("changes a name that cases may use")
        # Importing a module makes its registrations. Those of a new or a removed one are edits themselves.
        loaded = [
            [file for file in _loaded(side, path) if file in self._source.files and file in after.files]
            for side in (self._source, after)
        ]
        if loaded[0] != loaded[1]:
            self._cannot_tell(path, "changes which modules are loaded, or their order")

    def file_changed(self, path: str) -> None:
        """A file that is not Python reaches what reads or includes it."""
        self._cause, name = path, PurePosixPath(path).name
        if not self._first_time(path):
            return
        readers = [
            place
            for reader in self._source.holding(name, _ANYWHERE)
            for place in self._source.places(reader)
            if any(name in text for text in place.strings)
        ]
        self._all(readers)
        inclusion = re.compile(rb"#\s*include.*\b%s" % re.escape(name).encode())
        including = [
            other
            for other, text in self._source.files.items()
            if not other.endswith(".py") and inclusion.search(text)
        ]
        for other in including:
            self.file_changed(other)
        if path in self._source.files and not readers and not including:
            self._cannot_tell(path, "is read by no code that names it")

    def ran_once(self, lines: Lines) -> None:
        """Takes in the lines that ran on import or filled a cache."""
        for place in (place for place in self.reach.shared if overlap(place.lines, lines)):
            self._cause, owner = str(place), place.functions[0].owner
            if owner and owner.name in self._ops:
                self.reach.ops.add((None, owner.name))
            else:
                self._cannot_tell(place.path, "runs once for all graphs")

    def handed_on(self, function: Place) -> None:
        """A backend's compiler may take in this function, or call it for a sample that was not traced."""
        node, owner, backend = function.node, function.owner, function.backend
        assert isinstance(node, Function)
        if not self._first_time(("handed on", function)):
            return
        folders = _folders(function.path) if backend else _JIT_FOLDERS
        if not owner:
            self._name(function.path, node.name, folders=folders)
            for decorator in node.decorator_list if backend else ():
                # A backend dispatches on Ops while it links, which the trace shows.
                if not (self._op_classes(function, decorator) or self._called_by_name(function, decorator)):
                    self._cannot_tell(
                        function.path, f"is used by {function}, which {backend} calls by itself"
                    )
        elif backend:
            self._all(self._source.readers(node.name, folders))
            if owner.bases or node.name.startswith("__"):  # a library calls its methods
                self._definition(Place(function.path, owner), is_new=False)
        elif not node.name.startswith("__"):
            later = [p for p in self._source.readers(node.name, folders) if len(p.functions) > 1]
            if owner.name in self._ops:
                self.reach.ops |= {(place.backend, owner.name) for place in later}
            else:
                self._all(later)

    def _all(self, places: Iterable[Place]) -> None:
        for place in places:
            if self.reach.takes_all(place.backend or ""):
                continue
            self._in_function(place) if place.functions else self._definition(place, is_new=False)

    def _body(self, function: Place) -> None:
        for statement in function.children():
            self._in_function(statement)
        include(self.reach.lines, function.inner_lines)

    def _in_function(self, place: Place) -> None:
        if not self._first_time(place):
            return
        outermost, *nested = functions = place.functions
        include(self.reach.lines, place.lines)
        include(self.reach.functions, functions[-1].inner_lines)
        if place.backend and nested:
            # Whoever defines the inner function hands it to the compiler.
            include(self.reach.lines, nested[0].lines)
        if not is_traced(place.path):
            self._cannot_tell(place.path, "is part of a linker, which is not traced to its end")
        elif not place.backend:
            self.reach.shared.append(place)
        self.handed_on(outermost)

    def _definition(self, place: Place, is_new: bool) -> None:
        """A statement outside any function."""
        node = place.node
        if isinstance(node, Import | ast.Pass) or not self._first_time(place):
            return
        if isinstance(node, Function):
            if not is_new:
                self._body(place)
            self._binds(place, node.name, is_new)
            for decorator in node.decorator_list:
                self._registration(place, decorator, is_new)
        elif isinstance(node, ast.ClassDef):
            self._class(place, is_new)
        elif isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign):
            self._assignment(place, node.targets if isinstance(node, ast.Assign) else [node.target], is_new)
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            self._registration(place, node.value, is_new, is_decorator=False)
        elif children := place.children():
            for child in children:
                self._definition(child, is_new)
        else:
            self._cannot_tell(place.path, "runs on import")

    def _class(self, place: Place, is_new: bool) -> None:
        node = place.node
        assert isinstance(node, ast.ClassDef)
        self._binds(place, node.name, is_new)
        for decorator in node.decorator_list:
            self._registration(place, decorator, is_new)
        if is_new:
            return
        if node.name in self._ops:
            self.reach.ops.add((place.backend, node.name))
        elif place.backend:
            for method in (child for child in place.children() if isinstance(child.node, Function)):
                self._body(method)
        else:
            self._cannot_tell(place.path, "changes a class that is no Op")

    def _assignment(self, place: Place, targets: list[ast.expr], is_new: bool) -> None:
        value = getattr(place.node, "value", None)
        if isinstance(value, ast.Call) and _registers(value):
            self._registration(place, value, is_new, is_decorator=False)
        for target in (part for whole in targets for part in getattr(whole, "elts", [whole])):
            name = dotted(target)[0]
            if not isinstance(target, ast.Name):
                reason = self._reason(place.path, "changes an object on import")
                self.reach.everything.setdefault(place.backend, reason)
            elif name == "__all__":
                if not is_new and not place.backend:
                    self._reshapes("changes the names that cases may use")
            else:
                self._binds(place, name, is_new)
                if not (is_new or place.owner or place.backend or name.isupper() or name.startswith("_")):
                    self._reshapes("changes a name that cases may use")

    def _binds(self, place: Place, name: str, is_new: bool) -> None:
        if not (owner := place.owner):
            self._name(place.path, name, by_module=is_new)
            if is_new:  # it may take the place of an earlier one
                self._all(self._source.definitions(place.path, name))
                if name in self._source.imports(place.path, in_functions=False) and not place.backend:
                    self._reshapes("changes a name that cases may use")
        elif owner.name in self._ops:
            self.reach.ops.add((place.backend, owner.name))
            readers = self._source.readers(name, _folders(place.path)) if not name.startswith("__") else ()
            self._all(reader for reader in readers if owner.name in reader.names)
        elif name.startswith("__") or place.backend or not isinstance(place.node, Function):
            self._cannot_tell(place.path, "changes a class that is no Op")
        else:
            self._all(self._source.readers(name, _ANYWHERE))
            # Cases call methods too, and so have executed the one that this overrides.
            for path in self._source.holding(name, _ANYWHERE):
                for method in self._source.places(path):
                    if method.owner and isinstance(method.node, Function) and method.node.name == name:
                        self._body(method)

    def _registration(self, place: Place, call: ast.expr, is_new: bool, is_decorator: bool = True) -> None:
        """A decorator or a call that was added or removed, or that uses something changed."""
        if classes := not _is_rewriting(place.path) and self._op_classes(place, call):
            self.reach.ops |= {(place.backend, name) for name in classes}
        elif is_decorator and not place.backend and not _registers(call):
            if not is_new or _arguments(call):
                self._reshapes("has a decorator that may change how graphs are built or rewritten")
        elif not (is_decorator and place.backend and self._called_by_name(place, call)):
            self._cannot_tell(place.path, "registers something on import")

    def _called_by_name(self, place: Place, decorator: ast.expr) -> bool:
        """Whether a backend's function is still called only by a name of PyTensor's, which is followed.

        `@overload(f)`, `@f.register(int)` and `@f.defjvp` give it the callers of f. A decorator that is
        given nothing to register it for only wraps it.
        """
        (*owners, kind), arguments = dotted(decorator), _arguments(decorator)
        for chain in filter(None, (owners, *map(dotted, arguments[:1]))):
            is_ours = self._source.imports(place.path).get(chain[0], "pytensor").startswith("pytensor")
            if is_ours and any(
                isinstance(other.node, Function) and other.node.name == chain[-1]
                for path in self._source.holding(chain[-1], _folders(place.path))
                for other in self._source.places(path)
            ):
                self._name(place.path, chain[-1])
                return True
        return not arguments and kind != "register"

    def _op_classes(self, place: Place, call: ast.expr) -> list[str]:
        """The classes that a call registers something for, if they all are Ops."""
        imports, names, pending = self._source.imports(place.path), [], _arguments(call)[:1]
        while pending:
            if isinstance(part := pending.pop(), ast.BinOp):
                pending += [part.left, part.right]
            else:
                name = dotted(part)[-1]
                names.append(imports.get(name, name).rpartition(".")[2])
        return names if _registers(call) and all(name in self._ops for name in names) else []

    def _name(
        self, path: str, name: str, by_module: bool = False, folders: tuple[str, ...] | None = None
    ) -> None:
        folders = folders or _folders(path)
        if self._first_time((path, name, by_module, folders)):
            self._all(self._source.users(path, name, folders, by_module))

    def _cannot_tell(self, path: str, why: str) -> None:
        if _is_rewriting(path):
            self._reshapes(why)
        else:
            self.reach.everything.setdefault(backend_of(path), self._reason(path, why))

    def _reshapes(self, why: str) -> None:
        self.reach.reshaping = self.reach.reshaping or f"{self._cause} {why}"

    def _reason(self, path: str, why: str) -> str:
        return (
            f"{self._cause} {why}"
            if path in self._cause
            else f"{self._cause} reaches code in {path} that {why}"
        )

    def _first_time(self, key: object) -> bool:
        is_first = key not in self._done
        self._done.add(key)
        return is_first


def _folders(path: str) -> tuple[str, ...]:
    return (f"link/{backend}/",) if (backend := backend_of(path)) else _ANYWHERE


def _is_rewriting(path: str) -> bool:
    return not backend_of(path) and bool(
        {"rewriting", "assumptions"} & {*path.removesuffix(".py").split("/")}
    )


def _registers(call: ast.expr) -> bool:
    return dotted(call)[-1].startswith("register")


def _arguments(call: ast.expr) -> list[ast.expr]:
    """The positional ones. Of `f(a)(b)`, those of the first call."""
    while isinstance(call, ast.Call) and isinstance(call.func, ast.Call):
        call = call.func
    return call.args if isinstance(call, ast.Call) else []


def _decorators(place: Place) -> list[str]:
    return [ast.dump(decorator) for decorator in getattr(place.node, "decorator_list", ())]


def _loaded(source: Source, path: str) -> list[str]:
    """The files that a module imports for their own sake: all that a package does, and `import a.b`."""
    imports = source.imports(path, in_functions=False)
    wanted = (origin for name, origin in imports.items() if path.endswith("__init__.py") or name == origin)
    return list(dict.fromkeys(filter(None, (_file_of(origin, source) for origin in wanted))))


def _file_of(origin: str, source: Source) -> str | None:
    """The module that an imported name is, or lies in."""
    package, *parts = origin.split(".")
    stems = ("/".join(parts), "/".join(parts[:-1])) if package == "pytensor" else ()
    return next((p for s in stems for p in (f"{s}.py", f"{s}/__init__.py") if p in source.files), None)
