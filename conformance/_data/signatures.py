"""Signatures such as `Add+Exp(float32, int8) on NaN`, and the patterns that a ledger may give for them."""

import re
from dataclasses import dataclass

OTHERS = "*"


@dataclass(frozen=True)
class Signature:
    ops: frozenset[str]
    dtypes: frozenset[str]
    edge: str

    @classmethod
    def parse(cls, text: str) -> "Signature":
        ops, _, rest = text.partition("(")
        dtypes, _, edge = rest.partition(")")
        return cls(frozenset(re.findall(r"[^+]+", ops)), frozenset(re.findall(r"[^, ]+", dtypes)), edge)

    @property
    def is_pattern(self) -> bool:
        return OTHERS in self.ops | self.dtypes

    def lies_in(self, whole: "Signature") -> bool:
        named = self.ops - {OTHERS}
        return bool(named) and named <= whole.ops and self.dtypes - {OTHERS} <= whole.dtypes

    def covers(self, other: "Signature", minimal: bool) -> bool:
        """Any large graph holds the named Ops by chance. Only a minimal one needs them."""
        ops = _covers(self.ops, other.ops) if minimal else self.ops == other.ops
        return ops and _covers(self.dtypes, other.dtypes) and self.edge == other.edge


def _covers(pattern: frozenset[str], members: frozenset[str]) -> bool:
    return pattern - {OTHERS} <= members if OTHERS in pattern else pattern == members
