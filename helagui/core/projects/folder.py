"""A project's folder, held open: its lock, its state on disk, its copies and its history."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

from filelock import FileLock, Timeout

from helagui.core.base.errors import UserError
from helagui.core.base.files import digest, free_name, remove, safe_name
from helagui.core.base.home import cache_folder, projects_folder
from helagui.core.base.progress import report
from helagui.core.data.dataset import Remark, first_page_only
from helagui.core.images.identity import check_images
from helagui.core.images.loading import copy_image
from helagui.core.projects.state import (
    FILE,
    NONE_OF_THESE,
    Choices,
    Example,
    Labels,
    Queries,
    State,
    queries_file,
    read_queries,
)


class Step(NamedTuple):
    name: str
    labels: Labels


class ProjectFolder:
    """Every change is on disk before it is in memory, so whatever was shown survives a crash."""

    def __init__(self, folder: Path) -> None:
        """Open the project in a folder, or start one there."""
        self.folder = folder.absolute()
        self.runs, self.results = self.folder / "runs", self.folder / "results"
        self._read()  # Refuse a newer project before touching its folder.
        self.folder.mkdir(parents=True, exist_ok=True)
        self._lock = FileLock(self.folder / ".lock", thread_local=False)
        try:
            self._lock.acquire(timeout=0)
        except Timeout:
            raise UserError(f"{folder.name} is open in another window. Use that one.") from None
        try:
            self.state = self._read()
            self._lists: dict[str, dict[str, str]] = {"": {}}
            self._queries(self.labels.queries)
            self._save(self.state)
        except BaseException:
            self.close()
            raise
        self.undos: list[Step] = []
        self.redos: list[Step] = []

    @classmethod
    def new(cls, name: str) -> Self:
        return cls(free_name(projects_folder() / safe_name(name)))

    def close(self) -> None:
        self._lock.release()

    def tidy(self) -> None:
        """Delete the copies that only undo could have brought back."""
        files = [e.file for own in self.labels.classes.values() for e in own]
        files += [*self._queries(self.labels.queries), *self.labels.answers]
        used = {part for file in files for part in Path(file).parts[1:2]} | {self.labels.queries}
        self.undos, self.redos = [], []
        for folder in (self.folder / "images", self.folder / "queries"):
            for path in [] if folder.is_symlink() else folder.glob("[0-9a-f]" * 16 + "*"):
                if path.stem not in used:
                    remove(path)

    # Reading

    @property
    def choices(self) -> Choices:
        return self.state.choices

    @property
    def labels(self) -> Labels:
        return self.state.labels

    @property
    def support(self) -> dict[str, list[str]]:
        return {n: [self.resolve(e.file) for e in own] for n, own in self.labels.classes.items()}

    @property
    def queries(self) -> list[str]:
        listed = self._queries(self.labels.queries)
        return [listed[file] for file in self.labels.unlabelled(listed)]

    @property
    def listed_queries(self) -> list[str]:
        """With those that have since joined a class."""
        return list(self._queries(self.labels.queries).values())

    @property
    def answers(self) -> dict[str, str]:
        return {self.resolve(file): label for file, label in self.labels.answers.items()}

    @property
    def rejected(self) -> dict[str, str]:
        return dict.fromkeys(map(self.resolve, self.labels.rejected), NONE_OF_THESE)

    @property
    def labelled_queries(self) -> dict[str, str]:
        """Every query that the user has labelled. Its copy stands in for one that has gone."""
        listed, joined = self._queries(self.labels.queries), {}
        for name, own in self.labels.classes.items():
            for example in own:
                if ref := listed.get(example.origin) or listed.get(example.file):
                    joined[ref if os.path.exists(ref) else self.resolve(example.file)] = name
        return self.answers | self.rejected | joined

    def resolve(self, stored: str) -> str:
        return stored if os.path.isabs(stored) else os.path.normpath(self.folder / stored)

    def stored(self, ref: str) -> str:
        """Relative for what is inside the project, so that the project can move."""
        inside = ref.startswith(f"{self.folder}{os.sep}")
        return Path(ref).relative_to(self.folder).as_posix() if inside else ref

    # Slow preparation, which changes nothing that is shown and so can run on any thread

    def copy_in(self, refs: Sequence[str]) -> tuple[dict[str, Example], list[Remark]]:
        """Copies of the images that can be read, and remarks on the others."""
        examples, remarks = {}, []
        for number, (ref, found) in enumerate(zip(refs, check_images(refs), strict=True)):
            report("Copying images", number, len(refs))
            if found.problem or found.pages > 1:
                remarks.append(Remark(ref, found.problem or first_page_only(found.pages)))
            if not found.problem:
                folder = self.folder / "images" / found.digest[:16]
                copy = next(folder.glob("[!.]*"), None) or copy_image(ref, folder)
                examples[ref] = Example(file=self.stored(str(copy)), origin=self.stored(ref))
        return examples, remarks

    def lasting(self, refs: Sequence[str], scratch: str) -> list[str]:
        """Queries are referred to where they are, unless that is the cache or `scratch`."""
        passing = (f"{cache_folder()}{os.sep}", scratch)
        copies = self.copy_in([ref for ref in refs if ref.startswith(passing)])[0]
        return [self.resolve(copies[ref].file) if ref in copies else ref for ref in refs]

    # Changing

    def choose(self, **changes: Any) -> None:
        self._save(self.state.but(choices=self.choices.but(**changes)))

    def undo(self) -> None:
        self._travel(self.undos, self.redos)

    def redo(self) -> None:
        self._travel(self.redos, self.undos)

    def _travel(self, source: list[Step], target: list[Step]) -> None:
        if source:
            here = Step(source[-1].name, self.labels)
            self._save(self.state.but(labels=source[-1].labels))
            source.pop()
            target.append(here)

    def _change(self, name: str, **changes: Any) -> None:
        before, after = self.labels, self.labels.but(**changes)
        if after != before:
            self._save(self.state.but(labels=after))
            self.undos.append(Step(name, before))
            self.redos.clear()

    def _list(self, files: Iterable[str]) -> str:
        unique = tuple(dict.fromkeys(files))
        key = digest("\0".join(unique))[:16] if unique else ""
        if key not in self._lists:
            Queries(files=unique).save(queries_file(self.folder, key))
            self._lists[key] = {file: self.resolve(file) for file in unique}
        return key

    def _queries(self, key: str) -> dict[str, str]:
        """Each query as it is stored, and where that is."""
        if key not in self._lists:
            files = read_queries(self.folder, key)
            self._lists[key] = {file: self.resolve(file) for file in files}
        return self._lists[key]

    def _read(self) -> State:
        return State.read(self.folder / FILE) if (self.folder / FILE).exists() else State()

    def _save(self, state: State) -> None:
        state.save(self.folder / FILE)
        self.state = state
