"""Writes cases/rewrites.txt from a run of `fuzz --rewrite all`, and prints how fast that run was."""

import argparse
from pathlib import Path

from conformance._reports import storage
from conformance._sources.rewrites import record


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, metavar="DIR")
    results = storage.read(parser.parse_args().run)
    if not results.run.search or not (varied := results.run.search.varied):
        parser.error("that is no run of `fuzz --rewrite`")
    record.write(results.environment.packages["pytensor"], varied)
    offered, replaced, seconds = (
        sum(getattr(one, name) for one in varied.values()) for name in ("offered", "replaced", "seconds")
    )
    print(f"Variations a CPU second: {offered / seconds:.0f} offered, {replaced / seconds:.0f} replaced.")


if __name__ == "__main__":
    main()
