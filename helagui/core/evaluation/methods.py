"""Which results are of one method, and so differ only in their episodes and training seeds."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter

from helagui.core.base.errors import listing
from helagui.core.evaluation.results import Summary

_WAYS_TO_TELL_APART: tuple[Callable[[Summary], str], ...] = (
    lambda summary: summary.place.parent.name,
    lambda summary: summary.place.as_posix(),
    lambda summary: f"weights {summary.encoder_fingerprint[:8]}",
)


def by_method(
    summaries: Iterable[Summary], title: Callable[[Summary], str] = attrgetter("method")
) -> dict[str, list[Summary]]:
    """The results of each method, under a name that no other has. None is left out.

    A title is not enough: two runs, weights files or training sets may go by the same one.
    """
    titled = defaultdict(list)
    for summary in summaries:
        titled[title(summary)].append(summary)
    methods = {}
    for name, namesakes in titled.items():
        origins = _grouped(namesakes, attrgetter("pretrained_on", "training_fingerprint"))
        groups = [group for origin in origins for group in _separate_weights(origin)]
        if len(groups) == 1:
            methods[name] = groups[0]
        else:
            notes = _telling_notes(groups)
            methods |= {f"{name} [{n}]": group for n, group in zip(notes, groups, strict=True)}
    return methods


def one_a_seed(summaries: Iterable[Summary], episodes_key: str) -> list[Summary]:
    """Of one method's results on some episodes. Any two with one seed have the same weights."""
    return list({s.training_seed: s for s in summaries if s.episodes_key == episodes_key}.values())


def _separate_weights(summaries: list[Summary]) -> list[list[Summary]]:
    """Where a seed was trained twice, each sweep's folder is a method, and then each repeat."""
    if len(_repeats(summaries)) == 1:
        return [summaries]
    folders = _grouped(summaries, lambda summary: summary.place.parent)
    return [group for folder in folders for group in _repeats(folder)]


def _repeats(summaries: list[Summary]) -> list[list[Summary]]:
    """The first weights for each seed, then the second, and so on."""
    weights: dict[object, list[str]] = defaultdict(list)

    def number(summary: Summary) -> int:
        slot = (summary.fingerprint, summary.training_seed, summary.switches)
        known = weights[slot if summary.trained_on else None]
        if summary.encoder_fingerprint not in known:
            known.append(summary.encoder_fingerprint)
        return known.index(summary.encoder_fingerprint)

    return _grouped(summaries, number)


def _telling_notes(groups: Sequence[list[Summary]]) -> list[str]:
    for describe in _WAYS_TO_TELL_APART:
        notes = [listing(sorted(set(map(describe, group))), 2) for group in groups]
        if all(notes) and len(set(notes)) == len(groups):
            return notes
    return [str(number + 1) for number in range(len(groups))]


def _grouped(summaries: list[Summary], key: Callable[[Summary], object]) -> list[list[Summary]]:
    groups = defaultdict(list)
    for summary in summaries:
        groups[key(summary)].append(summary)
    return list(groups.values())
