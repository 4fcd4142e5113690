"""What each backend was shown to do on the pinned versions, and so must still do."""

from collections.abc import Sequence

from msgspec.structs import replace
from packaging.version import InvalidVersion, Version

from conformance._data.generations import stands_for
from conformance._data.results import Environment
from conformance._data.row import Row
from conformance._data.status import REFERENCE
from conformance._ledger.format import EVERY_SAMPLE, PYMC, Support, kind_of

# With one of these installed, a backend runs graphs that it otherwise declines.
_OPTIONAL = ("numpyro",)


class Pins:
    """In an environment that was never run, those of the nearest one bind."""

    def __init__(
        self, environment: Environment, binding: Sequence[Support], advisory: Sequence[Support]
    ) -> None:
        """An advisory pin only tells which versions count as pinned. Of two as near, the later holds."""
        self._environment = environment
        latest_first = binding[::-1]
        self._all = sorted([*latest_first, *advisory], key=self._distance)
        self._binding = sorted(filter(self._at_least, latest_first), key=self._distance)

    def are_current(self, backend: str, device: str | None) -> bool:
        """Whether a pin was made with these very versions, in this environment."""
        pins = self._own_or_reference(backend, device)
        return any(
            self._is_from_here(pin) and pin.packages.items() <= self._environment.packages.items()
            for pin in pins
        )

    def have_current_pymc(self, backend: str, device: str | None) -> bool:
        installed = self._environment.packages.get(PYMC, "")
        return any(pin.pymc == installed for pin in self._own_or_reference(backend, device))

    def newer_than_installed(self, backend: str, device: str | None) -> bool:
        """Then they bind nothing."""
        pins = self._own_or_reference(backend, device)
        return bool(pins) and not any(map(self._at_least, pins))

    def exist_for(self, backend: str, device: str | None) -> bool:
        return any(_is_of(pin, backend, device) for pin in self._all)

    def borrowed_from(self, row: Row) -> str | None:
        """The environment whose pin binds this row, if that is another."""
        pin = self.binding(row)
        return pin.environment if pin and not self._is_from_here(pin) else None

    def lost_support(self, row: Row) -> bool:
        """On a device without a pin, such as Metal, what the CPU runs must run too."""
        if kind_of(row.device) != "cpu" and not self.exist_for(row.backend, row.device):
            row = replace(row, device="cpu")
        return (
            row.status == "unsupported"
            and not wants_an_absent_package(row, self._environment)
            and self._that_ran(row) is not None
        )

    def lost_evidence(self, row: Row) -> dict[str, str]:
        """The samples that were decided on the pinned versions and no longer are, with the reasons."""
        pin = self._that_ran(row)
        if (
            pin is None
            or pin.undecided is None
            or EVERY_SAMPLE in (before := pin.undecided.get(row.case, ()))
        ):
            return {}
        met = (name for name in row.open_samples if not stands_for(name, pin.samples or 0))
        undecided = {sample: row.open_samples[sample] for sample in met if sample not in before}
        return row.lost_stability(pin.stabilised.get(row.case, ())) | undecided

    def binding(self, row: Row) -> Support | None:
        """The nearest pin that speaks of this row."""
        for pin in self._binding:
            if _is_of(pin, row.backend, row.device) and (not row.topic or self._binds_pymc(pin)):
                in_tier = row.tier in ("quick", pin.tier)
                if in_tier if pin.only is None else row.tier and row.case in pin.only:
                    return pin
        return None

    def _that_ran(self, row: Row) -> Support | None:
        pin = self.binding(row)
        return None if pin is None or row.case in pin.declines else pin

    def _binds_pymc(self, pin: Support) -> bool:
        installed = release_of(self._environment.packages.get(PYMC))
        return pin.pymc is not None and (installed is None or installed >= Version(pin.pymc))

    def _own_or_reference(self, backend: str, device: str | None) -> list[Support]:
        """A backend without a pin of its own goes by the reference's, which says nothing of a GPU."""
        own = [pin for pin in self._all if _is_of(pin, backend, device)]
        return own or [pin for pin in self._all if kind_of(device) == "cpu" and _is_of(pin, REFERENCE, "cpu")]

    def _distance(self, pin: Support) -> tuple[bool, ...]:
        """A BLAS changes which code runs at all, and the others only how it rounds. Unrecorded is alike."""
        here = self._environment
        pairs = (pin.blas, here.blas), (pin.platform, here.platform), (pin.compiler, here.compiler)
        other_code = bool(pin.blas and here.blas) and (pin.blas == "no-blas") != (here.blas == "no-blas")
        return other_code, *(bool(ours and theirs) and ours != theirs for ours, theirs in pairs)

    def _is_from_here(self, pin: Support) -> bool:
        return not any(self._distance(pin))

    def _at_least(self, pin: Support) -> bool:
        installed = {name: release_of(self._environment.packages.get(name)) for name in pin.packages}
        return all(have is None or have >= Version(pin.packages[name]) for name, have in installed.items())


def wants_an_absent_package(row: Row, environment: Environment) -> bool:
    """PyTensor's refusal names the package with which it would run the graph."""
    absent = (name for name in _OPTIONAL if name not in environment.packages)
    return row.status == "unsupported" and any(name in (row.message or "").lower() for name in absent)


def _is_of(pin: Support, backend: str, device: str | None) -> bool:
    return pin.backend == backend and pin.device in (None, kind_of(device))


def release_of(text: str | None) -> Version | None:
    """None for a checkout without tags, which counts as newer than any release."""
    try:
        version = Version(text or "")
    except InvalidVersion:
        return None
    return version if any(version.release) else None
