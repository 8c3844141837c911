"""What can be asked of a pile before it has any labels, each in one call.

Each takes a `scale`, `channels` and a `projection` as its `reading`.
"""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from helagui.core.base.errors import UserError, listing
from helagui.core.classify.clusters import find_clusters, require_count
from helagui.core.classify.similarity import Matches, find_similar
from helagui.core.classify.words import WordSearch, require_words
from helagui.core.data.imports import Paths, gather_images, gather_queries
from helagui.core.data.layouts.folders import no_images
from helagui.core.features.encoder import Encoder
from helagui.core.features.loading import load_encoder
from helagui.core.features.matrix import FeatureMatrix
from helagui.core.features.names import DEFAULT_ENCODER, WORDS_ENCODER
from helagui.core.images.image_options import ImageOptions
from helagui.core.images.refs import Refs, RefTable

log = logging.getLogger(__name__)


class Match(NamedTuple):
    file: str
    score: float
    """A cosine. It ranks the images, and is no probability."""


class Found(NamedTuple):
    matches: list[Match]
    """The best first."""
    skipped: dict[str, str]
    """Why each file that is left out could not be read."""


class Clustered(NamedTuple):
    clusters: list[list[str]]
    """The largest first, each with its best examples first: typical, but varied."""
    skipped: dict[str, str]


def cluster(
    images: Paths,
    count: int | None = None,
    encoder: str | Path | Encoder | None = None,
    **reading: str | None,
) -> Clustered:
    """Groups of like images. Unless told their `count`, it chooses one."""
    require_count(count)
    refs = _pile(images)
    features = FeatureMatrix(_prepared(encoder or DEFAULT_ENCODER, refs, reading), refs.table)
    _encode(features, refs)
    return Clustered([list(own) for own in find_clusters(features, refs, count)], features.problems)


def search(words: str, images: Paths, most: int | None = None, **reading: str | None) -> Found:
    """The images by how well some words describe them."""
    require_words(words)
    refs = _pile(images)
    finder = _word_search(refs, reading)
    return _found(finder.search(words, refs, most), finder.features)


def similar(
    image: str | Path,
    images: Paths,
    most: int | None = None,
    encoder: str | Path | Encoder | None = None,
    **reading: str | None,
) -> Found:
    """The other `images` by their likeness to one."""
    refs = _pile(images)
    features = FeatureMatrix(_prepared(encoder or DEFAULT_ENCODER, refs, reading), refs.table)
    _encode(features, refs)
    return _found(find_similar(features, refs, str(Path(image).absolute()), most), features)


def examples_from_names(
    classes: Sequence[str] | Mapping[str, Paths], images: Paths, **reading: str | None
) -> dict[str, list[str]]:
    """A support set in which each class with no examples has the `images` that suit its name."""
    if isinstance(classes, str):
        raise UserError("Give the classes as a list of names.")
    given = classes if isinstance(classes, Mapping) else dict.fromkeys(classes, ())
    support = {name: gather_images(paths) for name, paths in given.items()}
    if not (names := [name for name, own in support.items() if not own]):
        return support
    refs = _pile(images).without(ref for own in support.values() for ref in own)
    support |= _word_search(refs, reading).stand_ins(names, refs, rivals=support)
    if unmatched := [name for name in names if not support[name]]:
        log.warning("No image is best described as %s.", listing(unmatched))
    return support


def _pile(images: Paths) -> Refs:
    refs, passed = gather_queries(images)
    if not refs:
        raise no_images("what was given", passed)
    return RefTable().add(refs)


def _prepared(
    encoder: str | Path | Encoder, refs: Refs, reading: Mapping[str, str | None]
) -> Encoder:
    """With no examples, the pile itself settles the brightness scale and the channels."""
    options = ImageOptions.checked({name: value for name, value in reading.items() if value})
    if not isinstance(encoder, Encoder):
        encoder = load_encoder(encoder)
    return encoder.prepared_for(refs, options.over(encoder.options))


def _word_search(refs: Refs, reading: Mapping[str, str | None]) -> WordSearch:
    finder = WordSearch(_prepared(WORDS_ENCODER, refs, reading), refs.table)
    _encode(finder.features, refs)
    return finder


def _encode(features: FeatureMatrix, refs: Refs) -> None:
    if not list(features.encode(refs)):
        raise UserError("None of the images could be read.")


def _found(matches: Matches, features: FeatureMatrix) -> Found:
    return Found(list(map(Match, matches.files, matches.scores.tolist())), features.problems)
