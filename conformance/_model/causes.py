"""What results keep of a ledger entry. A field added here needs a default."""

from msgspec import Struct


class Cause(Struct, frozen=True):
    cause: str
    upstream: str | None = None
