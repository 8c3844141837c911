"""Classes that start from their names alone, until they have examples.

All of this is guesswork, and is kept apart from the project and its classifier. So no guess is
saved, counted or exported, unless the user accepts it as an example.
"""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from helagui.gui.state import computing
from helagui.gui.state.browsing import Listing
from helagui.gui.state.words import Words
from helagui.gui.state.workers import Worker

if TYPE_CHECKING:
    from helagui.core.classify.scores import Ranked

MOST_ENCODED = 1000
"""How many queries are encoded to find stand-ins among."""


class StandIns(QObject):
    changed = Signal()

    def __init__(self, words: Words) -> None:
        super().__init__(words)
        self.words, self.sorting, self.session = words, words.sorting, words.session
        self.names: list[str] = []
        """The classes with no examples that the user has asked to start."""
        self._found: dict[str, list[str]] = {}
        self._left_out: set[str] = set()
        self._ranked: Ranked | None = None
        self.guessed: dict[str, str] = {}
        """The queries that are guessed to be of those classes, or of the only other one."""
        self._is_finding = False
        self._found_for: object = None
        self._ranked_for: object = None
        self.worker = Worker(self, "Guessing from names")
        for ended in (self.worker.failed, self.worker.stopped):
            ended.connect(self._give_up)
        for ended in (words.worker.failed, words.worker.stopped):
            ended.connect(self._give_up_finding)
        words.worker.idle.connect(self._follow)
        self.sorting.changed.connect(self._follow)

    def start(self) -> None:
        """All the empty classes at once, as each name sharpens the others."""

        def begin() -> None:
            self.names = self._empty_classes()
            self._follow()
            self.changed.emit()

        if self._empty_classes():
            self.words.when_allowed(begin)
        else:
            self.session.announced.emit("Make a class and name it first (Ctrl+Shift+N).")

    def of(self, name: str) -> list[str] | None:
        """None unless they have been looked for."""
        if name not in self.names or name not in self._found:
            return None
        queries, given = self.sorting.queries, self.sorting.given
        return [ref for ref in self._found[name] if ref in queries and ref not in given]

    def guess(self, ref: str) -> str:
        """For an unlabelled query, where that is not for the project's own classifier to say."""
        name = self.guessed.get(ref, "")
        is_ours = name in self.names or self.sorting.is_one_class
        return name if is_ours and ref not in self.sorting.given else ""

    def accept(self, name: str, refs: list[str]) -> None:
        self.sorting.importing.label({name: refs}, self.sorting.hashes(refs))

    def leave_out(self, refs: list[str]) -> None:
        """The next best take their place."""
        self._left_out = self._left_out.union(refs)
        self._follow()

    def show_guesses(self, name: str) -> None:
        queries = self.sorting.queries
        refs = self._ranked.members(name)[::-1] if self._ranked else self.of(name) or []
        guessed = queries.table.find(refs).without(self.sorting.given)
        self.words.browsing.show_matches(Listing(f"Guessed as {name}", guessed))

    def _empty_classes(self) -> list[str]:
        return [name for name, own in self.session.project.labels.classes.items() if not own]

    def _follow(self) -> None:
        if not self.names:
            return
        self.names = [name for name in self._empty_classes() if name in self.names]
        if self.names:
            self._find()
            self._rank()
        else:
            self.worker.cancel()
            self._found, self._found_for, self._ranked_for = {}, None, None
            self._ranked, self.guessed = None, {}
        self.changed.emit()

    def _find(self) -> None:
        project, names = self.session.project.snapshot(), self.names
        rivals = [name for name, own in project.labels.classes.items() if own]
        wanted = (names, rivals, project.labels.queries, self._left_out)
        if wanted == self._found_for or self.words.worker.busy:
            return
        taken = {*self.sorting.given, *self._left_out}

        def find() -> dict[str, list[str]]:
            finder, queries = self.words.finder(project), project.listed_queries
            list(finder.features.encode(queries[:: len(queries) // MOST_ENCODED + 1]))
            return finder.stand_ins(names, queries.without(taken), rivals)

        def keep(found: dict[str, list[str]]) -> None:
            self._found, self._found_for, self._is_finding = found, wanted, False

        self._is_finding = True
        self.words.worker.submit(find, keep)

    def _rank(self) -> None:
        pile, pipeline = self.sorting.encoded, self.session.pipeline
        support = self.session.project.support | {name: self.of(name) or [] for name in self.names}
        if not (pile and pile.complete and pipeline):
            return
        if (wanted := (support, pipeline, pile.queries)) == self._ranked_for:
            return
        self._ranked_for = wanted
        # One class with examples is not alone, so "unlike these" is no answer to show.
        names = list(support) if self.sorting.is_one_class else self.names

        def rank() -> tuple["Ranked", dict[str, str]]:
            ranked = computing.guess_with_stand_ins(pile, support, pipeline.method())
            return ranked, {ref: name for name in names for ref in ranked.members(name)}

        if any(map(self.of, self.names)) and sum(map(bool, support.values())) > 1:
            self.worker.submit(rank, self._show)
        else:
            self.worker.cancel()
            self._ranked, self.guessed = None, {}

    def _show(self, found: tuple["Ranked", dict[str, str]]) -> None:
        self._ranked, self.guessed = found
        self.changed.emit()

    def _give_up_finding(self, *_: object) -> None:
        """The worker is shared, and a search that fails is no concern of ours."""
        if self._is_finding:
            self._is_finding = False
            self._give_up()

    def _give_up(self, *_: object) -> None:
        self.worker.cancel()
        self.names, self.guessed, self._ranked, self._ranked_for = [], {}, None, None
        self.changed.emit()
