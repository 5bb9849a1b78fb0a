"""Whether a count can be trusted, and if not, why."""

import re
from dataclasses import dataclass
from typing import Any

# Each reason's code, and its wording.
WORDING = {
    "several_fruit": "more than one fruit or round part in the file",
    "not_spheroid": "the shape is not a spheroid",
    "low_coverage": "only {:.0%} of the surface was scanned",
    "unreadable": "achenes can be told on only {:.0%} of the skin",
    "hidden": "up to {:.0%} of the achenes may be hidden",
    "no_achenes": "almost no achenes were found",
    "coarse": "the scan is too coarse to show achenes",
    "lost_color": "its colour could not be read ({})",
    "odd_size": "the fruit is {} mm wide, so the units are probably wrong",
    "no_fruit": "no strawberry was found",
    "small": "the fruit is too small, at {:.0f} pixels across",
    "blurred": "the fruit is blurred",
    "burnt_out": "{:.0%} of the fruit is burnt out",
    "cut_off": "the frame cuts the fruit",
    "covered": "{:.0%} of the fruit is behind something",
    "unclear": "achenes can be told on only {:.0%} of the skin in view",
    "out_of_focus": "almost nothing comes into focus",
    "disagreement": "overlapping views agree on only {:.0%} of the achenes",
    "faint": "many achenes are too faint to be sure of",
    "crowded": "some achenes are too crowded to tell apart",
    "other": "{}",
}


class Reason(str):
    """One cause of doubt or failure. Code tests its ``code``, and people read it as text."""

    code: str
    value: Any

    def __new__(cls, code: str, value: Any = None) -> "Reason":
        reason = super().__new__(cls, WORDING[code].format(value))
        reason.code, reason.value = code, value
        return reason

    def __reduce__(self) -> tuple[Any, ...]:
        return Reason, (self.code, self.value)

    @classmethod
    def parse(cls, text: str) -> "Reason":
        """The reason that a table, a stored map or a user's own step gives as ``text``."""
        if isinstance(text, Reason):
            return text
        for code, wording in WORDING.items():
            before, field, after = [*re.split(r"(\{.*\})", wording), "", ""][:3]
            value = {"": "()", "{}": "(.*)", "{:.0f}": r"(\d+)"}.get(field, r"(\d+)%")
            if match := re.fullmatch(re.escape(before) + value + re.escape(after), text, re.DOTALL):
                scale = {"{:.0f}": 1, "{:.0%}": 100}.get(field)
                return cls(code, int(match[1]) / scale if scale else match[1])
        raise AssertionError("The last wording fits any text.")


@dataclass(frozen=True)
class Status:
    """A ``level``, which is ``"ok"``, ``"check"`` or ``"error"``, and its reasons."""

    level: str
    reasons: tuple[Reason, ...] = ()

    def __str__(self) -> str:
        return f"{self.level}: {self.explanation}" if self.reasons else self.level

    @property
    def explanation(self) -> str:
        """The reasons as text."""
        return "; ".join(self.reasons)

    @classmethod
    def of_count(cls, reasons: tuple[Reason, ...]) -> "Status":
        """The status of a count that has these reasons for doubt."""
        return cls("check" if reasons else "ok", reasons)

    @classmethod
    def of_failure(cls, cause: str) -> "Status":
        """The status of a sample that could not be counted."""
        return cls("error", (Reason("other", cause),))

    @classmethod
    def parse(cls, text: str) -> "Status":
        """The status that reads as ``text``."""
        level, _, rest = text.partition(": ")
        return cls(level, tuple(map(Reason.parse, rest.split("; "))) if rest else ())
