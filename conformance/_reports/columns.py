"""Merges any number of runs into columns: one per backend, platform, device and release."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from conformance._data.results import Results
from conformance._data.row import Row
from conformance._data.wording import first_few

STANDINGS = ("pass", "known", "new", "unsupported", "inconclusive", "not_run")
# Where two runs hold the same row, the page shows the first of these.
_SEVERITY = ("new", "known", "unsupported", "inconclusive", "pass", "not_run")


@dataclass
class Column:
    backend: str
    platform: str
    device: str
    packages: dict[str, str]
    source: str
    # What tells it from the other columns of the same backend.
    details: tuple[str, ...] = ()
    rows: dict[str, Row] = field(default_factory=dict)

    @property
    def title(self) -> str:
        details = ", ".join(filter(None, self.details))
        return f"{self.backend} ({details})" if details else self.backend

    @property
    def versions(self) -> str:
        return ", ".join(f"{name} {version}" for name, version in self.packages.items())

    @property
    def counts(self) -> Counter[str]:
        return Counter(row.standing for row in self.rows.values())

    @property
    def score(self) -> str:
        """Of the graphs that it ran to a verdict, the share that agree. Rounded down: 100% means all."""
        passed = sum(row.status == "pass" for row in self.rows.values())
        decided = passed + sum(row.diverges for row in self.rows.values())
        return f"{100 * passed // decided}%" if decided else "-"


def columns_of(runs: Sequence[Results]) -> list[Column]:
    columns: dict[tuple[str, ...], Column] = {}
    for run in runs:
        environment, by_backend = run.environment, defaultdict(list)
        for row in run.results:
            by_backend[row.backend].append(row)
        for backend, rows in by_backend.items():
            device, packages = environment.devices.get(backend, ""), environment.packages_of(backend)
            fresh = Column(backend, environment.platform, device, packages, environment.source or "")
            column = columns.setdefault(
                (backend, fresh.platform, device, fresh.versions, fresh.source), fresh
            )
            for row in rows:
                earlier = column.rows.setdefault(row.case, row)
                if _SEVERITY.index(row.standing) < _SEVERITY.index(earlier.standing):
                    column.rows[row.case] = row
    backends = list(dict.fromkeys(column.backend for column in columns.values()))
    ordered = sorted(columns.values(), key=lambda column: backends.index(column.backend))
    several_releases = len({column.packages.get("pytensor") for column in ordered}) > 1
    for backend in backends:
        _tell_apart([column for column in ordered if column.backend == backend], several_releases)
    return ordered


def _tell_apart(columns: list[Column], several_releases: bool) -> None:
    facts = [_facts(column) for column in columns]
    for position, values in enumerate(zip(*facts, strict=True)):
        settled = len({column.details for column in columns}) == len(columns)
        if several_releases if position == 0 else not settled and len(set(values)) > 1:
            for column, value in zip(columns, values, strict=True):
                column.details += (value,)


def _facts(column: Column) -> list[str]:
    """Each says what it is a fact of: "jax 3.3.0" would read as a version of JAX."""
    libraries = [f"{name} {version}" for name, version in column.packages.items() if name != "pytensor"]
    return [
        f"PyTensor {column.packages.get('pytensor', 'unknown')}",
        column.platform,
        column.device,
        ", ".join(libraries),
        column.source and f"source {column.source[:7]}",
    ]


def missing_shards(runs: Sequence[Results]) -> list[str]:
    present: dict[tuple[str, str, str | None, int], set[int]] = defaultdict(set)
    for run in runs:
        if run.run.shard:
            where = f"{run.environment.platform}, PyTensor {run.environment.packages.get('pytensor')}"
            present[where, run.environment.source or "", run.run.selection, run.run.shard[1]].add(
                run.run.shard[0]
            )
    return [
        f"Missing shard {first_few([f'{k}/{count}' for k in missing], 20)} ({where}): "
        "those graphs are not shown."
        for (where, _, _, count), shards in present.items()
        if (missing := sorted(set(range(1, count + 1)) - shards))
    ]
