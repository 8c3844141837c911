"""The docs' examples, run in order as a reader would. The default encoder is swapped for pixels."""

import re
import shlex
import shutil
from pathlib import Path
from typing import ClassVar

import pytest
import torch

from helagui.core import BACKBONES, FAMILIES, HEADS, LOSSES, Blueprint, Card, Family
from helagui.core.features import loading
from helagui.core.features.families.timm_models import TimmFamily
from helagui.core.features.names import DEFAULT_ENCODER, ENCODERS
from helagui.core.runs.settings import Settings

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


WITH_EXAMPLES = [
    "first-classifier",
    "counting",
    "one-class",
    "command-line",
    "heads",
    "library",
    "masks",
    "sweeps",
    "improve",
]


class OneWord(Family):
    """In place of SigLIP. Whatever the words, it looks for red."""

    network = "helagui.core.features.network:Pixels"
    has_text_tower = True
    encoders: ClassVar = {"siglip": Card(title="Red", blueprint=Blueprint(kind="siglip", size=1))}

    def text_tower(self):
        return lambda texts: torch.tensor([[1.0, -1, -1]] * len(texts))


@pytest.mark.parametrize("page", WITH_EXAMPLES)
def test_examples(page, tmp_path, monkeypatch, write_classes, cli, request):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(ENCODERS, DEFAULT_ENCODER, ENCODERS["pixels"])
    for table in (BACKBONES, HEADS, LOSSES):
        monkeypatch.setattr(table, "_entries", dict(table._entries))
    write_classes(tmp_path / "examples", ["cat", "dog"])
    shutil.copy(
        "examples/cat/00.png", write_classes(tmp_path / "photos", ["dog"], 2, 1) / "one.png"
    )
    shutil.copytree("examples/cat", "good")
    Path("checked.csv").write_text("file,label\nphotos/one.png,cat\nphotos/dog/00.png,dog\n")
    if page == "counting":
        monkeypatch.setitem(FAMILIES._entries, "siglip", OneWord)
    if page == "one-class":  # Heat maps need patches, which a tiny transformer can give.
        small = loading.find_named(request.getfixturevalue("small_vits")[0])
        monkeypatch.setattr(loading, "find_named", lambda _: small)
        monkeypatch.setitem(TimmFamily.encoders, "small", small.card)
        monkeypatch.setattr("helagui.core.features.patches.BLOCK", 2)
    blocks = re.findall(
        r"```(python|sh|toml)\n(.*?)```", (ROOT / f"docs/{page}.md").read_text(), re.S
    )
    assert blocks
    for language, code in blocks:
        if language == "toml" or ".register(" in code:
            Path("sweep.toml" if language == "toml" else "mine.py").write_text(code)
        elif language == "python":
            exec(code, {})
        else:
            for program, *arguments in map(
                shlex.split, code.replace("$PWD", str(tmp_path)).splitlines()
            ):
                if program == "export":
                    monkeypatch.setenv(*arguments[0].split("="))
                else:
                    assert cli(*arguments)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\(([^)#]+)", page.read_text()):
        assert (page.parent / target).exists()


def test_the_comparison_sweep_plans_its_runs(tmp_path, cli):
    (text,) = re.findall(r"```toml\n(.*?)```", (ROOT / "docs/tables.md").read_text(), re.S)
    (tmp_path / "sweep.toml").write_text(text)
    assert len(cli("sweep", tmp_path / "sweep.toml", "--dry-run", "--json")["runs"]) == 16


def test_every_setting_is_documented():
    text = (ROOT / "docs/training.md").read_text()
    missing = [name for name in Settings.model_fields if f"`{name}`" not in text]
    assert missing == ["preset", "unsized"]
