"""Lets a process that gives no answer say which rewrite it is stuck in."""

import signal
import traceback
from pathlib import Path
from types import FrameType

from conformance._data.errors import require_unix

# On import, because Windows lacks this signal.
require_unix()
QUESTION = signal.SIGUSR2
FILE_VARIABLE = "PYTENSOR_CONFORMANCE_WHEREABOUTS"


def answer_when_asked(file: Path) -> None:
    def answer(_: int, frame: FrameType | None) -> None:
        rewriters = (outer.f_locals.get("self") for outer, _ in traceback.walk_stack(frame))
        named = (
            getattr(rewriter, "name", None) or getattr(getattr(rewriter, "fn", None), "__name__", None)
            for rewriter in rewriters
            if any(base.__name__ == "Rewriter" for base in type(rewriter).__mro__)
        )
        file.write_text(f"{next(filter(None, named), '')}\n", encoding="utf-8")

    signal.signal(QUESTION, answer)
