"""Listens while graphs are rewritten, and keeps the parts on which the wanted rewrites fire, or nearly do."""

import contextlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from pytensor.graph.basic import Apply, Constant
from pytensor.graph.rewriting.basic import SequentialGraphRewriter

from conformance._data.graph import Program, Variable
from conformance._execution.attempts import Attempt, Step, Wiring, attempts, through, wiring
from conformance._execution.graphs import ops as _ops
from conformance._execution.graphs.description import declared_type
from conformance._execution.graphs.pickled import Pickled
from conformance._execution.time_limit import OutOfTime, time_limit
from conformance._sources.rewrites.inventory import Rewrite, registered
from conformance._sources.rewrites.offering import Setting, offered
from conformance._sources.varying.specimen import Specimen, described, is_tensor

# In nodes: of a seed that keeps what lies around the pattern, of any seed, and of a graph that is noted.
_WITH_CONTEXT, _LARGEST_SEED, _LARGEST_GRAPH = 10, 60, 400
_DEEPEST = 8
# For each rewrite: the firings that are followed up, and those among them that have the same Ops.
_MOST_FIRINGS, _MOST_ALIKE = 150, 6
_SECONDS_FOR_ONE = 3
# With more rewrites than this, following their steps would take most of the time.
_MOST_FOLLOWED = 24


@dataclass(frozen=True)
class Seed:
    rewrite: str
    graph: Pickled
    setting: Setting
    # Its Ops, and all of it.
    form: str
    key: str
    nodes: int
    # If not, it only took the rewrite further into its code than the graphs before it.
    fires: bool
    # The id of a graph of the catalog, if it is from there.
    origin: str | None = None


@dataclass(frozen=True)
class _Firing:
    rewrite: Rewrite
    setting: Setting
    node: Any
    graph: Wiring
    # Before any rewrite, where that was seen.
    as_written: Wiring | None
    fired: bool
    # Those that the rewrite had not taken before.
    new_steps: set[Step]


class Seeds:
    def __init__(self, names: Sequence[str]) -> None:
        self._rewrites = [registered()[name] for name in names]
        self._pending: list[_Firing] = []
        self._as_written: Wiring | None = None
        self._seen, self._counts = set[tuple[str, str]](), Counter[object]()
        self._steps = defaultdict[str, set[Step]](set)

    @contextlib.contextmanager
    def listening(self) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            stack.enter_context(through(self._on_stages, SequentialGraphRewriter, "apply"))
            for rewrite in self._rewrites:
                with_steps = len(self._rewrites) <= _MOST_FOLLOWED
                stack.enter_context(attempts(rewrite.rewriters, partial(self._note, rewrite), with_steps))
            yield

    def take(self, origin: str | None = None) -> list[Seed]:
        """Those since it was last asked. Not while it listens, since this rewrites graphs."""
        pending, self._pending, found = self._pending, [], []
        for firing in pending:
            # An Op of a test's own may not pickle, or may not let itself be applied again.
            with contextlib.suppress(Exception, OutOfTime), time_limit(_SECONDS_FOR_ONE):
                for specimen, setting in _parts_that_fire(firing):
                    name, key = firing.rewrite.name, specimen.key
                    if (name, key) not in self._seen and not _ops.foreign_ops_in(specimen.outputs):
                        self._seen.add((name, key))
                        graph = Pickled.of(Program(specimen.inputs, list(specimen.outputs)))
                        graph.load()
                        form = " ".join(str(_ops.core_of(node.op)) for node in specimen.nodes)
                        found.append(
                            Seed(
                                name,
                                graph,
                                setting,
                                form,
                                key,
                                len(specimen.nodes),
                                firing.fired,
                                origin if firing.fired else None,
                            )
                        )
        return found

    def _on_stages(self, apply: Callable[..., Any], stages: Any, graph: Any, *arguments: Any) -> Any:
        if self._as_written is not None:
            return apply(stages, graph, *arguments)
        self._as_written = wiring(graph)
        try:
            return apply(stages, graph, *arguments)
        finally:
            self._as_written = None

    def _note(self, rewrite: Rewrite, attempt: Attempt) -> None:
        graph, node, before = attempt.graph, attempt.node, attempt.before
        new_steps = attempt.steps - self._steps[rewrite.name]
        if not (attempt.fired or (node and new_steps)):
            return
        if not 0 < len(before[0] if before else getattr(graph, "apply_nodes", ())) <= _LARGEST_GRAPH:
            return
        if before:
            gone = [one for one in before[0] if one not in graph.apply_nodes] or [*before[0]]
            read = {v.owner for one in gone for v in before[0][one]}
            node = min((one for one in gone if one not in read), key=str, default=None)
        if node and (new_steps or self._is_news(rewrite.name, node, str(before and len(before[0])))):
            self._steps[rewrite.name] |= new_steps
            setting, wired = Setting.of(graph), before or wiring(graph)
            self._pending.append(
                _Firing(rewrite, setting, node, wired, self._as_written, attempt.fired, new_steps)
            )

    def _is_news(self, name: str, node: Any, more: str) -> bool:
        if self._counts[name] >= _MOST_FIRINGS:
            return False
        around = [node, *(v.owner for v in node.inputs if v.owner)]
        form = name, *(str(one.op) for one in around)
        key = name, repr([form, more, *(described(v) for one in around for v in one.inputs)])
        if key in self._seen or self._counts[form] >= _MOST_ALIKE:
            return False
        self._seen.add(key)
        self._counts.update([name, form])
        return True


def _parts_that_fire(firing: _Firing) -> Iterator[tuple[Specimen, Setting]]:
    """The smallest, and one with more for the rewrite to consult. Or else the graph as written."""
    nodes, outputs = firing.graph
    cuts = (_copied(nodes, firing.node.outputs, depth) for depth in range(1, _DEEPEST + 1))
    parts = {len(part.nodes): part for part in (*cuts, _copied(nodes, outputs)) if _can_stand_alone(part)}

    offer_of = cache(lambda part: offered(firing.rewrite, part, firing.setting))

    def repeats(part: Specimen, steps: set[Step]) -> bool:
        return (offer_of(part).fired or not firing.fired) and steps <= offer_of(part).steps

    is_telling = firing.fired or type(firing.node.op).__name__ == "Scan"
    wishes = [firing.new_steps, set()] if firing.fired else [firing.new_steps]
    if smallest := next((part for steps in wishes for part in parts.values() if repeats(part, steps)), None):
        yield smallest, firing.setting
        larger = [part for size, part in parts.items() if len(smallest.nodes) < size <= _WITH_CONTEXT]
        yield from ((part, firing.setting) for part in larger[-1:] if firing.fired and offer_of(part).fired)
    elif is_telling and firing.as_written and len(firing.as_written[0]) <= 2 * _LARGEST_SEED:
        yield _copied(*firing.as_written), Setting(alone=False)


def _can_stand_alone(part: Specimen) -> bool:
    """A Scan that rewrites have been at relies on lengths that no variation would keep in step."""
    ops = (node.op for node in part.nodes)
    is_plain = not any(op.destroy_map or type(op).__name__ == "Scan" for op in ops)
    return is_plain and bool(part.outputs) and len(part.nodes) <= _LARGEST_SEED


def _copied(
    nodes: dict[Any, list[Any]], outputs: Sequence[Variable], depth: int = _LARGEST_GRAPH
) -> Specimen:
    """The nodes that lie this near to the outputs, as they were wired. Only a tensor becomes an input."""
    inside, level = set(), [v.owner for v in outputs if v.owner in nodes]
    for _ in range(depth):
        further: list[Any] = []
        for node in level:  # it grows on the way
            if node not in inside:
                inside.add(node)
                for operand in (v for v in nodes[node] if v.owner in nodes):
                    (further if is_tensor(operand) else level).append(operand.owner)
        level = further
    copies: dict[Variable, Variable] = {}

    def copy(variable: Variable) -> Variable:
        if variable not in copies and (node := variable.owner) in inside:
            new = Apply(node.op, [*map(copy, nodes[node])], [v.type() for v in node.outputs])
            copies.update(zip(node.outputs, new.outputs, strict=True))
        elif variable not in copies:
            copies[variable] = variable if isinstance(variable, Constant) else variable.type()
        return copies[variable]

    return Specimen([copy(v) for v in outputs if declared_type(v)[0]])
