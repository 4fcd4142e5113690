"""What `fuzz --rewrite all` found on the pinned release. `benchmarks/rewrite_record.py` writes it.

Its graphs only say where to look first, so a record that is out of date loses time and no verdict.
"""

from collections.abc import Mapping
from functools import cache

from conformance._data.locations import CATALOG
from conformance._data.results import Varied

# The release, and then on each line a rewrite, the variations that it survived, and graphs that fire it.
_FILE = CATALOG / "rewrites.txt"
UNKNOWN = Varied()


def release() -> str:
    return _FILE.read_text(encoding="utf-8").partition("\n")[0]


@cache
def shipped() -> dict[str, Varied]:
    lines = (line.split("\t") for line in _FILE.read_text(encoding="utf-8").splitlines()[1:])
    return {name: Varied(survived=int(count), fired_by=graphs) for name, count, *graphs in lines}


def write(version: str, varied: Mapping[str, Varied]) -> None:
    lines = ("\t".join([name, str(one.survived), *one.fired_by]) for name, one in sorted(varied.items()))
    _FILE.write_text("\n".join([version, *lines, ""]), encoding="utf-8")
