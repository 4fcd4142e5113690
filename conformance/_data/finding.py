"""One way in which one sample did not pass, as results.json keeps it."""

from msgspec import Struct

from conformance._data.status import Divergence, Effect

# Stands for the sample where a graph fails before it is given one.
COMPILING = "compile"
# Stands for the sample where a rewrite raises, and PyTensor compiles the graph without it.
REWRITING = "rewrite"


class Element(Struct, frozen=True):
    """One wrong element of a result, with every digit."""

    index: tuple[int, ...]
    expected: str
    got: str


class Histogram(Struct, frozen=True):
    """One number per call of a random graph: how many calls of each side fall into each bin."""

    quantity: str
    bins: list[str]
    expected: list[int]
    got: list[int]


class Finding(Struct, frozen=True, omit_defaults=True):
    """One way in which one sample did not pass."""

    sample: str
    status: Divergence
    message: str
    expected: str | None = None
    got: str | None = None
    worst: str | None = None
    judge: str | None = None
    # Largest relative error, where all that is wrong is finite floats.
    error: float | None = None
    not_finite: bool = False
    # Which result, counting outputs and then updates, and its worst element.
    result: int | None = None
    index: tuple[int, ...] | None = None
    # Id of the ledger entry that covers it.
    known: str | None = None
    # An entry of the user's own ledger covers it.
    accepted: bool = False
    # That entry lists the graph, and is older than this sample.
    on_newer_sample: bool = False
    # The Ops and dtypes of the smallest graph that shows it; by this, `check` and `fuzz` match the ledger.
    signature: str | None = None
    # That graph was reduced to the end, so the fault needs every Op in the signature.
    minimal: bool = False
    # The rewrites that cure that graph when they are turned off: each alone, or the first two together.
    cured_by: list[str] = []
    # In `fuzz`: how an intermediate of that smallest graph is already wrong. The ledger is asked for it too.
    origin: "Finding | None" = None
    # The wrong elements and their values, by which this very answer is known again.
    answer: str | None = None
    # The imitations of known faults that, put into the graph, give this answer.
    imitated_by: list[str] = []
    # Of a model's graph: the reference is wrong on this sample too.
    on_reference: bool = False
    # It shows on every backend, where a variable of the model is known to spoil the result.
    blamed: bool = False
    # It was traced to one variable of a model, so there is nothing to reduce.
    traced: bool = False
    # Of a new finding: the ledger entry for the same Op and status, whose cause does not account for it.
    resembles: str | None = None
    # Its known cause is undefined behaviour, so it may differ from run to run.
    undefined: bool = False
    # Of a crash or a hang: the graphs that must run before it in the same process.
    needs: list[str] = []
    # Of an error: the exception's class. Of a crash: the exit status, negative for a signal.
    exception: str = ""
    exit_status: int | None = None
    effect: Effect | None = None
    # The rewrite that raised and was skipped. Such a finding says nothing against the results.
    failed_rewrite: str | None = None
    # The largest absolute error among finite values; for draws, of a mean in standard deviations.
    gap: float | None = None
    shift: float | None = None
    # For a reader: the worst few elements; or, of draws, the quantity that differs most.
    elements: list[Element] = []
    histogram: Histogram | None = None
    # Of a crash or a hang that its sample alone does not cause: the graph's samples that ran before it.
    after_samples: list[str] = []

    @property
    def is_silent(self) -> bool:
        """The call returns, with wrong numbers. Another dtype or class of array holds the right ones."""
        if self.status == "side_effect":
            return self.effect != "foreign_value"
        return self.status in ("wrong_value", "wrong_shape", "missing_error")

    @property
    def gives_no_result(self) -> bool:
        return self.status in ("crash", "timeout", "error") and not self.failed_rewrite
