"""What each backend was shown to do on the pinned versions, and so must still do."""

from collections.abc import Sequence
from typing import get_args

from packaging.version import InvalidVersion, Version

from conformance._ledger.format import EVERY_SAMPLE, PYMC, Device, Support, kind_of
from conformance._model.results import Environment
from conformance._model.row import Row
from conformance._model.status import REFERENCE


class Pins:
    def __init__(
        self, environment: Environment, binding: Sequence[Support], advisory: Sequence[Support]
    ) -> None:
        """An advisory pin only tells which versions count as pinned."""
        self._environment = environment
        self._all = self._by_backend_and_device([*advisory, *binding])
        self._binding = {
            key: pin for key, pin in self._by_backend_and_device(binding).items() if self._at_least(pin)
        }
        self._declined = {key: set(pin.declines) for key, pin in self._binding.items()}

    def are_current(self, backend: str, device: str | None) -> bool:
        """A backend without a pin of its own goes by the reference's, which says nothing of a GPU."""
        pin = self._nearest(backend, device)
        return pin is not None and pin.packages.items() <= self._environment.packages.items()

    def have_current_pymc(self, backend: str, device: str | None) -> bool:
        pin = self._nearest(backend, device)
        return pin is not None and pin.pymc == self._environment.packages.get(PYMC, "")

    def newer_than_installed(self, backend: str, device: str | None) -> bool:
        """Whether they were made on later versions than the installed ones, and so bind nothing."""
        pin = self._nearest(backend, device)
        return pin is not None and not self._at_least(pin)

    def exist_for(self, backend: str, device: str | None) -> bool:
        return (backend, kind_of(device)) in self._all

    def subjects(self) -> dict[str, list[str]]:
        pin = self._binding.get((REFERENCE, "cpu"))
        return pin.subjects if pin else {}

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
        undecided = {sample: reason for sample, reason in row.open_samples.items() if sample not in before}
        return row.lost_stability(pin.stabilised.get(row.case, ())) | undecided

    def _pin_for(self, row: Row) -> Support | None:
        """The pin that says that this backend ran this graph."""
        pin = self._binding.get(key := (row.backend, kind_of(row.device)))
        if pin and row.topic and not self._binds_pymc(pin):
            return None
        return (
            pin if pin and row.tier in ("quick", pin.tier) and row.case not in self._declined[key] else None
        )

    def _binds_pymc(self, pin: Support) -> bool:
        installed = release_of(self._environment.packages.get(PYMC))
        return pin.pymc is not None and (installed is None or installed >= Version(pin.pymc))

    def _nearest(self, backend: str, device: str | None) -> Support | None:
        own = self._all.get((backend, kind_of(device)))
        return own or (self._all.get((REFERENCE, "cpu")) if kind_of(device) == "cpu" else None)

    def _by_backend_and_device(self, pins: Sequence[Support]) -> dict[tuple[str, Device], Support]:
        return {
            (pin.backend, device): pin
            for pin in pins
            for device in ([pin.device] if pin.device else get_args(Device))
            if pin.platform == self._environment.platform
        }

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
