"""A Scan node taken apart, so that it can be put together with another body or fewer operands."""

from collections.abc import Callable, Container, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, Literal

from pytensor.scan.op import Scan

from conformance._data.graph import Variable
from conformance._execution.graphs.releases import inner_graph_of

Kind = Literal["sequence", "mit_mot", "mit_sot", "sit_sot", "nit_sot", "non_sequence"]


@dataclass(frozen=True, eq=False)
class Strand:
    """One operand of a Scan, with all that belongs to it inside and outside."""

    kind: Kind
    # Of a nit_sot, its length.
    operand: Variable
    taps: tuple[int, ...]
    reads: list[Variable]
    written_taps: tuple[int, ...]
    writes: list[Variable]
    result: Variable | None

    @property
    def depth(self) -> int:
        """How many values it holds before the first step."""
        return -min(0, *self.taps) if self.taps else 0


@dataclass(frozen=True, eq=False)
class Loop:
    node: Any
    strands: list[Strand]
    # The condition of an `until`, or nothing.
    stop: list[Variable]

    @classmethod
    def of(cls, node: Any) -> "Loop | None":
        """None for another Op, and for a Scan with a state that is not recorded, such as a generator."""
        if not isinstance(node.op, Scan):
            return None
        layout = list(_layout(node.op.info))
        if len(layout) != len(node.inputs) - 1:
            return None
        reads, writes = map(iter, inner_graph_of(node.op))
        results = iter(node.outputs)
        strands = [
            Strand(
                kind,
                operand,
                taps,
                list(islice(reads, len(taps))),
                written,
                list(islice(writes, len(written))),
                next(results) if written else None,
            )
            for (kind, taps, written), operand in zip(layout, node.inputs[1:], strict=True)
        ]
        return cls(node, strands, list(writes))

    @property
    def reads(self) -> list[Variable]:
        return [read for strand in self.strands for read in strand.reads]

    @property
    def writes(self) -> list[Variable]:
        return [*(write for strand in self.strands for write in strand.writes), *self.stop]

    @property
    def is_a_gradient(self) -> bool:
        return str(self.node.op.name).startswith("grad_of")

    def is_regular(
        self, value_of: Callable[[Variable], Any], taken_as_built: Container[Variable] = ()
    ) -> bool:
        """Whether each buffer has the length that `scan` gives it. No user can write a Scan with another."""
        steps = int(value_of(self.node.inputs[0]))

        def fits(strand: Strand) -> bool:
            if strand.kind == "non_sequence" or strand.operand in taken_as_built:
                return True
            value = value_of(strand.operand)
            if strand.kind == "nit_sot":
                # A truncated gradient takes fewer steps than it has results.
                return bool(value == steps or (value > steps and self.is_a_gradient))
            return (
                len(value) >= steps
                if strand.kind == "sequence"
                else len(value) == steps + strand.depth + max(0, *strand.taps)
            )

        return steps >= 0 and all(map(fits, self.strands))

    def writing(self, writes: list[Variable]) -> "Loop":
        """With these in place of its `writes`."""
        new = iter(writes)
        strands = [replace(s, writes=list(islice(new, len(s.writes)))) for s in self.strands]
        return replace(self, strands=strands, stop=list(new))

    def built(self, operands: Mapping[Variable, Variable] | None = None) -> dict[Variable, Variable]:
        """For each result of the old node that is left, that of a new one. May raise."""

        def of_kind(kind: Kind) -> list[Strand]:
            return [strand for strand in self.strands if strand.kind == kind]

        info = replace(
            self.node.op.info,
            n_seqs=len(of_kind("sequence")),
            mit_mot_in_slices=tuple(strand.taps for strand in of_kind("mit_mot")),
            mit_mot_out_slices=tuple(strand.written_taps for strand in of_kind("mit_mot")),
            mit_sot_in_slices=tuple(strand.taps for strand in of_kind("mit_sot")),
            sit_sot_in_slices=tuple(strand.taps for strand in of_kind("sit_sot")),
            n_nit_sot=len(of_kind("nit_sot")),
            n_non_seqs=len(of_kind("non_sequence")),
            as_while=bool(self.stop),
        )
        op = Scan(self.reads, self.writes, info, truncate_gradient=self.node.op.truncate_gradient)
        given = [self.node.inputs[0], *(strand.operand for strand in self.strands)]
        node = op.make_node(*((operands or {}).get(variable, variable) for variable in given))
        return dict(zip((s.result for s in self.strands if s.writes), node.outputs, strict=True))


def _layout(info: Any) -> Iterator[tuple[Kind, tuple[int, ...], tuple[int, ...]]]:
    """For each operand after the number of steps: its kind, the taps that are read and those written."""
    yield from (("sequence", (0,), ()) for _ in range(info.n_seqs))
    for taps, written in zip(info.mit_mot_in_slices, info.mit_mot_out_slices, strict=True):
        yield "mit_mot", tuple(taps), tuple(written)
    yield from (("mit_sot", tuple(taps), (0,)) for taps in info.mit_sot_in_slices)
    yield from (("sit_sot", tuple(taps), (0,)) for taps in info.sit_sot_in_slices)
    yield from (("nit_sot", (), (0,)) for _ in range(info.n_nit_sot))
    yield from (("non_sequence", (0,), ()) for _ in range(info.n_non_seqs))
