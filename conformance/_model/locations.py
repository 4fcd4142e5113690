"""Where the shipped catalog and ledger are: inside the wheel, or beside the package in a clone."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent.parent
_IN_WHEEL = (PACKAGE / "_data").is_dir()
CATALOG = PACKAGE / "_data" / "cases" if _IN_WHEEL else PACKAGE.parent / "cases"
LEDGER = PACKAGE / "_data" / "known" if _IN_WHEEL else PACKAGE.parent / "reports" / "known"
DEFAULT_OUT = Path("reports", "latest")
