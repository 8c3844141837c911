"""The changes that a user can make to a project's classes and queries. Each can be undone."""

from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from typing import Any

from helagui.core.base.errors import UserError, listing
from helagui.core.classify.predictions import Given
from helagui.core.data.dataset import Remark
from helagui.core.data.imports import Classes
from helagui.core.data.layouts.folders import UNSORTED, class_name
from helagui.core.images.identity import digests
from helagui.core.projects.batches import BatchedProject
from helagui.core.projects.state import KEY_LENGTH, NONE_OF_THESE, Example

MEASURES = "left out, as it measures the accuracy"
MOST_LANDMARKS = 200
"""Of one batch of rejected queries. Each has to be read."""


class Project(BatchedProject):
    def to_add(self, classes: Classes) -> tuple[Classes, list[Remark]]:
        """Without what a sweeping selection catches by the way, and remarks on that.

        Among other images, examples keep their class, and what measures the accuracy stays out.
        """
        refs = [ref for own in classes.values() for ref in own]
        keys, held_back = dict(zip(refs, _keys(refs), strict=True)), self._held_back()
        spared = {ref: MEASURES for ref, key in keys.items() if key in held_back}
        listed, support = self.listed_queries, {e.file for _, e in self.examples()}
        homes = {
            ref: name
            for ref, (name, example) in self.origins.items()
            if keys.get(ref) == example.key and (ref in listed or self.stored(ref) in support)
        }
        spared |= {ref: f"left in {name}" for ref, name in homes.items()}
        if all(ref in spared for ref in refs):
            return classes, []
        kept = {name: [ref for ref in own if ref not in spared] for name, own in classes.items()}
        return kept, [
            Remark(ref, spared[ref])
            for name, own in classes.items()
            for ref in own
            if ref in spared and homes.get(ref) != name
        ]

    def add(
        self, examples: Mapping[str, Sequence[Example]], tests: Mapping[str, str] | None = None
    ) -> None:
        """Put images in classes, making any class that is new. A picture is in one class only.

        `tests` are labelled images to measure the accuracy with.
        """
        arriving = [(_named(name), example) for name, own in examples.items() for example in own]
        self._forget_replaced([self.resolve(file) for _, e in arriving for file in e.origins])
        labels, held_back = self.labels, self._held_back()
        if any(example.key in held_back for _, example in arriving):
            raise UserError(
                "Images that measure the accuracy, and copies of them, must stay out of the "
                "support set."
            )
        known = {example.key: example for _, example in self.examples()}
        homes: dict[str, str] = {}
        for name, example in arriving:
            earlier = known.get(example.key)
            homes[example.key] = name
            known[example.key] = _merged(earlier, example) if earlier else self._new(name, example)
        joined = {file for _, example in arriving for file in example.origins}
        classes = self._without(homes)
        for name in map(_named, examples):
            own = tuple(known[key] for key, home in homes.items() if home == name)
            classes[name] = classes.get(name, ()) + own
        changes = self._with_tests(tests or {}, known)
        if any(own and not labels.classes.get(name) for name, own in classes.items()):
            changes |= self._without_answers(NONE_OF_THESE)  # They may be of the new class.
        self._change(
            f"Add to {listing(list(examples), 3)}" if arriving else "Add class",
            classes=classes,
            rejected=tuple(file for file in labels.rejected if file not in joined),
            confirmed=_apart_from(labels.confirmed, joined),
            dismissed=tuple(key for key in labels.dismissed if key not in homes),
            **changes,
        )

    def rename(self, old: str, new: str) -> None:
        """Renaming a class to another's name merges the two."""
        new, labels = _named(new), self.labels

        def renamed(name: str) -> str:
            return new if name == old else name

        classes: dict[str, tuple[Example, ...]] = {}
        for name, own in labels.classes.items():
            classes[renamed(name)] = classes.get(renamed(name), ()) + own
        self._change(
            "Merge classes" if len(classes) < len(labels.classes) else "Rename class",
            classes=classes,
            answers={file: renamed(label) for file, label in labels.answers.items()},
            confirmed={file: renamed(label) for file, label in labels.confirmed.items()},
            tests={file: renamed(label) for file, label in labels.tests.items()},
        )

    def remove_class(self, name: str) -> None:
        """Its blind answers go with it, so that those images are asked about again."""
        self._change(
            "Remove class",
            classes={other: own for other, own in self.labels.classes.items() if other != name},
            tests={file: label for file, label in self.labels.tests.items() if label != name},
            confirmed={file: said for file, said in self.labels.confirmed.items() if said != name},
            **self._without_answers(name),
        )

    def remove_classes(self) -> None:
        """All of them, with whatever was labelled as one."""
        self._change("Remove the classes", classes={}, tests={}, confirmed={}, answers={}, drawn=())

    def remove_examples(self, refs: Iterable[str]) -> None:
        """Any that were queries are unlabelled queries again."""
        files = set(map(self.stored, refs))
        keys = {example.key for _, example in self.examples() if example.file in files}
        self._change("Remove images", classes=self._without(keys))

    def remove_queries(self, refs: Sequence[str]) -> None:
        """What was learnt from them stays: their examples, and their blind answers."""
        gone, confirmed = self.lists.table.find(refs), self.labels.confirmed
        self._change(
            "Remove queries",
            queries=self.lists.removing(self.labels.queries, gone),
            rejected=tuple(file for file in self.labels.rejected if self.resolve(file) not in gone),
            confirmed={f: said for f, said in confirmed.items() if self.resolve(f) not in gone},
        )

    def add_queries(self, refs: Iterable[str], dragged: Container[str] = ()) -> None:
        """An example that was `dragged` here leaves its class."""
        refs, listed = self.lists.enter(refs), self.listed_queries
        examples = {self.resolve(example.file): example for _, example in self.examples()}
        leaving = {ref: example for ref, example in examples.items() if ref in dragged}
        returning = {
            ref
            for ref, example in leaving.items()
            if any(self.resolve(file) in listed for file in example.origins)
        }
        drawn = self.labels.drawn
        if len(refs.without(listed)) > len(listed) / 10:
            # Answers that were drawn in some other order are no sample of the new queries.
            answered = (file for file in self.labels.answers if self.resolve(file) in listed)
            drawn = tuple(dict.fromkeys([*drawn, *answered]))
        self._change(
            "Add queries",
            drawn=drawn,
            queries=self.lists.adding(self.labels.queries, refs.without(returning)),
            classes=self._without({example.key for example in leaving.values()}),
        )

    def relink(self, places: Mapping[str, str]) -> None:
        """Refer to queries at their new places, keeping what has been said of each."""
        labels = self.labels

        def moved(file: str) -> str:
            return self.stored(places.get(self.resolve(file), file))

        classes = {
            name: tuple(example.but(origins=tuple(map(moved, example.origins))) for example in own)
            for name, own in labels.classes.items()
        }
        self._change(
            "Find moved queries",
            classes=classes,
            queries=self.lists.moving(labels.queries, places),
            answers={moved(file): label for file, label in labels.answers.items()},
            drawn=tuple(file for file in labels.drawn if moved(file) == file),  # Lots follow paths.
            rejected=tuple(map(moved, labels.rejected)),
            confirmed={moved(file): label for file, label in labels.confirmed.items()},
            landmarks={moved(file): key for file, key in labels.landmarks.items()},
        )

    def reject(self, refs: Iterable[str]) -> None:
        """Say that some queries are in none of the classes.

        Among other images, those that the user has labelled keep their labels.
        """
        listed = self.listed_queries
        refs = [ref for ref in refs if ref in listed]
        self._forget_replaced(refs)
        given = self.given.keys() - self.confirmed
        refs = [ref for ref in refs if ref not in given] or refs
        if any(ref in given and self.stored(ref) in self.labels.answers for ref in refs):
            raise UserError("A blind answer cannot be changed once its prediction has been seen.")
        self._change(
            "Label as none of these",
            classes=self._without(self._example_keys(refs)),
            rejected=tuple(dict.fromkeys([*self.labels.rejected, *map(self.stored, refs)])),
            confirmed=_apart_from(self.labels.confirmed, set(map(self.stored, refs))),
            landmarks=self._with_landmarks(refs[:MOST_LANDMARKS]),
        )

    def confirm(self, seen: Mapping[str, Given]) -> None:
        """Pass some queries' predictions as they were shown. Those with a label keep it.

        They count as the user's own labels, but none becomes an example.
        """
        self._forget_replaced(list(seen))
        labels, given, listed = self.labels, self.given, self.listed_queries
        free = {
            self.stored(ref): said
            for ref, said in seen.items()
            if ref in listed and ref not in given
        }
        self._change(
            "Confirm a page",
            confirmed=labels.confirmed | {file: said.label for file, said in free.items()},
            landmarks=labels.landmarks | {f: said.key[:KEY_LENGTH] for f, said in free.items()},
        )

    def answer(self, ref: str, label: str, drawn: bool = False) -> None:
        """`drawn` says that the blind check chose this query."""
        self._forget_replaced([ref])
        file, labels = self.stored(ref), self.labels
        self._change(
            "Answer",
            answers=labels.answers | {file: label},
            drawn=tuple(dict.fromkeys([*labels.drawn, file])) if drawn else labels.drawn,
            rejected=tuple(other for other in labels.rejected if other != file),
            landmarks=self._with_landmarks([ref]),
        )

    def forget_answers(self) -> None:
        """Those of other batches stay."""
        labels, listed = self.labels, self.listed_queries
        others = self.lists.joined(sum(labels.other_batches, ())).without(listed)
        kept = {file: said for file, said in labels.answers.items() if self.resolve(file) in others}
        drawn = tuple(file for file in labels.drawn if file in kept)
        self._change("Forget answers", answers=kept, drawn=drawn)

    def dismiss_flags(self, refs: Iterable[str]) -> None:
        """Until they are put in a class again."""
        keys = sorted(self._example_keys(refs).union(self.labels.dismissed))
        self._change("Dismiss flags", dismissed=tuple(keys))

    def _new(self, name: str, example: Example) -> Example:
        """A query that joins a class which could have been predicted for it counts as picked."""
        classes, listed = self.labels.classes, self.listed_queries
        was_predicted = bool(classes.get(name)) and sum(map(bool, classes.values())) > 1
        was_query = any(self.resolve(file) in listed for file in example.origins)
        return example.but(picked=was_predicted and was_query)

    def _forget_replaced(self, refs: Sequence[str]) -> None:
        """Cameras reuse names. What was said of one picture is not said of the next."""
        labels, origins = self.labels, self.origins
        before = {ref: labels.landmarks.get(self.stored(ref), "") for ref in refs}
        before |= {ref: origins[ref][1].key for ref in refs if ref in origins}
        known = [ref for ref, key in before.items() if key]
        pairs = zip(known, _keys(known), strict=True)
        if gone := {self.stored(ref) for ref, now in pairs if now not in ("", before[ref])}:
            forgotten = labels.but(
                classes={
                    n: tuple(_unlinked(e, gone) for e in own) for n, own in labels.classes.items()
                },
                answers=_apart_from(labels.answers, gone),
                confirmed=_apart_from(labels.confirmed, gone),
                drawn=tuple(file for file in labels.drawn if file not in gone),
                rejected=tuple(file for file in labels.rejected if file not in gone),
                landmarks=_apart_from(labels.landmarks, gone),
            )
            self._save(self.state.but(labels=forgotten))

    def _held_back(self) -> set[str]:
        """The keys of the images that measure the accuracy."""
        labels = self.labels
        files = [*labels.answers, *labels.tests]
        unmarked = _keys([self.resolve(file) for file in files if file not in labels.landmarks])
        return {*unmarked, *(labels.landmarks.get(file, "") for file in files)} - {""}

    def _with_tests(self, tests: Mapping[str, str], examples: Collection[str]) -> dict[str, Any]:
        keys = dict(zip(tests, _keys(list(tests)), strict=True))
        fresh = {self.stored(ref): ref for ref, key in keys.items() if key not in examples}
        return {
            "tests": self.labels.tests | {file: _named(tests[ref]) for file, ref in fresh.items()},
            "landmarks": self.labels.landmarks | {file: keys[ref] for file, ref in fresh.items()},
        }

    def _without_answers(self, label: str) -> dict[str, Any]:
        answers = {file: said for file, said in self.labels.answers.items() if said != label}
        return {"answers": answers, "drawn": tuple(filter(answers.__contains__, self.labels.drawn))}

    def _with_landmarks(self, refs: Sequence[str]) -> dict[str, str]:
        return self.labels.landmarks | dict(zip(map(self.stored, refs), _keys(refs), strict=True))

    def _example_keys(self, refs: Iterable[str]) -> set[str]:
        origins = self.origins
        return {origins[ref][1].key for ref in refs if ref in origins}

    def _without(self, keys: Collection[str]) -> dict[str, tuple[Example, ...]]:
        return {
            name: tuple(example for example in own if example.key not in keys)
            for name, own in self.labels.classes.items()
        }


def _keys(refs: Sequence[str]) -> list[str]:
    return [found[:KEY_LENGTH] for found in digests(refs)]


def _apart_from(said: Mapping[str, str], files: Container[str]) -> dict[str, str]:
    return {file: words for file, words in said.items() if file not in files}


def _unlinked(example: Example, files: set[str]) -> Example:
    return example.but(origins=tuple(file for file in example.origins if file not in files))


def _merged(earlier: Example, again: Example) -> Example:
    """The same picture, which now stands for the files of both."""
    origins = (file for file in (*earlier.origins, *again.origins) if file != earlier.file)
    return earlier.but(origins=tuple(dict.fromkeys(origins)), group=again.group or earlier.group)


def _named(name: str) -> str:
    if not class_name(name):
        raise UserError("A class needs a name.")
    if class_name(name) in UNSORTED:
        raise UserError(f"{name} is where sorting puts images with no class. Choose another name.")
    return class_name(name)
