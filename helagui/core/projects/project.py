"""The changes that a user can make to a project's classes and queries. Each can be undone."""

from collections.abc import Iterable, Mapping, Sequence

from helagui.core.base.errors import UserError
from helagui.core.data.dataset import Remark
from helagui.core.data.imports import Classes
from helagui.core.data.layouts.folders import UNSORTED, class_name
from helagui.core.images.identity import digests
from helagui.core.projects.folder import ProjectFolder
from helagui.core.projects.state import Example


class Project(ProjectFolder):
    def to_add(self, classes: Classes) -> tuple[Classes, list[Remark]]:
        """Without what a sweeping selection catches by the way, and remarks on that.

        Among other images, examples keep their class and blind answers stay queries.
        """
        spared = dict.fromkeys(self.answers, "left out, as it measures the accuracy")
        homes = {ref: name for name, own in self.support.items() for ref in own}
        spared |= {ref: f"left in {name}" for ref, name in homes.items()}
        pairs = [(name, ref) for name, own in classes.items() for ref in own]
        if all(ref in spared for _, ref in pairs):
            return classes, []
        kept = {name: [ref for ref in own if ref not in spared] for name, own in classes.items()}
        return kept, [Remark(r, spared[r]) for n, r in pairs if r in spared and homes.get(r) != n]

    def add(self, examples: Mapping[str, Sequence[Example]]) -> None:
        """Put images in classes, making any class that is new. An image is in one class only."""
        arriving = {e.file: (_named(name), e) for name, own in examples.items() for e in own}
        held_back = set(self.labels.answers)
        if any({e.file, e.origin} & held_back for _, e in arriving.values()):
            raise UserError("Images that measure the accuracy must stay out of the support set.")
        origins = {e.file: e.origin for own in self.labels.classes.values() for e in own}
        classes = self._without(set(arriving))
        for name in examples:
            classes.setdefault(_named(name), ())
        for name, example in arriving.values():
            if example.origin == example.file:  # Moved between classes.
                example = example.but(origin=origins.get(example.file, ""))
            classes[name] += (example,)
        joined = {file for _, e in arriving.values() for file in (e.file, e.origin)}
        rejected = tuple(file for file in self.labels.rejected if file not in joined)
        self._change("Add images" if arriving else "Add class", classes=classes, rejected=rejected)

    def rename(self, old: str, new: str) -> None:
        """Renaming a class to another's name merges the two."""
        new = _named(new)
        classes: dict[str, tuple[Example, ...]] = {}
        for name, own in self.labels.classes.items():
            name = new if name == old else name
            classes[name] = classes.get(name, ()) + own
        answers = {file: new if a == old else a for file, a in self.labels.answers.items()}
        action = "Merge classes" if len(classes) < len(self.labels.classes) else "Rename class"
        self._change(action, classes=classes, answers=answers)

    def remove_class(self, name: str) -> None:
        classes = {other: own for other, own in self.labels.classes.items() if other != name}
        self._change("Remove class", classes=classes)

    def remove_images(self, refs: Iterable[str]) -> None:
        """From the support set, where they go back to being queries if they were; or from those."""
        files = {self.stored(ref) for ref in refs}
        queries = {self.stored(ref) for ref in self.queries} & files
        self._change(
            "Remove images",
            classes=self._without(files),
            queries=self._list(f for f in self._queries(self.labels.queries) if f not in queries),
            answers={file: a for file, a in self.labels.answers.items() if file not in files},
            rejected=tuple(file for file in self.labels.rejected if file not in files),
        )

    def add_queries(self, refs: Iterable[str]) -> None:
        """A support image that is added here leaves its class."""
        examples = {e.file: e for own in self.labels.classes.values() for e in own}
        old = self._queries(self.labels.queries)
        files = [self.stored(ref) for ref in refs]
        returning = {file for file in files if file in examples and examples[file].origin in old}
        queries = self._list([*old, *(file for file in files if file not in returning)])
        self._change("Add queries", queries=queries, classes=self._without(set(files)))

    def relink(self, places: Mapping[str, str]) -> None:
        """Refer to queries at their new places, keeping what has been said of each."""

        def moved(file: str) -> str:
            return self.stored(places.get(file, file))

        classes = {
            name: tuple(example.but(origin=moved(example.origin)) for example in own)
            for name, own in self.labels.classes.items()
        }
        self._change(
            "Find moved queries",
            classes=classes,
            queries=self._list(map(moved, self._queries(self.labels.queries))),
            answers={moved(file): label for file, label in self.labels.answers.items()},
            rejected=tuple(map(moved, self.labels.rejected)),
            landmarks={moved(file): key for file, key in self.labels.landmarks.items()},
        )

    def reject(self, refs: Iterable[str]) -> None:
        """Say that some queries are in none of the classes."""
        if refs := list(filter(set(self.queries).__contains__, refs)):
            rejected = tuple(dict.fromkeys([*self.labels.rejected, *map(self.stored, refs)]))
            landmarks = self._with_landmark(refs[0])
            self._change("Label as none of these", rejected=rejected, landmarks=landmarks)

    def answer(self, ref: str, label: str) -> None:
        file, labels = self.stored(ref), self.labels
        self._change(
            "Answer",
            answers=labels.answers | {file: label},
            rejected=tuple(other for other in labels.rejected if other != file),
            landmarks=self._with_landmark(ref),
        )

    def forget_answers(self) -> None:
        self._change("Forget answers", answers={})

    def _with_landmark(self, ref: str) -> dict[str, str]:
        return self.labels.landmarks | {self.stored(ref): digests([ref])[0][:16]}

    def _without(self, files: set[str]) -> dict[str, tuple[Example, ...]]:
        return {
            n: tuple(e for e in own if e.file not in files)
            for n, own in self.labels.classes.items()
        }


def _named(name: str) -> str:
    if not class_name(name):
        raise UserError("A class needs a name.")
    if class_name(name) in UNSORTED:
        raise UserError(f"{name} is where sorting puts images with no class. Choose another name.")
    return class_name(name)
