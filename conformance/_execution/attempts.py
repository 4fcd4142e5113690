"""Listens to the calls of rewriters: whether each fired, and which way it took through its code."""

import contextlib
import dis
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from types import CodeType, FrameType
from typing import Any

from pytensor.graph.rewriting.basic import NodeRewriter, OpToRewriterTracker

# The operands of each node, and the outputs. A rewrite changes these in place.
Wiring = tuple[dict[Any, list[Any]], list[Any]]
# A file below `pytensor`, a line that ran, and what led there: the line before, or a branch within this one.
Step = tuple[str, int, int | tuple[int, int]]


@dataclass
class Attempt:
    rewriter: Any
    graph: Any
    # A rewriter is called for a node, or for the whole graph, which it then changes itself.
    node: Any = None
    before: Wiring | None = None
    # One that raises has fired too.
    fired: bool = True
    steps: set[Step] = field(default_factory=set)


@contextlib.contextmanager
def attempts(
    rewriters: Iterable[Any], note: Callable[[Attempt], None], with_steps: bool = False
) -> Iterator[None]:
    """`note` gets each call when it has ended."""

    def listen(rewriter: Any, call: Callable[..., Any], graph: Any, *arguments: Any, **options: Any) -> Any:
        is_for_node, outer = isinstance(rewriter, NodeRewriter), sys.gettrace()
        attempt = (
            Attempt(rewriter, graph, arguments[0])
            if is_for_node
            else Attempt(rewriter, graph, before=wiring(graph))
        )
        # Most calls end at once, and starting a trace would cost more than they do.
        if is_traced := with_steps and takes(rewriter, attempt.node):
            sys.settrace(partial(_on_call, attempt.steps))
        try:
            result = call(graph, *arguments, **options)
            attempt.fired = bool(result) if is_for_node else attempt.before != wiring(graph)
            return result
        finally:
            if is_traced:
                sys.settrace(outer)
            note(attempt)

    with contextlib.ExitStack() as stack:
        for one in rewriters:
            method = "transform" if isinstance(one, NodeRewriter) else "apply"
            stack.enter_context(through(partial(listen, one), one, method))
        yield


def takes(rewriter: Any, node: Any) -> bool:
    """Whether it may fire on a graph with this node."""
    return not is_particular(rewriter) or bool(_tracker_of(rewriter).get_trackers(node.op))


def is_particular(rewriter: Any) -> bool:
    """Whether it names the Ops that it looks for."""
    return isinstance(rewriter, NodeRewriter) and bool(rewriter.tracks())


@cache
def _tracker_of(rewriter: Any) -> Any:
    tracker = OpToRewriterTracker()
    tracker.add_tracker(rewriter)
    return tracker


def _on_call(steps: set[Step], frame: FrameType, *_: object) -> Any:
    if not (path := _among_rewrites(frame.f_code.co_filename)):
        return None
    line, branch, branches = 0, None, _branches_in(frame.f_code)

    def on_event(frame: FrameType, event: str, _: object) -> Any:
        nonlocal line, branch
        if event == "opcode":
            if branch is not None:
                steps.add((path, line, (branch, frame.f_lasti)))
            branch = frame.f_lasti if frame.f_lasti in branches else None
        else:
            previous, line = line, frame.f_lineno
            steps.add((path, line, previous))
        return on_event

    # In this order, or Python 3.13 sends no opcodes.
    frame.f_trace, frame.f_trace_opcodes = on_event, bool(branches)
    return on_event


@cache
def _branches_in(code: CodeType) -> frozenset[int]:
    """The offsets of those that share a line, as in `a and b`, where the next line tells too little."""
    by_line = defaultdict[object, list[int]](list)
    for instruction in dis.get_instructions(code):
        if "JUMP" in instruction.opname and "IF" in instruction.opname and instruction.positions:
            by_line[instruction.positions.lineno].append(instruction.offset)
    return frozenset(offset for offsets in by_line.values() if offsets[1:] for offset in offsets)


@cache
def _among_rewrites(file: str) -> str | None:
    """The machinery in `graph` is the same for all."""
    path = file.rpartition("/pytensor/")[2]
    return path if "rewrit" in path and path != file and not path.startswith("graph/") else None


def wiring(graph: Any) -> Wiring:
    return {node: list(node.inputs) for node in graph.apply_nodes}, list(graph.outputs)


@contextlib.contextmanager
def through(listen: Callable[..., Any], owner: Any, method: str) -> Iterator[None]:
    """Calls of the method go to `listen`, with the method as its first argument."""
    original, is_own = getattr(owner, method), method in vars(owner)
    setattr(owner, method, lambda *arguments, **options: listen(original, *arguments, **options))
    try:
        yield
    finally:
        if is_own:
            setattr(owner, method, original)
        else:
            delattr(owner, method)
