import json
import shutil
from pathlib import Path

import pytest

from helagui.core import Protocol, UserError, evaluate, load_encoder
from helagui.core.base.tensor_files import save_arrays
from helagui.core.evaluation.comparison import compare, describe_comparison
from helagui.core.evaluation.results import Result, Summary, delete_runs, read_results
from helagui.core.evaluation.searching import matching
from helagui.core.export.result_tables import result_table

RELEASED = Path(__file__).parents[2] / "fixtures/format-1/project"


@pytest.fixture
def result(tiles, trained):
    made = evaluate(tiles, load_encoder(trained), Protocol(episodes=5))

    def but(run, weights, seed=0, **changes):
        named = {"encoder": f"/p/{run}", "encoder_fingerprint": weights}
        changes = named | {"training_seed": seed, "ci95": 1} | changes
        return Result(made.summary.but(**changes), made.arrays)

    return but


def paper(results):
    return {row[0]: row[-1] for row in result_table(results, "paper").rows}


def test_runs_of_one_recipe_and_seed_each_get_a_row(result):
    runs = [result("runs/a", "1", accuracy=40), result("runs/b", "2", accuracy=60)]
    assert paper(runs) == {"HELA-VFA [runs/a]": "40.0 ± 1.0", "HELA-VFA [runs/b]": "60.0 ± 1.0"}


def test_weights_files_of_one_name_each_get_a_row(result):
    pretrained = {"seed": None, "trained_on": "", "switches": None, "recipe": None}
    files = [result(f"{n}/w.safetensors", str(n), accuracy=n, **pretrained) for n in (40, 60)]
    assert paper(files) == {"HELA-VFA [40]": "40.0 ± 1.0", "HELA-VFA [60]": "60.0 ± 1.0"}


def test_runs_on_different_data_of_one_name_are_not_seeds_of_each_other(result):
    runs = [result(f"runs/{n}", str(n), n, training_fingerprint=str(n)) for n in (0, 1)]
    assert len(paper(runs)) == 2


def test_two_sweeps_of_one_title_are_averaged_and_compared_apart(result):
    first, second = (
        [result(f"{name}/{n}", f"{name}{n}", n, accuracy=base + n) for n in range(count)]
        for name, base, count in (("slow", 60, 3), ("fast", 40, 2))
    )
    assert paper(first + second) == {
        "HELA-VFA [slow]": "61.0 ± 1.0 (3 seeds)",
        "HELA-VFA [fast]": "40.5 ± 0.7 (2 seeds)",
    }
    assert "3 of the first, 2 of the second" in describe_comparison(
        first[0], second[0], first + second
    )


def save_in_format_1(result, folder, monkeypatch):
    values = json.loads(result.summary.text()) | {"format": 1}
    for name in (
        "own_head",
        "transductive",
        "training_fingerprint",
        "first_id",
        "recipe",
        "backbone",
    ):
        del values[name]
    with monkeypatch.context() as patch:
        patch.setattr(Summary, "text", lambda _: json.dumps(values))
        save_arrays(folder / "0123456789.safetensors", result.summary, result.arrays)


@pytest.mark.parametrize("released", [False, True])
def test_an_ablation_row_leaves_an_identical_main_run_listed(
    tiles, trained, tmp_path, monkeypatch, released
):
    for name, keeper in (("runs/main", ""), ("runs/ablation/full", "runs/ablation/full")):
        encoder = load_encoder(shutil.copytree(trained, tmp_path / name))
        made = evaluate(tiles, encoder, Protocol(episodes=5))
        if released:
            save_in_format_1(made, tmp_path / keeper / "results", monkeypatch)
        else:
            made.save(tmp_path / keeper / "results")
    main, row = results = read_results(tmp_path)[0]
    assert main.summary.id != row.summary.id
    assert matching(results, "-ablation") == [main]
    assert len(paper(results)) == 1


def test_a_format_1_result_keeps_its_id_and_compares_with_a_new_one(tmp_path):
    (old,) = read_results(shutil.copytree(RELEASED, tmp_path / "p"))[0]
    assert old.summary.id == "2066457941"
    new = Result(old.summary.but(first_id="", mask="top:0.123"), old.arrays)
    assert compare(old, new, [old, new]).mean == 0
    old.delete()
    assert read_results(tmp_path / "p") == ([], [])


def test_a_result_whose_head_is_not_installed_is_listed(result):
    gone = result("runs/a", "1", head="gone:k=2", own_head=False, transductive=True)
    assert result_table([gone]).records()[0]["transductive"] is True
    assert list(paper([gone])) == ["HELA-VFA, gone:k=2"]


def test_a_removed_result_does_not_come_back_from_its_run(tiles, trained, tmp_path):
    run = shutil.copytree(trained, tmp_path / "runs/a")
    made = evaluate(tiles, load_encoder(run), Protocol(episodes=5))
    for folder in (run, tmp_path, tmp_path / "backup"):
        made.save(folder / "results")
    (kept,) = read_results(tmp_path)[0]
    kept.delete()
    assert not read_results(tmp_path)[0]
    assert read_results(tmp_path / "backup")[0]


def test_deleting_a_run_takes_its_own_files_alone(tiles, trained, tmp_path):
    run, bare, twin = (shutil.copytree(trained, tmp_path / "runs" / name) for name in "abc")
    for each in (run, bare, twin):
        made = evaluate(tiles, load_encoder(each), Protocol(episodes=5))
        made.save(each / "results")
        made.save(tmp_path / "results")
    mine = {run / name for name in ("notes.txt", "epochs/a.png", "results/w.safetensors", "x/lock")}
    for path in mine:
        path.parent.mkdir(exist_ok=True)
        path.write_text("mine")
    delete_runs([run, bare], tmp_path)
    assert {path for path in run.rglob("*") if path.is_file()} == mine
    assert not bare.exists()
    assert [result.summary.encoder for result in read_results(tmp_path)[0]] == [str(twin)]


@pytest.mark.parametrize("text", ['{"experiment": 1}', '{"format": 99}'])
def test_a_foreign_or_newer_run_is_not_deleted(tmp_path, text):
    for name in ("run.json", "status.json"):
        (tmp_path / name).write_text(text)
    with pytest.raises(UserError):
        delete_runs([tmp_path], tmp_path)
    assert len(list(tmp_path.iterdir())) == 2
