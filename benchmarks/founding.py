"""The three founding reports, on the releases that had them and on those that did not."""

import sys
from contextlib import closing

from benchmarks.releases import Releases

TRACE = "advanced_read.gradient_of_batched_trace[static]"
COLUMNS = "advanced_write.set_columns_by_list[plain]"
ARGSORT = "ordering.argsort[axis:-1]"
JOIN = "joining.join_of_unit_length_gradients[plain]"
REPEAT = "repeating.repeat_by_vector[plain]"
EXPECTED = {
    ("3.3.0", "mlx"): {TRACE: "error", COLUMNS: "error", ARGSORT: "wrong_dtype", REPEAT: "unsupported"},
    ("3.4.1", "mlx"): {TRACE: "pass", COLUMNS: "pass", ARGSORT: "pass", REPEAT: "unsupported"},
    ("3.0.3", "numba"): {JOIN: "pass"},
    ("3.0.4", "numba"): {JOIN: "error: ValueError: Vectorized input"},
    ("3.4.1", "numba"): {JOIN: "pass"},
    ("2.35.1", "numba"): {JOIN: "pass", COLUMNS: "pass"},
}


def main() -> int:
    misses = 0
    with closing(Releases()) as releases:
        for (release, backend), wanted in EXPECTED.items():
            rows = releases.rows(release, "run", "-b", backend, *(f"--id={case}" for case in wanted))
            told = {row.case: f"{row.status}: {row.message}" for row in rows if row.backend == backend}
            for case, beginning in wanted.items():
                right = told[case].startswith(beginning)
                misses += not right
                print("ok   " if right else "WRONG", release, backend, case, told[case][:70], flush=True)
    return bool(misses)


if __name__ == "__main__":
    sys.exit(main())
