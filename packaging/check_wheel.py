"""Run with an installed helagui, outside the checkout: open the window, train a sample, predict."""

import os
import sys
import tempfile
from pathlib import Path


def check(folder: Path) -> None:
    os.environ["HELAGUI_HOME"] = str(folder)
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    from PySide6.QtWidgets import QApplication

    import helagui
    from helagui import core
    from helagui.gui.shell.app import create

    checkout = Path(__file__).resolve().parents[1]
    assert not Path(helagui.__file__).is_relative_to(checkout / "helagui"), "this is the checkout"
    installed = Path(helagui.__file__).parents[1]
    sources = [file.relative_to(checkout) for file in checkout.glob("helagui/**/*.py")]
    missing = [str(file) for file in sources if not (installed / file).exists()]
    assert not missing, f"list their packages in pyproject.toml: {missing}"
    app, window = create()
    window.show()
    QApplication.processEvents()
    assert not app.windowIcon().pixmap(32).isNull(), "the icon is missing"
    assert "QPushButton" in app.styleSheet(), "the theme is missing"
    assert (installed / "helagui/docs/first-classifier.md").exists(), "the manual is missing"
    window.close()

    digits = core.open_dataset("digits")
    run = core.train(digits, folder / "run", steps=30, epochs=1)
    names = digits.classes("test")
    classifier = core.fit_classifier({name: digits.refs[name][:5] for name in names}, run)
    labels = classifier.predict(digits.refs[names[0]][5:45]).labels
    assert labels.count(names[0]) > 20, "the trained model predicts badly"
    print(f"helagui {helagui.__version__} works from {Path(helagui.__file__).parent}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        check(Path(scratch))
    sys.exit(0)
