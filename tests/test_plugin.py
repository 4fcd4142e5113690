"""The plugin, in another project."""

import sys

from helpers import command, statuses, write

PYTEST = [sys.executable, "-m", "pytest", "-q"]


def test_without_a_case_it_imports_nothing_heavy():
    write(
        "test_plain.py",
        """
        import sys

        def test_plain(pytestconfig):
            assert pytestconfig.pluginmanager.has_plugin("conformance")
            assert not {"pytensor", "numpy"} & sys.modules.keys()
        """,
    )
    # Other packages' plugins may import NumPy.
    done = command([*PYTEST, "-p", "conformance"], PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    assert done.returncode == 0 and "conformance" not in done.stdout, done.stdout


def test_cases_are_ordinary_items():
    write("pytest.ini", "[pytest]\nconformance_cases = graphs\n")
    write(
        "graphs/random.py",
        """
        import pytensor.tensor as pt
        from conformance import case, each, floats

        @case(without="values shapes")
        def of(x=floats(3), f=each("abs", "sin", "arctan")):
            return getattr(pt, f)(x)
        """,
    )
    words = [*PYTEST, "--conformance-backend=faulty"]
    first = command([*words, "-k", "faulty", "--conformance-out=out"])
    assert first.returncode == 1 and "1 failed, 1 passed, 1 skipped, 3 deselected" in first.stdout, (
        first.stdout
    )
    assert statuses("out")["random.of[f:sin]", "faulty"] == "wrong_value"
    assert set(statuses("out", "cvm").values()) == {"pass"}
    again = command([*words, "--lf", "-x"])
    assert "FAILED graphs/random.py::random.of[f:sin@faulty]" in again.stdout and "passed" not in again.stdout
