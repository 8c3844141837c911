"""A project's own copies of images, and the proof that they are its own."""

import json
from collections.abc import Collection, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path

from helagui.core.base.files import file_digest, replacing, write
from helagui.core.base.progress import report
from helagui.core.data.layouts.archives import by_archive
from helagui.core.images.loading import UnreadableImage, copy_image, pack_row, save_copy
from helagui.core.projects.state import KEY_LENGTH

LEDGER = ".copies.jsonl"
IMAGES, UNZIPPED = "images", "unzipped"


class Copies:
    """Each is images/KEY/NAME, or unzipped/ZIP/PATH.

    Those folders may hold a user's files too, whatever they are called.
    """

    def __init__(self, project: Path) -> None:
        self.project = project

    def of(self, ref: str, digest: str, twins: int = 0) -> Path:
        """A copy of an image whose content has this hash, made unless there is one.

        So many `twins` come before it, each of which has a copy of its own.
        """
        folder = self.project / IMAGES / digest[:KEY_LENGTH]
        files = (file for file in sorted(folder.glob("[!.]*")) if file.is_file())
        same = [file for file in files if pack_row(ref) or file_digest(file) == digest]
        if len(same) > twins:
            return same[twins]
        file = copy_image(ref, folder)
        if self._note(file) != digest and not pack_row(ref):
            raise UnreadableImage(ref, "it changed while it was being copied")
        return file

    def of_unzipped(self, refs: Sequence[str]) -> dict[str, str]:
        """Copies of those that were unpacked from zips, in the folders that they had there."""
        copies = {}
        for root, files in by_archive(refs).items():
            folder = self._folder_for(root, files)
            for number, file in enumerate(files):
                report("Copying images", number, len(files))
                if not (folder / file).exists():
                    with replacing(folder / file) as scratch:
                        save_copy(str(root / file), scratch)
                    self._note(folder / file)
                copies[str(root / file)] = str(folder / file)
        return copies

    def tidy(self, used: Collection[str]) -> None:
        """Delete the unused copies that the ledger lists, if they are still as they were made."""
        entries = self._entries()
        for name in entries.keys() - used:
            file = self.project / name
            with suppress(OSError):
                if not file.is_symlink() and file_digest(file) == entries[name]:
                    file.unlink()
                    for folder in Path(name).parents[:-2]:  # Up to the first that is not empty.
                        (self.project / folder).rmdir()
        kept = [entry for entry in entries.items() if entry[0] in used]
        if len(kept) < len(entries):
            write(self._ledger, "\n".join(map(json.dumps, kept)))

    def _folder_for(self, root: Path, files: Sequence[str]) -> Path:
        """Named after the zip, unless another of that name has left other pictures there."""

        def has_room(folder: Path) -> bool:
            taken = (file for file in files if (folder / file).exists())
            return all(file_digest(folder / file) == file_digest(root / file) for file in taken)

        names = (root.name if number == 1 else f"{root.name}-{number}" for number in count(1))
        return next(filter(has_room, (self.project / UNZIPPED / name for name in names)))

    def _note(self, file: Path) -> str:
        """Enter a new copy in the ledger. Returns its hash."""
        digest = file_digest(file)
        with self._ledger.open("a") as ledger:
            ledger.write("\n" + json.dumps([file.relative_to(self.project).as_posix(), digest]))
        return digest

    def _entries(self) -> dict[str, str]:
        entries = {}
        for line in self._ledger.read_bytes().splitlines() if self._ledger.exists() else []:
            with suppress(ValueError, TypeError):  # A crash may have cut a line short.
                name, digest = json.loads(line)
                top, *rest = Path(name).parts
                if top in (IMAGES, UNZIPPED) and ".." not in rest:
                    entries[name] = digest
        return entries

    @property
    def _ledger(self) -> Path:
        return self.project / LEDGER
