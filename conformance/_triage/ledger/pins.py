"""What each backend was shown to do on the pinned versions, and so must still do."""

from collections.abc import Sequence

from packaging.version import InvalidVersion, Version

from conformance._model.results import Environment, Row
from conformance._model.status import REFERENCE
from conformance._triage.ledger.format import EVERY_SAMPLE, Support


class Pins:
    def __init__(
        self, environment: Environment, binding: Sequence[Support], advisory: Sequence[Support]
    ) -> None:
        """An advisory pin only tells which versions count as pinned."""
        self._environment = environment
        self._all = {
            pin.backend: pin for pin in (*advisory, *binding) if pin.platform == environment.platform
        }
        self._binding = {
            pin.backend: pin for pin in binding if self._all.get(pin.backend) is pin and self._at_least(pin)
        }
        self._declined = {backend: set(pin.declines) for backend, pin in self._binding.items()}

    def are_current(self, backend: str) -> bool:
        pin = self._all.get(backend) or self._all.get(REFERENCE)
        return pin is not None and pin.packages.items() <= self._environment.packages.items()

    def subjects(self) -> dict[str, list[str]]:
        return self._binding[REFERENCE].subjects if REFERENCE in self._binding else {}

    def lost_support(self, row: Row) -> bool:
        return row.status == "unsupported" and self._pin_for(row) is not None

    def lost_evidence(self, row: Row) -> dict[str, str]:
        """The samples that were decided on the pinned versions and no longer are, with the reasons."""
        pin = self._pin_for(row)
        if (
            pin is None
            or pin.undecided is None
            or EVERY_SAMPLE in (before := pin.undecided.get(row.case, ()))
        ):
            return {}
        return {sample: reason for sample, reason in row.open_samples.items() if sample not in before}

    def _pin_for(self, row: Row) -> Support | None:
        """The pin that says that this backend ran this graph."""
        pin = self._binding.get(row.backend)
        return (
            pin
            if pin and row.tier in ("quick", pin.tier) and row.case not in self._declined[row.backend]
            else None
        )

    def _at_least(self, pin: Support) -> bool:
        installed = {name: release_of(self._environment.packages.get(name)) for name in pin.packages}
        return all(have is None or have >= Version(pin.packages[name]) for name, have in installed.items())


def release_of(text: str | None) -> Version | None:
    """None for a checkout without tags, which counts as newer than any release."""
    try:
        version = Version(text or "")
    except InvalidVersion:
        return None
    return version if any(version.release) else None
