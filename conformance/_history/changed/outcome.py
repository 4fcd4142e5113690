"""What an edit changed, as a comparison that also says what was and was not checked."""

import dataclasses
import textwrap
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from conformance._data.files import write_report
from conformance._data.results import Results
from conformance._data.wording import first_few
from conformance._history.changed import reshaped
from conformance._history.changed.confirming import Plan
from conformance._history.changed.edited_rewrites import EditedRewrites
from conformance._history.changed.reshaped import Shapes
from conformance._history.changed.variations import Made
from conformance._reports import html, markdown, terminal
from conformance._reports.comparison import Comparison, compare
from conformance._reports.varied import sentences, why_untested


@dataclass
class Outcome(Comparison):
    # The title and the exit status, where no rows decide them.
    ruling: tuple[str, int] | None = None
    # No graph of the catalog had to run.
    is_unreached: bool = False
    # No graph of the catalog executed any of the edit.
    is_unexecuted: bool = False
    # Sentences, each with the places that it is about.
    remarks: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def without_verdict(cls, reason: str) -> "Outcome":
        return cls({}, [], 0, [], False, ruling=("No verdict", 2), remarks={reason: []})

    @classmethod
    def of(
        cls,
        plan: Plan,
        old: Results,
        new: Results,
        ref: str,
        unbuilt: Sequence[str],
        made: Collection[str] = (),
        suspected: Collection[str] = (),
        passed_alone: int = 0,
    ) -> "Outcome":
        """`unbuilt` are changed sources of compiled extensions, and `made` graphs outside the catalog.

        The `suspected` among those were picked for failing, and so cannot show that the edit is right.
        `passed_alone` counts the rows that are right with the edit, and have not run on REF.
        """
        on_both = set.intersection(
            *({(row.case, row.backend) for row in side.results} for side in (old, new))
        )
        before, after = (
            [
                replace(
                    side,
                    results=[
                        row
                        for row in side.results
                        if (row.case, row.backend) in on_both
                        and (row.case in made or row.backend in plan.rows.get(row.case, ()))
                    ],
                )
            ]
            for side in (old, new)
        )
        outcome = cls(**vars(compare(before, after, waiving=True)))
        outcome.compared += passed_alone
        outcome.is_unexecuted = plan.executed_nothing and not plan.untraced
        outcome.remarks = {line: [] for line in (f"Compared with {ref}. {reach_in_words(plan)}", *plan.notes)}
        if passed_alone:
            alone = f"Rows that pass with the edit, and did not run on REF: {passed_alone:,}."
            outcome.remarks[alone] = []
        graph = "traced graph" if plan.untraced else "graph" if plan.is_whole else "examined graph"
        listed = {
            f"No {graph} of the catalog executed these changed lines:": plan.unexecuted,
            "These changed lines went to a JIT compiler, which does not tell if they ran:": plan.compiled,
            "Not checked, since both sides use the extension that is built now:": list(unbuilt),
        }
        outcome.remarks |= {sentence: places for sentence, places in listed.items() if places}
        is_untested = not outcome.compared or (not outcome.regressions and {*made} <= {*suspected})
        if unbuilt and not outcome.regressions:
            outcome.ruling = "No verdict: a compiled extension was edited", 2
        elif not plan.rows and outcome.whole and is_untested:
            outcome.ruling = _without_rows(plan)
            outcome.is_unreached = not plan.late
        return outcome

    def tell_of_rewrites(
        self,
        rewrites: EditedRewrites,
        made: Made,
        before: Shapes,
        after: Shapes,
        examined: Collection[str] = (),
    ) -> None:
        lines = [*reshaped.differences(before, after, rewrites.names)]
        self.remarks = {line: [] for line in (*sentences(made.varied), *made.notes)} | self.remarks
        self.remarks |= (
            {"These graphs are rewritten to something else, which fails nothing:": lines} if lines else {}
        )
        fired = {name for shapes in after.values() for shape in shapes.values() for name in shape.fired}
        fired |= {graph.suspected for graph in made.graphs if graph.suspected}
        fired |= {name for name, varied in made.varied.items() if varied.survived or varied.fired_by}
        fired |= {
            name
            for graph, name in made.to_compile.items()
            if graph in examined and made.varied[name].replaced
        }
        untested = {
            name: f"{name} {why_untested(varied)}"
            for name, varied in made.varied.items()
            if not fired & rewrites.aliases[name]
        }
        self.remarks |= (
            {"These were not tested. Add a test or a case that fires each:": [*untested.values()]}
            if untested
            else {}
        )
        if self.regressions:
            return
        if own := [*made.lost, *(untested[name] for name in rewrites.themselves if name in untested)]:
            self.ruling = f"No verdict: {first_few(own, 3)}", 2
        elif self.is_unexecuted and made.varied and not made.telling and not self.exit_status:
            self.ruling = "No verdict: no graph and no variation executed a changed line", 2
        elif self.is_unreached and made.telling:
            self.ruling = (
                f"0 regressions in {made.telling:,} variations, and the catalog comes out as before",
                0,
            )

    def unfinished(self) -> "Outcome":
        """What a run that is killed leaves behind: the regressions so far, and never a pass."""
        ruling = None if self.regressions else ("No verdict: the run did not finish", 2)
        return dataclasses.replace(self, ruling=ruling)

    @property
    def title(self) -> str:
        return self.ruling[0] if self.ruling else super().title

    @property
    def exit_status(self) -> int:
        return self.ruling[1] if self.ruling else super().exit_status

    def write(self, out: Path) -> None:
        write_report(out / "compare.html", html.changes(self._with_remarks()).encode())
        parts = [markdown.changes(self)]
        for sentence, places in self.remarks.items():
            shown = places[: markdown.ROWS_PER_TABLE]
            more = [f"- and {len(places) - len(shown)} more"] * (len(shown) < len(places))
            items = [*(f"- {markdown.code(place)}" for place in shown), *more]
            parts += [f"{sentence}\n", "\n".join(items) + "\n"] if places else [_as_text(sentence)]
        write_report(out / "compare.md", "\n".join(parts).encode())

    def show(self) -> None:
        terminal.changes(self._with_remarks("\n  "))

    def _with_remarks(self, separator: str = " ") -> "Outcome":
        remarks = [separator.join([sentence, *places]) for sentence, places in self.remarks.items()]
        return Outcome(**{**vars(self), "warnings": [*self.warnings, *remarks]})


def reach_in_words(plan: Plan) -> str:
    backends = [backend for backend in plan.examined if any(backend in on for on in plan.rows.values())]
    where = f", on {', '.join(backends)}" if backends else ""
    counts = {backend: len(graphs) for backend, graphs in plan.examined.items()}
    most, least = max(counts.values()), min(counts.values())
    behind = ", ".join(backend for backend, count in counts.items() if count < most)
    sentences = {
        f"The edit reaches {len(plan.rows):,} of {most:,} graphs{where}.": True,
        f"Built and rewritten as before, and so not run: {plan.unchanged:,}.": plan.unchanged,
        f"Graphs that have not been examined: {plan.graphs - most:,}; --full examines all.": most
        < plan.graphs,
        f"Examined on {behind}: only {least:,}.": behind,
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)


def _without_rows(plan: Plan) -> tuple[str, int]:
    graph = "graph" if plan.is_whole else "examined graph"
    if plan.late:
        return "No verdict: time ran out before a graph that the edit reaches had run on both sides", 2
    if plan.unchanged:
        return f"0 regressions: every {graph} comes out as before", 0
    if plan.has_effect:
        return f"No verdict: no {graph} reaches the edit, so nothing was checked", 2
    return "Nothing was checked: no code that could run has changed", 0


def _as_text(sentence: str) -> str:
    """It may quote a file's name or an exception, so it goes into an indented block."""
    return "".join(f"    {line}\n" for line in textwrap.wrap(sentence, 100, break_long_words=False))
