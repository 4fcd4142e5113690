"""What a report says first, in the words of a plug-in."""

from dataclasses import dataclass, field

from markupsafe import Markup


@dataclass(frozen=True)
class Foreword:
    html: Markup = field(default_factory=Markup)
    # For the terminal: each text with its style.
    paragraphs: list[tuple[str, str | None]] = field(default_factory=list)
    # It is about a statistical model, and has told of each row that has a role in it.
    of_model: bool = False
