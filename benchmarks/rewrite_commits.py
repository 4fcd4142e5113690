"""`fuzz --rewrite` and `run --changed` on commits of PyTensor that touched its rewrites.

`fixes`: on the parent of each fix, with the tests that the parent had, `fuzz --rewrite` looks at the rewrites
that the fix edits. It has found the fault if one of its reproducers passes with the fix.
`latest`: `run --changed` on each commit. Its alarms are printed, for a reader to judge.
"""

import argparse
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from conformance._history.changed.checkout import Checkout
from conformance._history.changed.edited_rewrites import EditedRewrites
from conformance._history.changed.edited_tests import edited_tests
from conformance._reports import storage

# Chosen by their titles alone, before any was tried: fixes of a rewrite that gave a wrong graph or raised.
FIXES = """
    a2c492132 d2dc431e5 491faffa0 f8715819c d79a90abf 1f2386323 9e104216f ca0efdc93 1df3475ac 6547422f1
    cdd4d494f 8588c1af5 80cc113b5 71ef3df22 00a11b600 54a85007d 3efb27ebb 1d13f8c4c d4313b586 893a4c746"""
# The latest up to f857e6961 that add or edit a rewrite.
LATEST = """
    7c57c539d a2c492132 cc7090f69 d2dc431e5 4ed1a8f39 1d40439a7 7175f7cad 2fc483409 631315c65 1bf99405f
    f694a4833 491faffa0 ecdcf6cd1 5c999ae3e f39a8acdf 28de149da 6ce8d522b bde89885a be7b110b3 2997b5891"""
_DIGESTS = """
import pickle, sys
from conformance._history.changed.edited_rewrites import digests_of_rewrites
sys.stdout.buffer.write(pickle.dumps(digests_of_rewrites()))"""
_SECONDS = 60


class Tree:
    def __init__(self, clone: Path, folder: Path, commit: str) -> None:
        self.folder = folder
        if not folder.exists():
            subprocess.run(
                ["git", "clone", "--quiet", "--shared", "--no-checkout", clone, folder], check=True
            )
        subprocess.run(["git", "-C", folder, "checkout", "--quiet", "--force", commit], check=True)

    def python(self, *words: object) -> subprocess.CompletedProcess[bytes]:
        path = os.pathsep.join([str(self.folder), *filter(None, [os.environ.get("PYTHONPATH")])])
        command = [sys.executable, "-P", *map(str, words)]
        return subprocess.run(
            command, env=os.environ | {"PYTHONPATH": path}, cwd=self.folder, capture_output=True
        )


def try_fix(clone: Path, commit: str, scratch: Path, out: Path, words: list[str]) -> bool:
    faulty, fixed = Tree(clone, scratch / "faulty", f"{commit}^"), Tree(clone, scratch / "fixed", commit)
    old, new = (pickle.loads(tree.python("-c", _DIGESTS).stdout) for tree in (faulty, fixed))
    edited = EditedRewrites.between(new, old)
    checkout = Checkout.at(fixed.folder / "pytensor", "HEAD^")
    files = [name for name in checkout.new if checkout.old.get(name) != checkout.new[name]]
    tests = (path.relative_to(fixed.folder) for path in edited_tests(checkout, files).paths)
    names = edited.themselves or edited.through_helpers
    words = [
        *(f"--rewrite={name}" for name in names),
        *(f"--tests={p}" for p in tests if (faulty.folder / p).exists()),
        *words,
    ]
    started = time.monotonic()
    done = faulty.python("-m", "conformance", "fuzz", *words, "--seed=1", "--no-known", f"--out={out}")
    seconds = time.monotonic() - started
    if not names or not (out / storage.FILE_NAME).exists():
        print(f"{commit}: MISSED, no run: {done.stderr.decode()[-300:]}", flush=True)
        return False
    rows = [row for row in storage.read(out).results if row.reproducer]
    cured = next((row for row in rows if not fixed.python(out / str(row.reproducer)).returncode), None)
    told = f"found {cured.group}" if cured else f"MISSED, with {len(rows)} other findings"
    print(f"{commit}: {told}; {len(names)} rewrites, {seconds:.0f} s", flush=True)
    return cured is not None and seconds <= _SECONDS


def try_latest(clone: Path, commit: str, scratch: Path, out: Path, words: list[str]) -> bool:
    tree, started = Tree(clone, scratch / "fixed", commit), time.monotonic()
    done = tree.python("-m", "conformance", "run", "--changed=HEAD^", *words, f"--out={out}")
    print(f"== {commit}: exit {done.returncode}, {time.monotonic() - started:.0f} s")
    print(
        done.stdout.decode() if done.returncode else "",
        done.stderr.decode()[-500:] * (not done.stdout),
        flush=True,
    )
    return not done.returncode


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("which", choices=("fixes", "latest"))
    parser.add_argument("clone", type=Path)
    parser.add_argument("--only", nargs="+", metavar="COMMIT")
    parser.add_argument("--out", type=Path, default=Path("reports", "rewrite-commits"))
    options, words = parser.parse_known_args()
    listed, attempt = (FIXES, try_fix) if options.which == "fixes" else (LATEST, try_latest)
    commits, count = options.only or listed.split(), 0
    with tempfile.TemporaryDirectory() as scratch:
        for commit in commits:
            shutil.rmtree(out := options.out.absolute() / commit, ignore_errors=True)
            count += attempt(options.clone.absolute(), commit, Path(scratch), out, words)
    print(
        f"{count} of {len(commits)} " + (f"found within {_SECONDS} s." if attempt is try_fix else "exit 0.")
    )
    return attempt is try_fix and count < 0.8 * len(commits)


if __name__ == "__main__":
    sys.exit(main())
