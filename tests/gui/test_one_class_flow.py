"""From good images alone, and on to a second class."""

from pathlib import Path

from helagui.core import load_classifier
from helagui.gui.panes.support.query_views import MOST_UNLIKE, ONLY_UNKNOWN, query_mark, view_titles


def test_one_class_and_then_two(
    open_workspace, tmp_path, write_classes, wait, pick, drop, answer_dialogs
):
    space = open_workspace()
    pane, sorting, session = space.pane("Support"), space.sorting, space.session
    queries, examining = pane.queries, pane.examining

    def images(folder, name, count, seed):
        return sorted(
            map(str, (write_classes(tmp_path / folder, [name], count, seed) / name).glob("*"))
        )

    ants, bees = images("pile", "ant", 6, 1), images("pile", "bee", 4, 1)
    session.choose(mask="top:0.5")  # It needs two classes, and must not stand in the way of one.
    session.edit(lambda project: project.add_queries(ants + bees))
    drop(pane.classes.zone, [write_classes(tmp_path / "good", ["ant"], 10) / "ant"])
    wait(lambda: sorting.is_complete and examining.health)
    assert [query_mark(sorting, ref).caption for ref in ants + bees] == ["Like"] * 6 + [
        "Unlike"
    ] * 4
    assert view_titles(queries.browsing)[ONLY_UNKNOWN] == "Unlike these (4)"
    assert (queries.cuts.doubt.isHidden(), len(examining.health.verdicts)) == (True, 10)
    assert queries.cuts.minimumSizeHint().width() < 450  # Or the window would have to grow.

    boxes = (space.choices.head, space.choices.parameters, space.choices.masks)
    assert all("needs two classes" in box.toolTip() and not box.isEnabled() for box in boxes)

    pick(queries.view, MOST_UNLIKE)
    scores = [sorting.ranked.guess(ref).novelty for ref in queries.grid.refs]
    assert (len(scores), scores) == (10, sorted(scores, reverse=True))
    assert Path(queries.grid.refs[0]).parent.name == "bee"
    queries.grid.select_row(0)
    wait(lambda: space.inspector.verdict.text().startswith("Unlike these"))
    session.choose(keep=0.5)
    assert sorting.ranked.counts[""] > 4

    model = answer_dialogs(tmp_path / "model.safetensors")
    pane.exports.classifier(".safetensors")
    wait(model.exists)
    assert (
        load_classifier(model).predict(ants + bees).answers.count("ant")
        == sorting.ranked.counts["ant"]
    )

    session.choose(keep=1)
    drop(pane.classes.zone, [write_classes(tmp_path / "more", ["bee"], 4) / "bee"])
    wait(lambda: sorting.is_complete and not sorting.ranked.is_one_class)
    assert [query_mark(sorting, ref).caption for ref in ants + bees] == ["ant"] * 6 + ["bee"] * 4
    assert not queries.cuts.doubt.isHidden()
    assert all(box.isEnabled() for box in boxes)


def test_the_review_shows_what_is_unlike(
    open_workspace, tmp_path, write_classes, wait, drop, vit_weights
):
    space = open_workspace()
    pane, session = space.pane("Support"), space.session
    queries, review = pane.queries, pane.queries.review
    session.choose(encoder=f"dinov2-small-layers@{vit_weights}")
    good = write_classes(tmp_path / "good", ["ant"], 3, noise=3) / "ant"
    odd = write_classes(tmp_path / "pile", ["bee"], 1) / "bee/00.png"
    session.edit(lambda project: project.add_queries([str(odd)]))
    drop(pane.classes.zone, [good])
    wait(lambda: space.sorting.is_complete)
    queries.reviewing.click()
    wait(lambda: review.picture.overlay and review.options.options)
    assert [option.share for option in review.options.options] == [None, None]
    review.heat.click()
    assert review.picture.overlay is None
