from itertools import product

import pytest
import xlsxwriter

from helagui.core import UserError, open_dataset
from helagui.core.data.layouts.label_tables import read_label_table

ROWS = [("a/00.png", "007"), ("a/01.png", "NA"), ("b/00.png", "crème brûlée"), ("b/01.png", "007")]
CLEAN = "file,label\n" + "".join(f"{file},{label}\n" for file, label in ROWS)


@pytest.fixture
def read(tmp_path, write_classes):
    write_classes(tmp_path, ["a", "b"], 2)

    def read(content, name="labels.csv"):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        dataset = open_dataset(tmp_path / name)
        read.skipped = dict(dataset.skipped)
        return [(item.ref[len(str(tmp_path)) + 1 :], item.label) for item in dataset.items]

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n,\n"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("/", "\\"),
        CLEAN.replace("\na/", "\nC:\\Users\\me\\a\\"),
        CLEAN.replace(".png", ""),
        CLEAN.replace(".png", ".PNG"),
        CLEAN.replace("è", "e\u0300"),
        "My labels, 2026\n\n" + CLEAN.replace("file,label", "File Name,CLASS"),
        CLEAN.replace("e b", "e\xa0b"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Label,notes,Image\n" + "".join(f'"{label}","x, y",{file}\n' for file, label in ROWS[::-1]),
    ],
    ids=range(18),
)
def test_every_spelling_gives_the_same_data_set(read, content):
    assert read(content) == ROWS


def test_xlsx(read, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "labels.xlsx") as book:
        book.add_worksheet("Notes").write(0, 0, "See the next sheet")
        sheet = book.add_worksheet()
        sheet.write(0, 1, "A title")
        for number, cells in enumerate([("Filename", "Label"), *ROWS[:3], ("b/01.png", 7)]):
            sheet.write_row(2 + number, 1, cells)
    assert read(None, "labels.xlsx") == [*ROWS[:3], ("b/01.png", "7")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a/00.png,x\n", "no header row"),
        ("file,label\n", "no rows below its header"),
        ("file,label\na/00.png,\n", "row 2 of labels.csv gives it no label"),
        ("file,label\n00.png,x\n", "00.png in row 2 .* could be"),
        ("file,label,class\na/00.png,x,y\n", "could be the label column"),
        (CLEAN + "a/00.png,other\n", "labelled other in row 6"),
        (CLEAN.replace("NA", "Crème brûlée"), "differ only in case"),
        (CLEAN.replace("NA", "red, ripe"), "more cells than headers in row 3"),
    ],
)
def test_an_ambiguous_table_names_the_cause(read, content, cause):
    with pytest.raises(UserError, match=cause):
        read(content)


def test_rows_that_cannot_be_used_are_listed(read):
    assert read(CLEAN.replace("NA", "") + "c/09.png,x\n") == [ROWS[0], *ROWS[2:]]
    assert list(read.skipped.values()) == [
        "row 3 of labels.csv gives it no label",
        "row 6 of labels.csv names a file that was not found",
    ]


def test_a_folder_of_images_with_a_table_and_groups(tmp_path, write_classes):
    write_classes(tmp_path, ["images"], 2)
    (tmp_path / "t.csv").write_text("image,label,Patient ID\n00.png,x,p1\n01.png,y,p2\n")
    assert [(i.label, i.group) for i in open_dataset(tmp_path).items] == [("x", "p1"), ("y", "p2")]


def test_a_few_chinese_labels_are_read_as_utf_8(read):
    rows = [("a/00.png", "岛豺熬挎"), ("a/01.png", "岛豺熬挎"), ("b/00.png", "bx")]
    assert read("file,label\n" + "".join(f"{file},{label}\n" for file, label in rows)) == rows


@pytest.mark.parametrize(
    ("code_page", "labels"),
    [
        ("cp1251", "кошка собака"),
        ("cp1251", "дуб берёза"),
        ("cp1251", "царапина трещина"),
        ("cp1252", "café thé"),
        ("cp1252", "pêche châtaignier"),
        ("cp1252", "niño búho"),
        ("cp1252", "Käfer Weißdorn"),
    ],
)
def test_short_tables_as_excel_saves_them(read, code_page, labels):
    rows = list(zip(["a/00.png", "b/00.png"], labels.split(), strict=True))
    text = "file;label\r\n" + "".join(f"{file};{label}\r\n" for file, label in rows)
    for encoding in (code_page, "utf-8", "utf-8-sig", "utf-16"):
        assert read(text.encode(encoding)) == rows


HARD_WORDS = (
    "perché|5 µm|20 °C|10 ÷ 2|5 €|50¢|¼|Ø12|m²|a–b|“good”|l’eau|café|où|île|éléphant|créée|Größe|"
    "GRÜN|niño|árbol|¡sí!|è rotto|così|maçã|é bom|irmã|blåbær|rød|jää|ö|øå|Þór|ræða"
)


@pytest.mark.parametrize("word", HARD_WORDS.split("|"))
def test_windows_1252_with_a_single_word_that_is_not_ascii(tmp_path, word):
    for number in range(6):
        (tmp_path / f"IMG_{number}.png").touch()
    for count, others, separator in product(range(6), (word, "oak"), ",;\t"):
        labels = [word, *count * [others]]
        rows = [("file", "label"), *((f"IMG_{n}.png", label) for n, label in enumerate(labels))]
        text = "".join(separator.join(row) + "\r\n" for row in rows)
        (tmp_path / "t.csv").write_bytes(text.encode("cp1252"))
        assert [item.label for item in read_label_table(tmp_path / "t.csv").items] == labels


def test_russian_may_begin_after_a_hundred_rows(read):
    text = "file;label\r\n" + 100 * "a/00.png;oak\r\n" + 200 * "b/00.png;собака\r\n"
    assert read(text.encode("cp1251")) == [("a/00.png", "oak"), ("b/00.png", "собака")]


def test_the_first_accent_may_come_late(read):
    assert read(CLEAN.replace("\nb/00", "\n" * 300_000 + "b/00")) == ROWS


@pytest.mark.parametrize("header", ["split", "Set", "subset", "partition"])
def test_no_held_out_row_passes_for_a_training_row(tmp_path, write_classes, header):
    write_classes(tmp_path, ["images"], 4)
    rows = ["00,a,Train.", "01,a,train", "01,a,\uff54est", "02,a,holdout", "03,a,final"]
    (tmp_path / "t.csv").write_text("\n".join([f"file,label,{header}", *rows]))
    dataset = open_dataset(tmp_path / "t.csv")
    assert [item.split for item in dataset.items] == ["train", "test", "test"]
    assert "'final', which is not train, val or test" in dataset.skipped[0].reason
