"""The samples that every case gained after ledgers had been written. Each addition is a generation."""

# Each new sample, with the older one whose values it stretches. A fault there is expected here too.
_ADDED = {
    1: {
        **dict.fromkeys(("long", "long_last", "all_long", "tiny"), "ordinary"),
        "long_fortran": "fortran",
        "long_strided": "strided",
    },
    2: dict.fromkeys(("smooth_zeros", "smooth_ties"), "ordinary"),
}
GENERATION = max(_ADDED)


def stands_for(sample: str, generation: int) -> str | None:
    """The older sample, if this one is newer than that generation."""
    return next((added[sample] for n, added in _ADDED.items() if n > generation and sample in added), None)
