import csv
import json
import zipfile

import pytest
from python_calamine import CalamineWorkbook

from helagui.core import Protocol, evaluate, load_encoder
from helagui.core.evaluation.results import Result
from helagui.core.export.result_tables import matching, result_table
from helagui.core.export.sheets import TABLE_FORMATS, Sheet

NASTY = ["=SUM(A1)", "a|b *c* <i>", r"\input{x} 5% & _", "007"]


def test_names_stay_text_in_every_format(tmp_path):
    sheet = Sheet(["name", "gain"], [[name, -1.5] for name in NASTY])
    for suffix in TABLE_FORMATS:
        sheet.save(tmp_path / f"t{suffix}")
    with (tmp_path / "t.csv").open() as file:
        assert list(csv.reader(file))[1] == ["'=SUM(A1)", "-1.5"]
    cells = (
        CalamineWorkbook.from_path(tmp_path / "t.xlsx")
        .get_sheet_by_index(0, load_merged_cells=False)
        .to_python()
    )
    assert cells[1:] == sheet.rows
    assert b"<f>" not in zipfile.ZipFile(tmp_path / "t.xlsx").read("xl/worksheets/sheet1.xml")
    assert r"| a\|b \*c\* \<i\> | -1.5 |" in (tmp_path / "t.md").read_text()
    assert r"\textbackslash{}input\{x\} 5\% \& \_ & -1.5 \\" in (tmp_path / "t.tex").read_text()
    assert [row["name"] for row in json.loads((tmp_path / "t.json").read_text())["rows"]] == NASTY


@pytest.fixture
def result(tiles):
    base = evaluate(tiles, load_encoder("pixels"), Protocol(split="test"), "prototype")
    return lambda **changes: Result(base.summary.but(dataset="FC100", **changes), base.arrays)


def test_the_paper_table_averages_seeds_and_marks_reported_figures(result):
    seeds = [result(encoder_title="quick", training_seed=n, accuracy=60 + 2 * n) for n in range(3)]
    sheet = result_table([*seeds, result(accuracy=50, ci95=0.5)], "paper", reported=True)
    assert sheet.columns == ["Method", "FC100 5-way 5-shot"]
    assert [tuple(row) for row in sheet.rows] == [
        ("quick, prototype", "62.0 ± 2.0 (3 seeds)"),
        ("Raw pixels, prototype", "50.0 ± 0.5"),
        ("HELA-VFA (reported)", "69.1 ± 0.2"),
    ]
    masked = result(encoder_title="quick", training_seed=1, mask="top:0.5", accuracy=61, ci95=1)
    assert result_table([*seeds, masked], "paper").rows[1][1] == "61.0 ± 1.0 (seed 1 only)"
    assert len(matching([*seeds, result()], "QUICK 5-shot")) == 3
    assert len(matching([*seeds, result()], "-quick 600")) == 1


def test_the_ablation_table_is_in_the_papers_order(result):
    results = [
        result(
            encoder_title="quick (attention=False, divergence=kl, steps=9)",
            switches=(False, "kl"),
            accuracy=40,
            ci95=1,
        ),
        result(encoder_title="quick (steps=9)", switches=(True, "hellinger"), accuracy=45, ci95=1),
    ]
    rows = result_table(results, "ablation", reported=True).records()
    assert [row["FC100 5-way 5-shot"] for row in rows] == [
        "45.0 ± 1.0",
        "",
        "",
        "40.0 ± 1.0",
        "",
        "",
    ]
    assert (rows[3]["Configuration"], rows[3]["FC100 5-shot (reported)"]) == (
        "No attention + KL",
        "63.5 ± 0.7",
    )


@pytest.mark.parametrize("layout", ["rows", "paper"])
def test_pretraining_is_named_in_the_table_itself(result, layout):
    assert "LVD-142M" in result_table([result(pretrained_on="LVD-142M")], layout).rows[0]
