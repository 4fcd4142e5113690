"""Imitations of faults in Scan and IfElse."""

from collections.abc import Callable
from typing import Any

import numpy as np

from conformance._data.graph import Variable
from conformance._execution.graphs.releases import graph_inputs, indices_of
from conformance._execution.graphs.scans import Loop
from conformance._judging.imitations.registry import Computed, imitates, made_by


def _from_last_rows(node: Any, x: Variable, stops: bool, last_rows: Callable[..., np.ndarray]) -> Any:
    """`x[k]` or `x[k:]` of a Scan, once a rewrite has counted k from the end and shortened the buffer.

    `last_rows` takes the right rows, the buffer's length and the steps not run, and gives what Scan returns.
    """
    dropped = _start_of(x.owner) if made_by(x, "Subtensor") else 0
    rows = x.owner.inputs[0] if made_by(x, "Subtensor") else x
    loop, start = rows.owner and Loop.of(rows.owner), _start_of(node)
    if not loop or bool(loop.stop) != stops or not start or dropped is None or dropped < 0:
        return None
    depth = next(strand.depth for strand in loop.strands if strand.result is rows)
    if start > 0 and dropped + start <= depth:
        return None  # this only drops the initial state

    def read(rows: np.ndarray, steps: np.ndarray) -> np.ndarray:
        back = -start if start < 0 else depth + steps - dropped - start
        length = min(max(back, depth + 1), depth + steps) if depth else back
        kept = last_rows(rows, length, depth + steps - len(rows))
        return kept[-back:] if node.outputs[0].ndim == x.ndim else kept[-back]

    return Computed(read, node)(rows, loop.node.inputs[0])


def _start_of(node: Any) -> int | None:
    """The constant k of `x[k]` or `x[k:]`."""
    index, *others = indices_of(node, 1)
    if others or (isinstance(index, slice) and (index.stop, index.step) != (None, None)):
        return None
    start = index.start if isinstance(index, slice) else index
    return int(start.data) if hasattr(start, "data") else None


def _padded(rows: np.ndarray, length: int) -> np.ndarray:
    return np.concatenate([rows, np.zeros((length - len(rows), *rows.shape[1:]), rows.dtype)])


@imitates("Subtensor")
def stopped_loop_is_indexed_from_its_limit(node: Any, x: Variable, *_: Variable) -> Any:
    return _from_last_rows(node, x, True, lambda rows, *_: rows) if (_start_of(node) or 0) > 0 else None


@imitates("Subtensor")
def last_steps_include_initial_state(node: Any, x: Variable, *_: Variable) -> Any:
    return _from_last_rows(node, x, True, lambda rows, *_: rows) if (_start_of(node) or 0) < 0 else None


@imitates("Subtensor")
def shortened_buffer_loses_steps_not_run(node: Any, x: Variable, *_: Variable) -> Any:
    def trimmed(rows: np.ndarray, length: int, not_run: int) -> np.ndarray:
        return _padded(rows, length)[: -not_run or None] if length > len(rows) else rows

    return _from_last_rows(node, x, True, trimmed)


@imitates("Subtensor")
def last_rows_of_a_map_are_padded(node: Any, x: Variable, *_: Variable) -> Any:
    if (_start_of(node) or 0) >= 0 or not made_by(x, "Scan"):
        return None
    return _from_last_rows(node, x, False, lambda rows, length, _: _padded(rows, max(length, len(rows))))


@imitates("Scan")
def constant_step_drops_initial_state(node: Any, *operands: Variable) -> Any:
    if not (loop := Loop.of(node)) or loop.stop:
        return None
    changing = {read for strand in loop.strands if strand.kind != "non_sequence" for read in strand.reads}
    strands = [strand for strand in loop.strands if strand.writes]
    lost = [s.depth if changing.isdisjoint(graph_inputs(s.writes)) else 0 for s in strands]
    results = node.op.make_node(*operands).outputs
    return [rows[n:] for rows, n in zip(results, lost, strict=True)] if any(lost) else None


@imitates("IfElse")
def branches_are_broadcast(node: Any, condition: Variable, *branches: Variable) -> Any:
    count = len(branches) // 2

    def choose(condition: Any, *values: Any) -> Any:
        chosen = [np.where(condition, *pair) for pair in zip(values[:count], values[count:], strict=True)]
        return chosen if count > 1 else chosen[0]

    return Computed(choose, node)(condition, *branches)
