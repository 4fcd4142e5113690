"""Where the shipped catalog and ledger are: inside the wheel, or beside the package in a clone."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent.parent
_IN_WHEEL = (PACKAGE / "_shipped").is_dir()
CATALOG = PACKAGE / "_shipped" / "cases" if _IN_WHEEL else PACKAGE.parent / "cases"
LEDGER = PACKAGE / "_shipped" / "known" if _IN_WHEEL else PACKAGE.parent / "reports" / "known"
DEFAULT_OUT = Path("reports", "latest")
