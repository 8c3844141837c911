import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from helagui.core import Protocol, evaluate, load_encoder, open_dataset
from helagui.core.evaluation.intervals import accuracy
from helagui.core.evaluation.methods import by_method
from helagui.core.evaluation.results import Result, read_results
from helagui.core.evaluation.searching import matching
from helagui.core.evaluation.shots import shot_curves
from helagui.core.export.result_tables import result_table
from helagui.core.runs.folder import Run
from helagui.core.runs.planning import plan_run
from helagui.core.runs.titles import RunTitles

RELEASED = Path(__file__).parents[2] / "fixtures/format-1/project"


@pytest.fixture(scope="module")
def plain(tiles):
    return evaluate(tiles, load_encoder("pixels"), Protocol(split="test", episodes=60), "prototype")


@pytest.fixture
def result(tiles, plain):
    """As if a preset had been trained on some data, and got a share of the queries right."""

    def make(preset="quick", right=0.6, on="FC100", test=None, shots=5, **changes):
        plan = plan_run(tiles, preset, changes)
        weights = f"{preset}{sorted(changes.items())}{on}"
        draws = np.random.default_rng(list(weights.encode())).random(plain.predicted.shape)
        predicted = (np.arange(5)[:, None] + (draws > right)) % 5
        score = accuracy(predicted)
        summary = plain.summary.but(
            dataset=test or on,
            fingerprint=test or on,
            protocol=plain.summary.protocol.but(shots=shots),
            encoder=f"/p/runs/{weights}",
            encoder_title=plan.label,
            encoder_fingerprint=weights,
            trained_on=on,
            training_fingerprint=on if test else "",
            training_seed=plan.settings.seed,
            switches=(plan.settings.attention, plan.settings.divergence),
            head=plan.settings.head,
            accuracy=score.mean,
            ci95=score.ci95,
        )
        return Result(summary.of_run(plan), plain.arrays | {"predicted": predicted})

    return make


def names(results):
    return [row[0] for row in result_table(results, "paper").rows]


def test_methods_go_by_their_published_names_and_by_only_what_differs(result):
    assert names([result(steps=9), result("protonet", steps=9)]) == ["HELA-VFA", "ProtoNet"]
    assert names([result(steps=9), result("paper", steps=9, seed=1)]) == [
        "HELA-VFA (quick)",
        "HELA-VFA (paper)",
    ]
    assert names([result(baseline="maml", losses={})]) == ["MAML"]
    grid = [result(steps=9, epochs=2, seed=n, jitter=value) for n, value in enumerate((0, 0.5))]
    assert names(grid) == ["HELA-VFA (jitter=0)", "HELA-VFA (jitter=0.5)"]


def test_backbones_are_told_apart_in_their_own_column(result):
    runs = [result(), result(seed=1, width=64, growth=[1, 2.5, 5, 10])]
    assert [row[:2] for row in result_table(runs, "paper").rows] == [
        ["HELA-VFA", "ResNet-12 (16-32-64-128)"],
        ["HELA-VFA", "ResNet-12"],
    ]
    assert by_method(runs)[1].title == "HELA-VFA on ResNet-12"


def test_seeds_are_averaged_and_a_lone_one_is_named(result):
    seeds = [result(seed=n, threads=n) for n in range(3)]
    scores = [own.summary.accuracy for own in seeds]
    sheet = result_table([*seeds, result("protonet", seed=1)], "paper")
    assert sheet.rows[0][-1] == f"{np.mean(scores):.1f} ± {np.std(scores, ddof=1):.1f} (3 seeds)"
    assert sheet.rows[1][-1].endswith("(seed 1 only)")


def test_model_files_do_not_say_how_they_were_trained_and_are_never_averaged(result):
    files = [result(seed=n) for n in range(2)]
    assert len(names([Result(r.summary.but(recipe=None), r.arrays) for r in files])) == 2


def test_one_recipe_and_one_run_are_each_one_row_across_data_sets(result):
    own = [result(on=data) for data in ("CIFAR-FS", "FC100")]
    (row,) = result_table(own, "paper").rows
    assert all("±" in cell for cell in row[-2:])
    rows = result_table([*own, result(on="CIFAR-FS", test="FC100")], "paper").rows
    assert [(row[2], "±" in row[3], "±" in row[4]) for row in rows] == [
        ("CIFAR-FS", True, True),
        ("the tested data set", False, True),
    ]


def test_the_best_is_bold_and_one_that_is_not_clearly_worse_is_underlined(result):
    runs = [result(right=0.8), result("protonet", 0.8), result("pretrain", 0.6)]
    nearly = runs[0].predicted[::-1].copy()  # As often right, on other queries, but for a few.
    nearly[0] = 0
    summary = runs[1].summary.but(accuracy=accuracy(nearly).mean)
    runs[1] = Result(summary, runs[1].arrays | {"predicted": nearly})
    leak = result("paper", 0.99)
    runs.append(Result(leak.summary.but(seen_classes=["a"]), leak.arrays))
    sheet = result_table(runs, "paper")
    standings = [sheet.standing(row, 2) for row in range(4)]
    assert standings[int(runs[1].summary.accuracy > runs[0].summary.accuracy)] == "best"
    assert (sorted(standings[:2]), standings[2:]) == (["best", "tied"], ["", ""])
    assert sheet.rows[3][2].endswith("(trained on tested classes)")
    text = sheet.sorted_by("Method").latex()
    assert (text.count(r"\textbf{"), text.count(r"\underline{")) == (1, 1)
    assert "5-way, test classes, 15 queries, 60 episodes, episode seed 0" in text


def test_always_giving_one_answer_is_clearly_worse_even_on_three_classes(tmp_path, write_classes):
    three = open_dataset(write_classes(tmp_path, "abc", 20))
    good = evaluate(three, load_encoder("pixels"), Protocol(episodes=60), "prototype")
    first_class = good.arrays["classes"].argmin(1)[:, None, None]
    arrays = good.arrays | {"predicted": np.broadcast_to(first_class, good.predicted.shape)}
    constant = Result(good.summary.but(head="cosine", accuracy=100 / 3), arrays)
    sheet = result_table([good, constant], "paper")
    assert sorted(sheet.standing(row, len(sheet.columns) - 1) for row in range(2)) == ["", "best"]


def test_every_published_row_can_be_shown_and_none_is_marked_best(result):
    everything = result_table([], "paper", reported=True)
    counts = [sum(bool(row[column]) for row in everything.rows) for column in (2, 4, 6, 8)]
    assert counts == [11 + 4, 15, 21, 18]
    rows = {(row[0], row[1]): row[2:] for row in everything.rows}
    assert rows["MAML (reported)", "Conv-4"][:3] == ["58.9", "71.5", ""]
    assert rows["AssoAlign (reported)", "ResNet-18"][2:4] == ["45.8 ± 0.5", "59.7 ± 0.6"]
    assert r"\textbf" not in everything.latex()
    sheet = result_table([result()], "paper", reported=True, words="quick hela-vfa")
    assert sheet.rows[1:] == [["HELA-VFA (reported)", "ResNet-12", "69.1 ± 0.2"]]


def test_published_figures_stay_out_of_a_column_of_another_task(result):
    sheet = result_table([result(), result(shots=3)], "paper", reported=True)
    assert {row[2] for row in sheet.rows[1:]} == {""}


def test_unbalanced_queries_are_named_and_compare_with_no_published_figure(result):
    own = result()
    skewed = own.summary.but(protocol=own.summary.protocol.but(dirichlet=2))
    sheet = result_table([own, Result(skewed, own.arrays)], "paper", reported=True)
    assert list(sheet.headings.values())[-1].text == "5-shot, unbalanced by Dirichlet(2)"
    assert {row[-1] for row in sheet.rows[1:]} == {""}


def test_the_ablation_table_is_in_the_papers_order_for_each_recipe(result):
    runs = [result(attention=False, divergence="kl", steps=9), result(steps=9), result(steps=7)]
    rows = result_table(runs, "ablation", reported=True).records()
    column = "FC100 5-way 5-shot, 60 episodes"
    assert [bool(row[column]) for row in rows] == [True, False, False, True, False, False]
    assert [rows[3][name] for name in ("Configuration", "Recipe", "FC100 5-shot (reported)")] == [
        "No attention + KL",
        "HELA-VFA",
        "63.5 ± 0.7",
    ]


def test_results_are_found_by_preset_and_setting(result, plain):
    runs = [result(), result(attention=False), plain]
    assert matching(runs, "QUICK 5-shot") == runs[:2]
    assert matching(runs, "-attention=false 60") == [runs[0], plain]


@pytest.mark.parametrize("layout", ["rows", "paper"])
def test_pretraining_is_named_in_the_table_itself(plain, layout):
    pretrained = Result(plain.summary.but(pretrained_on="LVD-142M"), plain.arrays)
    assert "LVD-142M" in result_table([pretrained], layout).rows[0]


def test_curves_join_only_episodes_that_differ_in_their_shots(result):
    runs = [result(shots=5), result(shots=1), result(shots=1, seed=1), result(on="CUB")]
    first, _second = shot_curves(runs).values()
    assert [(point.shots, point.seeds) for point in first["HELA-VFA"]] == [(1, 2), (5, 1)]


def test_a_released_run_is_one_row_with_its_old_and_new_results(tmp_path):
    project = shutil.copytree(RELEASED, tmp_path / "p")
    run = Run(project / "runs/digits")
    assert RunTitles().of([run]) == {run: "HELA-VFA, Handwritten digits"}
    made = evaluate(run.plan.data.open().check(), load_encoder(run.path), Protocol(episodes=3))
    made.save(project / "results")
    results = matching(read_results(project)[0], "width=4")
    assert (len(results), names(results)) == (2, ["HELA-VFA up to step 7"])


def test_renaming_from_the_command_line(tiles, trained, tmp_path, cli):
    project = tmp_path / "p"
    run = shutil.copytree(trained, project / "runs/a")

    def measure(head=None, shots=5):
        test = Protocol(episodes=5, shots=shots)
        return evaluate(tiles, load_encoder(run), test, head).save(project / "results")

    def methods():
        rows = cli("results", project, "--layout", "paper", "--json")["rows"]
        return [row["Method"] for row in rows]

    measure()
    cosine = measure("cosine")
    cli("rename", "a", "Ours", "--project", project)
    assert methods() == ["Ours", "Ours, cosine"]
    cli("rename", "ours, cosine", "  Ours + cos ", "--project", project)
    measure("cosine", shots=1)
    project = project.rename(tmp_path / "moved")
    assert methods() == ["Ours", "Ours + cos"]
    cli("rename", cosine.summary.id, "", "--project", project)
    cli("rename", project / "runs/a", "")
    assert methods() == ["HELA-VFA", "HELA-VFA, cosine"]
    assert "“HELA-VFA, cosine”" in cli("rename", "nothing", "x", "--project", project, fails=True)
    assert "at most" in cli("rename", "a", "x" * 999, "--project", project, fails=True)


def test_one_name_does_not_merge_different_methods(result, tmp_path):
    for own in (result(), result(seed=1, jitter=0.5)):
        own.save(tmp_path / "results")
    for row in by_method(read_results(tmp_path)[0]):
        row.rename("Ours")
    assert len({name for name in names(read_results(tmp_path)[0]) if "Ours" in name}) == 2


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles_whatever_the_names(result, tmp_path):
    runs = [result(on="a_b & 5%"), result(), result(seed=1), result(attention=False, shots=1)]
    for own in runs:
        own.save(tmp_path / "results")
    by_method(read_results(tmp_path)[0])[0].rename(r"[*] \input{x} 100% #1 ~é^")
    tables = (
        result_table(read_results(tmp_path)[0], layout, reported=True).latex()
        for layout in ("paper", "ablation")
    )
    start = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    (tmp_path / "t.tex").write_text("\n".join([start, *tables, r"\end{document}"]), "utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "t.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, errors="replace")
    assert done.returncode == 0, done.stdout
    assert "Overfull" not in done.stdout
