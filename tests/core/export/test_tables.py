import csv
import json
import zipfile

from python_calamine import CalamineWorkbook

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
