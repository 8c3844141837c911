"""The blind check: a random sample of the queries, and what it says of the classifier.

Every query has a lot, and the check asks about them in the order of their lots. The sample is all
queries up to the first that nobody has labelled. So it stays a fair one however queries come and
go, and it holds its share of those that the user has made examples of, which are the hard ones.

Confirming a page changes nothing here. It only repeats the classifier's answers, so those queries
are asked about like any others.
"""

from collections.abc import Container, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from helagui.core.images.identity import digests
from helagui.core.projects.contents import Contents
from helagui.core.projects.learnt_examples import learnt_keys
from helagui.core.projects.state import KEY_LENGTH


class Tally(NamedTuple):
    pairs: dict[str, tuple[str, str]]
    """What was predicted, and what a person said, of each image. '' is none of the classes."""

    @classmethod
    def of(cls, labels: Mapping[str, str], predicted: Mapping[str, str]) -> "Tally":
        return cls(
            {ref: (predicted[ref], said) for ref, said in labels.items() if ref in predicted}
        )

    @property
    def wrong(self) -> list[str]:
        return [ref for ref, (predicted, said) in self.pairs.items() if predicted != said]

    @property
    def right(self) -> int:
        return len(self.pairs) - len(self.wrong)


@dataclass(frozen=True)
class Sample:
    answers: dict[str, str]
    """The blind ones, which stand for the queries that the user has not labelled."""
    labelled: dict[str, str]
    """Those that were labelled in sight. With the answers, they stand for new images."""
    question: str
    """The query to ask about next, if any is left."""
    waiting: int
    """How many more answers will count again once the queries that came before them have theirs."""
    earlier: dict[str, str]
    """The sample, as it was, of queries that have since been removed."""


def blind_sample(
    project: Contents, labels: Mapping[str, str], unreadable: Container[str]
) -> Sample:
    """`labels` is all that the user has said of the queries, as far as that still holds."""
    listed, answers = project.listed_queries, project.answers
    confirmed = project.confirmed
    labels = {ref: said for ref, said in labels.items() if ref not in confirmed}
    drawn = set(map(project.resolve, project.labels.drawn))
    lot = project.lists.lot
    question = _next_question(project, labels, unreadable)
    reached = lot(question) if question else 1.0
    present = {ref: label for ref, label in answers.items() if ref in labels}
    counted = {ref: said for ref, said in present.items() if ref not in drawn or lot(ref) < reached}

    # Answers that were drawn in some other way are matched by a like share of the labelled.
    unlabelled = len(listed) - len(labels) + len(present)
    reached += len(present.keys() - drawn) / max(unlabelled, 1)
    labelled = {
        ref: said for ref, said in labels.items() if ref not in present and lot(ref) < reached
    }

    earlier = {ref: label for ref, label in answers.items() if ref not in listed}
    reached = max(map(lot, earlier.keys() & drawn), default=0)
    for ref, (name, example) in project.origins.items() if earlier else ():
        is_origin = example.picked and project.stored(ref) in example.origins
        if is_origin and ref not in listed and lot(ref) < reached:
            earlier[ref] = name
    return Sample(counted, labelled, question, len(present) - len(counted), earlier)


def _next_question(
    project: Contents, labelled: Mapping[str, str], unreadable: Container[str]
) -> str:
    """A copy of an example, or of one that Improve has learnt, would be got right unfairly."""
    examples = {example.key for _, example in project.examples()} | learnt_keys(project)
    left = project.listed_queries.without(labelled)
    lots = project.lists.lots[left.rows]
    for count in (16, len(left)):  # The first few nearly always do, and need no sorting of all.
        first = np.argpartition(lots, count)[:count] if count < len(left) else np.arange(len(left))
        for ref in left[first[lots[first].argsort()]]:
            if ref not in unreadable and digests([ref])[0][:KEY_LENGTH] not in examples:
                return ref
    return ""
