"""The tests that `causes ID --test` prints all fail, under a Python without this project."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

from benchmarks.reproducers import scripts_for_the_cpu
from conformance._data.causes import ranked
from conformance._reports.regression_test import regression_test

# Some faults crash the process, and one never ends.
_SURVIVING = ("-n1", "--max-worker-restart=99", "--timeout=90")
# With these a test fails for a slip of its own.
_SLIPS = ("NameError", "UnboundLocalError", "ImportError", "ModuleNotFoundError", "SyntaxError", "collection")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "python",
        type=Path,
        help="of an environment with PyTensor, PyMC, the backends, pytest, xdist and timeout",
    )
    parser.add_argument("--count", type=int, help="only so many, the worst first")
    options = parser.parse_args()
    python, scripts = (
        options.python.absolute(),
        {entry.id: (entry, text) for entry, text in scripts_for_the_cpu()},
    )
    worst = ranked({name: entry.as_cause() for name, (entry, _) in scripts.items()})[: options.count]
    with tempfile.TemporaryDirectory() as folder:
        if not subprocess.run(
            [python, "-c", "import conformance"], cwd=folder, capture_output=True
        ).returncode:
            parser.error(f"{python} has this project")
        for name, cause in worst:
            text = regression_test(name, cause, scripts[name][1])
            Path(folder, f"test_{name.replace('-', '_')}.py").write_text(text, encoding="utf-8")
        variables = os.environ | {"PYTENSOR_FLAGS": f"base_compiledir={folder}"}
        words = [str(python), "-m", "pytest", "--junitxml=results.xml", *_SURVIVING]
        subprocess.run(words, cwd=folder, env=variables, capture_output=True)
        tests = list(ElementTree.parse(Path(folder, "results.xml")).iter("testcase"))
    failing = 0
    for test in tests:
        message = next((one.get("message", "") for one in test if one.tag in ("failure", "error")), "")
        failing += bool(message) and not message.startswith(_SLIPS)
        print(test.get("name"), " ".join(message.split())[:110] or "DOES NOT FAIL")
    print(f"{failing} of {len(worst)} tests fail as they should.")
    return failing < len(worst)


if __name__ == "__main__":
    sys.exit(main())
