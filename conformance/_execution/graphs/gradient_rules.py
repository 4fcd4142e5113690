"""Tells an Op that has no rule for a derivative from one whose rule is broken."""

import traceback

_RULES = ("pushforward", "R_op", "pullback", "L_op", "grad")


def is_a_missing_rule(error: Exception) -> bool:
    """Only the rule itself can say so. What it calls may raise the same class, as for a wrong argument."""
    *_, (frame, _) = traceback.walk_tb(error.__traceback__)
    return isinstance(error, NotImplementedError) and frame.f_code.co_name in _RULES
