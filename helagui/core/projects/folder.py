"""A project's folder, held open: its lock, its state on disk, its copies and its history."""

import errno
import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

from filelock import FileLock, Timeout

from helagui.core.base.errors import UserError
from helagui.core.base.files import free_name, safe_name
from helagui.core.base.home import cache_folder, projects_folder
from helagui.core.base.progress import report
from helagui.core.data.dataset import Remark, first_page_only
from helagui.core.images.identity import check_images
from helagui.core.images.loading import UnreadableImage
from helagui.core.projects.contents import Contents
from helagui.core.projects.copies import Copies
from helagui.core.projects.state import FILE, Example, Labels, State
from helagui.core.projects.unopened import holds_other_files

READ_ONLY = (
    "This project's folder is read-only, so you can look and export, but not label. To work on it, "
    "copy the folder to another place."
)


class Step(NamedTuple):
    name: str
    labels: Labels


class ProjectFolder(Contents):
    """Every change is on disk before it is in memory, so whatever was shown survives a crash."""

    def __init__(self, folder: Path) -> None:
        """Open the project in a folder, or start one in a folder that is new or empty."""
        if (folder / FILE).exists():
            State.read(folder / FILE)  # Refuse a newer project before touching its folder.
        elif holds_other_files(folder):
            raise UserError(f"{folder} holds other files. A project needs a folder of its own.")
        folder.mkdir(parents=True, exist_ok=True)
        self._lock = FileLock(folder.absolute() / ".lock", thread_local=False)
        self.is_read_only = False
        """Then its choices can change for as long as it is open, and its labels cannot."""
        try:
            self._lock.acquire(timeout=0)
        except Timeout:
            raise UserError(f"{folder.name} is open in another window. Use that one.") from None
        except OSError as error:
            is_refusal = error.errno in (errno.EACCES, errno.EPERM, errno.EROFS)
            if not (is_refusal and (folder / FILE).exists()):
                raise
            self.is_read_only = True
        try:
            super().__init__(folder)
            if not (folder / FILE).exists():
                self._save(self.state)
        except BaseException:
            self.close()
            raise
        self.runs, self.results = self.folder / "runs", self.folder / "results"
        self.undos: list[Step] = []
        self.redos: list[Step] = []
        self._copies = Copies(self.folder)

    @classmethod
    def new(cls, name: str) -> Self:
        return cls(free_name(projects_folder() / safe_name(name)))

    def close(self) -> None:
        self._lock.release()

    def tidy(self) -> None:
        """Delete what only undo could have brought back."""
        if self.is_read_only:
            return
        labels = self.labels
        used = {example.file for _, example in self.examples()}
        parts = tuple(key for batch in labels.batches for key in batch)
        used.update(map(self.stored, self.lists.joined(parts)), labels.answers, labels.tests)
        self.undos, self.redos = [], []
        self._copies.tidy(used)
        self.lists.tidy(parts)

    # Slow preparation, which changes nothing that is shown and so can run on any thread

    def copy_in(
        self, refs: Sequence[str], each_apart: bool = False
    ) -> tuple[dict[str, Example], list[Remark]]:
        """Copies of the images that can be read, and remarks on the others.

        Identical images share a copy, unless they are to be counted `each_apart`.
        """
        self.require_writable()
        examples, remarks, seen = {}, [], Counter[str]()
        for number, (ref, found) in enumerate(zip(refs, check_images(refs), strict=True)):
            report("Copying images", number, len(refs))
            if found.problem:
                remarks.append(Remark(ref, found.problem))
                continue
            try:
                file = self.stored(str(self._copies.of(ref, found.digest, seen[found.digest])))
            except UnreadableImage as error:
                remarks.append(Remark(ref, error.reason))
                continue
            if each_apart:
                seen[found.digest] += 1
            if found.pages > 1:
                remarks.append(Remark(ref, first_page_only(found.pages)))
            examples[ref] = Example(file=file, origins=(self.stored(ref),))
        return examples, remarks

    def lasting(self, refs: Sequence[str], scratch: str) -> list[str]:
        """Images are referred to where they are, unless that is the cache or `scratch`."""
        self.require_writable()
        unzipped = self._copies.of_unzipped(refs)
        refs = [unzipped.get(ref, ref) for ref in refs]
        passing = (f"{cache_folder()}{os.sep}", scratch)
        copies = self.copy_in([ref for ref in refs if ref.startswith(passing)], True)[0]
        return [self.resolve(copies[ref].file) if ref in copies else ref for ref in refs]

    def require_writable(self) -> None:
        if self.is_read_only:
            raise UserError(READ_ONLY)

    # Changing

    def choose(self, **changes: Any) -> None:
        self._save(self.state.but(choices=self.choices.changed(**changes)))

    def set_review(self, **changes: Any) -> None:
        self._save(self.state.but(review=self.review.but(**changes)))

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

    def _save(self, state: State) -> None:
        if not self.is_read_only:
            state.save(self.folder / FILE)
        elif state.labels != self.labels:
            raise UserError(READ_ONLY)
        self.state = state
