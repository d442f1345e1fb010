"""The remarks under a printed table."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

from robreg_core._inference import LeverageRule
from robreg_core._input import Group
from robreg_core.errors import InputError

SIMULTANEOUS_NOTE = "The intervals hold simultaneously."
PREDICTION_NOTE = (
    "The limits are for a new observation, outliers included. They take the errors to have one "
    "spread throughout."
)


class LeverageNote(NamedTuple):
    """A count of leverage points. It is slow, and so is worked out only when shown."""

    estimator: str
    rule: LeverageRule
    groups: Sequence[Group]

    def text(self) -> str | None:
        try:
            count = sum(group.count(self.rule.flags(group)) for group in self.groups)
        except InputError:
            return None
        if count == 0:
            return None
        rows = "1 row is a leverage point" if count == 1 else f"{count} rows are leverage points"
        if self.rule.several == "far_projection":
            rows = f"At least {rows}"
        return f"{rows}, which {self.estimator} does not resist; see drop_leverage=True."


Note: TypeAlias = str | LeverageNote


def interval_kind(notes: Sequence[Note]) -> str:
    return "prediction" if PREDICTION_NOTE in notes else "confidence"


def note_texts(notes: Iterable[Note]) -> tuple[str, ...]:
    """What the notes say, without those that have nothing to say."""
    texts = (note if isinstance(note, str) else note.text() for note in notes)
    return tuple(text for text in texts if text)
