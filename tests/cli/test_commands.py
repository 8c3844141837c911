import csv
import os
import shutil

import pytest

from helagui.core.runs.folder import Run


@pytest.fixture
def root(tiles, home):
    return tiles.source.root


def test_help_and_data_load_neither_torch_nor_qt(spawn, root):
    code = (
        "import sys, atexit; from helagui.cli import main; "
        "atexit.register(lambda: print({'torch', 'PySide6'} & set(sys.modules))); main()"
    )
    for arguments in (["--help"], ["data", root], ["results"]):
        child = spawn("-c", code, *arguments)
        assert child.communicate()[0].endswith("set()\n")
        assert child.returncode == 0


def test_data(cli, tmp_path, write_classes):
    (write_classes(tmp_path, ["a", "b"], 2) / "a/bad.png").write_text("")
    answer = cli("data", tmp_path, "--json")
    assert answer["classes"] == {"a": 2, "b": 2}
    assert answer["skipped"] == [
        {"file": str(tmp_path / "a/bad.png"), "reason": "the file is empty"}
    ]


def test_train_evaluate_export_and_results(cli, root, tiny, tmp_path):
    run, model = tmp_path / "run", tmp_path / "model.safetensors"
    train = [
        "train",
        root,
        "--out",
        run,
        "--split-seed",
        3,
        *(f"--set={k}={v}" for k, v in tiny.items()),
    ]
    assert cli(*train, "--json")["state"] == "finished"
    assert "--resume" in cli(*train, fails=True)
    assert "seed would differ" in cli(*train, "--resume", "--seed", 4, fails=True)
    assert cli(*train, "--resume", "--json")["step"] == 12

    cli("export", run, "--out", model)
    assert "already exists" in cli("export", run, "--out", model, fails=True)
    first, second = (
        cli("evaluate", root, "--encoder", e, "--episodes", 20, "--json") for e in (run, model)
    )
    assert first["accuracy"] == second["accuracy"] > 20
    assert (first["split"], first["head"]) == ("test", "own")
    assert "--allow-seen" in cli("evaluate", root, "--encoder", run, "--split", "train", fails=True)

    other = cli("evaluate", root, "--encoder", run, "--episodes", 20, "--head", "cosine", "--json")
    assert len(cli("results", "--json")["rows"]) == 3
    gain = cli("results", "--compare", first["id"], other["id"], "--json")
    assert gain["difference"] == pytest.approx(first["accuracy"] - other["accuracy"])
    cli("results", "--layout", "paper", "--filter", "cosine", "--out", tmp_path / "t.tex")
    assert (tmp_path / "t.tex").read_text().count("HELA-VFA") == 1
    assert len(cli("results", run, "--json")["rows"]) == 2
    left = cli("results", "--project", "Default", "--remove", other["id"], "--json")["rows"]
    assert [row["id"] for row in left] == [first["id"], second["id"]]


def test_a_preset_without_the_losses_is_not_ablated(cli, root):
    assert "no divergence loss" in cli("ablate", root, "--preset", "protonet", fails=True)


def test_a_run_resumes_on_its_moved_data(cli, root, tiny, tmp_path):
    data = shutil.copytree(root, tmp_path / "before")
    cli("train", data, "--out", tmp_path / "run", *(f"--set={k}={v}" for k, v in tiny.items()))
    moved = data.rename(tmp_path / "after")
    assert "no longer there" in cli("train", "--out", tmp_path / "run", "--resume", fails=True)
    cli("train", moved, "--out", tmp_path / "run", "--resume")
    assert Run(tmp_path / "run").status().state == "finished"


def test_predict_from_folders_and_from_an_export(cli, tmp_path, write_classes):
    support = write_classes(tmp_path / "support", ["ant", "bee"], 6)
    queries = write_classes(tmp_path / "queries", ["bee", "odd"], 1, seed=1)
    (queries / "bad.jpg").write_text("")
    originals = {path: path.read_bytes() for path in tmp_path.rglob("*.png")}
    cli("export", support, "--encoder", "pixels", "--out", tmp_path / "m.safetensors")
    cli("predict", support, queries, "--encoder", "pixels", "--out", tmp_path / "a.csv")
    assert "bad.jpg: the file is empty" in cli.stderr
    cli(
        "predict",
        tmp_path / "m.safetensors",
        queries,
        "--out",
        tmp_path / "b.csv",
        "--sort-into",
        tmp_path / "s",
    )

    assert (tmp_path / "a.csv").read_text() == (tmp_path / "b.csv").read_text()
    header, bee, odd = csv.reader((tmp_path / "a.csv").read_text().splitlines())
    assert header[:4] == ["file", "prediction", "confidence", "known"]
    assert (bee[1], bee[3], odd[3]) == ("bee", "true", "false")
    assert odd[1] in ("ant", "bee")
    assert sorted(path.name for path in (tmp_path / "s").glob("[!.]*")) == ["_unknown", "bee"]
    assert "already exists" in cli(
        "predict", support, queries, "--out", tmp_path / "a.csv", fails=True
    )
    assert originals == {path: path.read_bytes() for path in originals}


def test_masks(cli, root, tmp_path):
    common = ["masks", root, "--encoder", "pixels", "--episodes", 10, "--json"]
    rows = cli(*common, "--out", tmp_path / "t.md")["rows"]
    assert [row["mask"] for row in rows[:2]] == ["none", "boolean:0.01"]
    assert len(rows) == 19
    assert {row["verdict"] for row in rows[1:]} <= {"helps", "hurts", "no clear difference"}
    assert {row["split"] for row in cli("results", "--json")["rows"]} == {"all"}
    cli(*common, "--tune", "--project", tmp_path / "tuned")
    assert {row["split"] for row in cli("results", tmp_path / "tuned", "--json")["rows"]} == {
        "test"
    }


@pytest.mark.parametrize("command", ["train", "resume", "queue", "sweep", "ablate", "remove"])
def test_no_command_writes_into_a_newer_project(cli, home, root, trained, tmp_path, command):
    project = tmp_path / "project"
    run = shutil.copytree(trained, project / "runs/old")
    kept = cli("evaluate", root, "--encoder", run, "--episodes", 2, "--project", project, "--json")
    (project / "project.json").write_text('{"format": 99}')
    (tmp_path / "s.toml").write_text("data = 'digits'\n[settings]\nsteps = 1")
    before = {path: path.stat().st_mtime_ns for path in project.rglob("*")}
    arguments = {
        "train": ["train", root, "--set=steps=1", "--out", project / "runs/new"],
        "resume": ["train", "--out", run, "--resume"],
        "queue": ["queue", run],
        "sweep": ["sweep", tmp_path / "s.toml", "--out", project / "runs/s"],
        "ablate": ["ablate", root, "--set=steps=1", "--project", project],
        "remove": ["results", project, "--remove", kept["id"]],
    }
    assert "newer helagui" in cli(*arguments[command], fails=True)
    assert {path: path.stat().st_mtime_ns for path in project.rglob("*")} == before


def test_the_study_preset_takes_whichever_data_sets_are_here(cli, home, tmp_path, write_classes):
    write_classes(tmp_path / "sets/cifar100", "abcde", 20)
    rows = cli(
        "masks",
        "--preset",
        "study",
        "--root",
        tmp_path / "sets",
        "--encoder",
        "pixels",
        "--episodes",
        5,
        "--json",
    )["rows"]
    assert {row["dataset"] for row in rows} == {"CIFAR-100"}
    assert rows[1]["mask"].endswith(":prototypes")
    assert cli.stderr.count("Leaving out") == 4


def test_ablate_lists_six_runs(cli, root):
    assert len(cli("ablate", root, "--dry-run", "--json")["runs"]) == 6


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("data nowhere", "does not exist"),
        ("data cifar-fs", "--download"),
        ("evaluate digits --encoder pixels --ways 11", "has 10"),
        ("evaluate digits --encoder pixels --shots 0", "shots = 0"),
        ("evaluate digits --encoder pixels --head own", "Only a training run"),
        ("evaluate digits --encoder pixels --mask top", "not a mask"),
        ("evaluate digits --encoder pixels --split other", "no split named"),
        ("train digits --preset slow", "no preset named"),
        ("export digits --out a.pkl", ".safetensors or .onnx"),
        ("sweep missing.toml", "No such file"),
    ],
)
def test_mistakes_get_plain_words(cli, arguments, words):
    message = cli(*arguments.split(), fails=True)
    assert words in message
    assert "unexpected" not in message


def test_an_unexpected_failure_goes_to_the_log(cli, home, monkeypatch):
    monkeypatch.setattr("helagui.cli.inputs.open_data", lambda *_, **__: 1 / 0)
    assert "helagui.log" in cli("data", "digits", fails=True)
    assert "ZeroDivisionError" in (home / "logs/helagui.log").read_text()


def test_missing_qt_libraries_give_the_install_line(cli, monkeypatch):
    from helagui.gui.shell import system_check

    monkeypatch.setattr(system_check.sys, "platform", "linux")
    monkeypatch.setattr(system_check, "_loads", lambda name: name != "libEGL.so.1")
    monkeypatch.setattr(system_check.shutil, "which", lambda name: name == "apt-get")
    assert cli(fails=True).endswith("sudo apt-get install -y libegl1")
    assert "libegl1" in cli("doctor", "--json")["window"]


def test_redirected_output_survives_a_name_that_its_encoding_lacks(spawn, tmp_path, write_classes):
    root, environment = write_classes(tmp_path, ["Łódź", "b"], 2), {"PYTHONIOENCODING": "cp1252"}
    arguments = "-m", "helagui", "data", root
    child = spawn(*arguments, env=os.environ | environment, encoding="cp1252")
    assert r"\u0141ód\u017a" in child.communicate()[0]
    assert child.returncode == 0
