"""A project's own copies of images, and the proof that they are its own."""

import json
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from helagui.core.base.files import file_digest, write
from helagui.core.images.loading import UnreadableImage, copy_image, pack_row
from helagui.core.projects.state import KEY_LENGTH

LEDGER = ".copies.jsonl"


class Copies:
    """Each is images/KEY/NAME. The folder may hold a user's files too, whatever they are called."""

    def __init__(self, project: Path) -> None:
        self.project = project

    def of(self, ref: str, digest: str, twins: int = 0) -> Path:
        """A copy of an image whose content has this hash, made unless there is one.

        So many `twins` come before it, each of which has a copy of its own.
        """
        folder = self.project / "images" / digest[:KEY_LENGTH]
        files = (file for file in sorted(folder.glob("[!.]*")) if file.is_file())
        same = [file for file in files if pack_row(ref) or file_digest(file) == digest]
        if len(same) > twins:
            return same[twins]
        file = copy_image(ref, folder)
        with self._ledger.open("a") as ledger:
            entry = [file.relative_to(self.project).as_posix(), made := file_digest(file)]
            ledger.write("\n" + json.dumps(entry))
        if made != digest and not pack_row(ref):
            raise UnreadableImage(ref, "it changed while it was being copied")
        return file

    def tidy(self, used: Collection[str]) -> None:
        """Delete the unused copies that the ledger lists, if they are still as they were made."""
        entries = self._entries()
        for name in entries.keys() - used:
            file = self.project / name
            with suppress(OSError):
                if not file.is_symlink() and file_digest(file) == entries[name]:
                    file.unlink()
                    file.parent.rmdir()
        kept = [entry for entry in entries.items() if entry[0] in used]
        if len(kept) < len(entries):
            write(self._ledger, "\n".join(map(json.dumps, kept)))

    def _entries(self) -> dict[str, str]:
        entries = {}
        for line in self._ledger.read_bytes().splitlines() if self._ledger.exists() else []:
            with suppress(ValueError, TypeError):  # A crash may have cut a line short.
                name, digest = json.loads(line)
                if Path(name).parts[:1] == ("images",) and ".." not in Path(name).parts:
                    entries[name] = digest
        return entries

    @property
    def _ledger(self) -> Path:
        return self.project / LEDGER
