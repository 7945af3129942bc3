"""Count tokens and dollars, and stop before a limit is passed."""

import math
from dataclasses import dataclass

from fairpatch.model.errors import CannotRun, InputError

# Code runs at three to four bytes a token. The lower figure errs towards a prompt that fits.
BYTES_A_TOKEN = 3


def size(text: str) -> int:
    return len(text.encode(errors="replace"))


def tokens_in(*texts: str) -> int:
    return math.ceil(sum(map(size, texts)) / BYTES_A_TOKEN)


class OverBudget(CannotRun):
    """The next call could pass the limit."""


@dataclass
class Budget:
    """Dollars that any number of tasks may share. A call starts only if its worst case fits."""

    limit: float = math.inf
    spent: float = 0

    @classmethod
    def of(cls, dollars: float | None) -> "Budget":
        if dollars is not None and not dollars >= 0:
            raise InputError(f"{dollars} is no budget.", "Give an amount of US dollars, such as 2.50.")
        return cls() if dollars is None else cls(dollars)

    def allows(self, dollars: float) -> bool:
        return self.spent + dollars <= self.limit

    def refusal(self, dollars: float) -> OverBudget:
        return OverBudget(
            f"Stopped at ${self.spent:.4f} of a budget of ${self.limit:g}: "
            f"the next call could cost ${dollars:.4f}.",
            "The replies so far are cached. Run the command again to carry on, with a larger --budget.",
        )
