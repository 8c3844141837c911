"""Finding images by words, whichever encoder classifies them."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from helagui.core.base.errors import UserError
from helagui.core.base.files import valid_text
from helagui.core.base.progress import batches, report
from helagui.core.classify.similarity import Matches
from helagui.core.features.encoder import Encoder
from helagui.core.features.matrix import FeatureMatrix
from helagui.core.images.refs import Refs, RefTable

STAND_INS = 5
PROMPT = "a photo of a {}"


def require_words(text: str) -> None:
    if not any(map(str.isalnum, text)):
        raise UserError("Give some words to search for.")


class UnitMatrix(FeatureMatrix):
    """Features of length 1, so that a search is one product with no copy."""

    def encode(self, refs: Refs) -> Iterator[Refs]:
        for part in super().encode(refs):
            self._rows[part.rows] = normalize(self[part]).to(self._rows.dtype)
            yield part

    def cosines(self, refs: Refs, directions: Tensor) -> np.ndarray:
        """Of images that have been encoded, with (K, D): (N, K)."""
        if not refs:
            return np.empty((0, len(directions)))
        rows = self._rows[: refs.rows.max() + 1]
        products = [rows @ unit for unit in normalize(directions).to(rows.dtype)]
        return torch.stack(products, 1).float().numpy()[refs.rows]


class WordSearch:
    """A pile as an encoder with a text tower sees it.

    Fill it with `features.encode(refs)`. Meanwhile, it searches the images that are ready.
    """

    def __init__(self, encoder: Encoder, table: RefTable) -> None:
        if not encoder.family.has_text_tower:
            raise UserError(f"{encoder.card.title} cannot search by words.")
        self.features = UnitMatrix(encoder, table)

    def search(self, words: str, refs: Refs, most: int | None = None) -> Matches:
        require_words(words)
        refs = refs[self.features.has(refs)]
        scores = self.features.cosines(refs, self._directions([words]))
        return Matches.ranked(refs, scores[:, 0], most)

    def stand_ins(
        self, names: Sequence[str], refs: Refs, rivals: Collection[str] = ()
    ) -> dict[str, list[str]]:
        """Images to serve as examples of classes that have only a name. They are guesses.

        Each class gets those that its name suits best, by the widest margin over the other names
        and the `rivals`, which name the classes that have examples. A name that suits no image
        best gets none. Leave out of `refs` whatever the user has labelled.
        """
        refs, every = refs[self.features.has(refs)], list(dict.fromkeys([*names, *rivals]))
        if not (refs and names):
            return {name: [] for name in names}
        scores = self.features.cosines(refs, self._directions([PROMPT.format(n) for n in every]))
        winners, margins = scores.argmax(1), scores.max(1)
        if len(every) > 1:
            margins -= np.partition(scores, -2)[:, -2]
        won = {name: winners == every.index(name) for name in names}
        return {
            name: list(Matches.ranked(refs[own], margins[own], STAND_INS).files)
            for name, own in won.items()
        }

    @cached_property
    def _tower(self) -> Callable[[Sequence[str]], Tensor]:
        report("Loading the text tower")
        return self.features.encoder.family.text_tower()

    def _directions(self, texts: Sequence[str]) -> Tensor:
        return torch.cat([self._tower(list(map(valid_text, part))) for part in batches(texts, 16)])
