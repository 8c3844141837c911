"""What differs between two classifiers' answers, and whether blind answers show one as better."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

CHANCE = 0.05


@dataclass(frozen=True)
class Changes:
    before: Mapping[str, str]
    """The likeliest class of each image."""
    after: Mapping[str, str]
    answers: Mapping[str, str]
    """The true classes of those that neither classifier learnt from."""

    @property
    def changed(self) -> list[str]:
        return [ref for ref, label in self.after.items() if self.before[ref] != label]

    @property
    def right_before(self) -> int:
        return sum(self.before[ref] == label for ref, label in self.answers.items())

    @property
    def right_after(self) -> int:
        return sum(self.after[ref] == label for ref, label in self.answers.items())

    @property
    def mended(self) -> int:
        return sum(self.after[ref] == self.answers.get(ref) for ref in self.changed)

    @property
    def broken(self) -> int:
        return sum(self.before[ref] == self.answers.get(ref) for ref in self.changed)

    @property
    def is_clear(self) -> bool:
        """By the two-sided sign test on the answers that only one of them gets right."""
        count, fewer = self.mended + self.broken, min(self.mended, self.broken)
        return 2 * sum(math.comb(count, k) for k in range(fewer + 1)) / 2**count < CHANCE

    @property
    def summary(self) -> str:
        return f"{len(self.changed):,} of {len(self.after):,} images changed class."

    @property
    def verdict(self) -> str:
        if not self.answers:
            return "With no blind answers, it is not known whether that is better."
        counts = (
            f"Of {len(self.answers):,} blind answers, {self.right_before:,} were right before and "
            f"{self.right_after:,} are now ({self.mended:,} mended, {self.broken:,} broken)."
        )
        if not self.is_clear:
            return f"{counts} That is within chance."
        return (
            f"{counts} It is {'better' if self.mended > self.broken else 'worse'}, beyond chance."
        )
