from dataclasses import replace

import numpy as np
import pytest
import torch

from helagui.core import HEADS, Protocol, UserError, compare, evaluate, load_encoder
from helagui.core.classify.heads.declaration import Head
from helagui.core.data.episodes import sample_episodes
from helagui.core.data.unbalanced import draw_counts
from helagui.core.evaluation.results import read_results

UNBALANCED = Protocol(shots=2, queries=6, episodes=40, dirichlet=2)


def test_the_shares_are_those_of_a_dirichlet():
    counts = draw_counts(np.random.default_rng(0), 2, 5, 15, 20_000)
    assert (counts.sum(1) == 75).all()
    assert counts.mean(0) == pytest.approx(15, abs=0.2)
    assert (counts / 75).var(0) == pytest.approx(0.2 * 0.8 / 11, rel=0.05)


@pytest.mark.parametrize("grouped", [False, True])
def test_each_query_is_of_its_stated_class_and_no_relative_of_an_example(tiles, grouped):
    if grouped:
        items = [item._replace(group=str(n // 2)) for n, item in enumerate(tiles.items)]
        tiles = replace(tiles, items=items)
    episodes = sample_episodes(tiles, UNBALANCED)
    names, labels = np.array(list(tiles.members)), np.array([item.label for item in tiles.items])
    assert (labels[episodes.queries] == names[episodes.true_classes]).all()
    counts = [np.bincount(truth.ravel(), minlength=5) for truth in episodes.truth]
    assert np.std(counts) > 2.5
    for support, queries in zip(episodes.support, episodes.queries, strict=True):
        assert len(np.unique(queries)) == 30
        assert not np.isin(queries // (1 + grouped), support // (1 + grouped)).any()
    first = sample_episodes(tiles, UNBALANCED.but(episodes=3))
    assert (first.truth == episodes[:3].truth).all()


def test_classes_too_small_for_the_shares_are_refused_with_a_number_that_fits(tiles):
    with pytest.raises(UserError, match=r"has 20 images to spare\. 7 queries a class would fit"):
        sample_episodes(tiles, UNBALANCED.but(queries=15))
    assert sample_episodes(tiles, UNBALANCED.but(queries=7)).queries.shape == (40, 5, 7)


def test_a_kept_result_is_scored_by_its_own_truth(tiles, cli, tmp_path):
    choices = ["--encoder", "pixels", "--shots", 2, "--queries", 6, "--episodes", 40, "--json"]
    for head in ("cosine", "pt-map"):
        cli(
            "evaluate",
            tiles.source.root,
            *choices,
            "--head",
            head,
            "--dirichlet",
            2,
            "--project",
            tmp_path,
        )
    plain, forced = read_results(tmp_path)[0]
    assert "unbalanced by Dirichlet(2)" in plain.summary.sentence
    counts = plain.confusion_counts()[1]
    assert plain.summary.accuracy > 90
    assert plain.summary.accuracy == pytest.approx(plain.scores.mean())
    assert plain.summary.accuracy == pytest.approx(100 * counts.trace() / counts.sum())
    gain = compare(forced, plain)
    assert gain.mean == pytest.approx(forced.summary.accuracy - plain.summary.accuracy)
    assert gain.verdict == "hurts"
    assert [
        row["dirichlet"] for row in cli("results", "--project", tmp_path, "--json")["rows"]
    ] == [2, 2]


def test_a_balanced_protocol_is_stored_as_it_always_was():
    assert "dirichlet" not in Protocol().text()
    assert Protocol.checked(UNBALANCED.model_dump()) == UNBALANCED


def test_a_transductive_head_cannot_read_the_classes_from_the_order(tiles, monkeypatch):
    def by_place(support):
        return lambda queries: torch.eye(5).repeat_interleave(6, 0).expand(len(queries), -1, -1)

    monkeypatch.setitem(HEADS._entries, "place", Head("Place", by_place, sees_queries=True))
    result = evaluate(tiles, load_encoder("pixels"), UNBALANCED.but(dirichlet=None), "place")
    assert result.summary.accuracy == pytest.approx(20, abs=4)
