"""What a project holds, as the window, the command line and the library all read it."""

import copy
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Self

from helagui.core.classify.predictions import Given
from helagui.core.images.refs import Refs
from helagui.core.projects.choices import Choices
from helagui.core.projects.query_lists import QueryLists
from helagui.core.projects.state import FILE, NONE_OF_THESE, Example, Labels, Review, State


class Contents:
    """It takes no lock and writes nothing, so it can read a project that a window has open."""

    def __init__(self, folder: Path) -> None:
        self.folder = Path(os.path.abspath(folder))
        self.lists = QueryLists(self.folder)
        self.resolve, self.stored = self.lists.resolve, self.lists.stored
        self.state = State.read(self.folder / FILE) if (self.folder / FILE).exists() else State()
        self._given: tuple[Labels | None, dict[str, Given]] = (None, {})
        self._settle_picked()

    def snapshot(self) -> Self:
        """As it is now, for another thread to read while it goes on changing."""
        return copy.copy(self)

    @property
    def choices(self) -> Choices:
        return self.state.choices

    @property
    def labels(self) -> Labels:
        return self.state.labels

    @property
    def review(self) -> Review:
        return self.state.review

    def examples(self) -> Iterator[tuple[str, Example]]:
        """Each with its class."""
        return ((name, example) for name, own in self.labels.classes.items() for example in own)

    @property
    def support(self) -> dict[str, list[str]]:
        return {
            name: [self.resolve(example.file) for example in own]
            for name, own in self.labels.classes.items()
        }

    @property
    def groups(self) -> dict[str, str]:
        return {self.resolve(e.file): e.group for _, e in self.examples() if e.group}

    @property
    def picked(self) -> set[str]:
        return {self.resolve(example.file) for _, example in self.examples() if example.picked}

    @property
    def listed_queries(self) -> Refs:
        """With those that have since joined a class."""
        return self.lists.refs(self.labels.queries)

    @property
    def queries(self) -> Refs:
        return self.listed_queries.without(self.origins)

    @property
    def origins(self) -> dict[str, tuple[str, Example]]:
        """Every file that an example stands for, its own included, with its class."""
        return {
            self.resolve(file): (name, example)
            for name, example in self.examples()
            for file in (example.file, *example.origins)
        }

    @property
    def answers(self) -> dict[str, str]:
        return {self.resolve(file): label for file, label in self.labels.answers.items()}

    @property
    def tests(self) -> dict[str, str]:
        return {self.resolve(file): label for file, label in self.labels.tests.items()}

    @property
    def confirmed(self) -> set[str]:
        """The queries that were confirmed with their page, and have no blind answer over that."""
        return set(map(self.resolve, self.labels.confirmed.keys() - self.labels.answers.keys()))

    @property
    def given(self) -> dict[str, Given]:
        """Every query that the user has labelled, in any way, unless that class has no examples."""
        if self._given[0] is not self.labels:
            self._given = (self.labels, self._gather_given())
        return self._given[1]

    def to_sort(self) -> tuple[list[str], dict[str, Given]]:
        """Every query, and the user's labels. A copy stands in for a labelled one that has gone."""
        given, origins = self.given, self.origins
        gone = (ref for ref in given if ref in origins and not os.path.exists(ref))
        copies = {ref: self.resolve(origins[ref][1].file) for ref in gone}
        refs = list(dict.fromkeys(copies.get(ref, ref) for ref in self.listed_queries))
        return refs, {copies.get(ref, ref): label for ref, label in given.items()}

    def _gather_given(self) -> dict[str, Given]:
        labels, listed = self.labels, self.listed_queries
        named = labels.confirmed | labels.answers | dict.fromkeys(labels.rejected, NONE_OF_THESE)
        given = {
            self.resolve(file): Given(label, labels.landmarks.get(file, ""))
            for file, label in named.items()
        }
        given |= {ref: Given(name, example.key) for ref, (name, example) in self.origins.items()}
        usable = {NONE_OF_THESE, *(name for name, own in labels.classes.items() if own)}
        return {ref: said for ref, said in given.items() if ref in listed and said.label in usable}

    def _settle_picked(self) -> None:
        """Where that was not recorded, an example that came from the queries counts as picked."""
        listed = self.listed_queries

        def settled(example: Example) -> Example:
            if example.picked is not None:
                return example
            return example.but(picked=any(self.resolve(file) in listed for file in example.origins))

        classes = {name: tuple(map(settled, own)) for name, own in self.labels.classes.items()}
        self.state = self.state.but(labels=self.labels.but(classes=classes))
