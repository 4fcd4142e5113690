import sys
from pathlib import Path

import pytest
from helpers import ROOT, command, harness, rows_in
from uv import find_uv_bin


@pytest.mark.slow
def test_the_wheel_runs_its_own_catalog_and_ledger_from_any_folder():
    built = command([find_uv_bin(), "build", "--wheel", "--out-dir=dist", "--python", sys.executable, ROOT])
    assert built.returncode == 0, built.stderr
    command(
        [
            find_uv_bin(),
            "pip",
            "install",
            "--no-deps",
            "--target=site",
            "--python",
            sys.executable,
            *Path("dist").glob("*.whl"),
        ]
    )
    assert {path.name for path in Path("site").glob("[a-z]*") if "dist-info" not in path.name} == {
        "bin",
        "conformance",
    }

    site = Path("site").absolute()
    # Only the wheel's own copy has this graph.
    (site / "conformance/_shipped/cases/shape/padding.py").rename(
        site / "conformance/_shipped/cases/shape/moved.py"
    )
    assert "moved.pad[mode:edge]" in harness("list", "--full", PYTHONPATH=str(site)).stdout
    done = harness("run", "--id", "reducing.sum_of_float32[plain]", "-b", "jax", PYTHONPATH=str(site))
    assert done.returncode == 0, done.stdout + done.stderr
    assert rows_in()["reducing.sum_of_float32[plain]", "jax"]["known"]
