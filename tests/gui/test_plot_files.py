import pytest
from PySide6.QtGui import QImage

from helagui.core import UserError
from helagui.gui.widgets.plots import ALONE, Plots
from helagui.gui.widgets.theme import theme


@pytest.fixture
def plots(qtbot, home):
    plots = Plots("Curve")
    plots.add_plot("Curve").plot([n * n % 17 for n in range(200)])
    plots.show()
    yield plots
    plots.deleteLater()
    qtbot.wait(10)


def test_each_format_is_written_whole(plots, tmp_path):
    for suffix in (".png", ".svg", ".pdf"):
        plots.save(tmp_path / f"plot{suffix}")
    assert QImage(str(tmp_path / "plot.png")).width() == 3 * ALONE.width()
    assert (tmp_path / "plot.svg").read_bytes().rstrip().endswith(b"</svg>")
    assert (tmp_path / "plot.pdf").read_bytes().rstrip().endswith(b"%%EOF")


def test_one_plot_saves_alone_with_its_title_on_white(plots, tmp_path, monkeypatch, qtbot):
    monkeypatch.setattr(theme(), "dark", True)
    second = plots.add_plot("Second", 0, 1)
    second.plot([1, 3, 2])
    plots.describe = lambda: "<i>Birds, 600 episodes"
    qtbot.wait(50)
    place = second.geometry()
    assert "Save “Second” alone…" in [action.text() for action in plots.menu().actions()]
    for suffix in (".svg", ".png"):
        plots.save(tmp_path / f"plot{suffix}", second)
    drawing = (tmp_path / "plot.svg").read_text()
    assert "&lt;i&gt;Birds, 600 episodes" in drawing
    assert ("Second" in drawing, "Curve" in drawing) == (True, False)
    assert QImage(str(tmp_path / "plot.png")).pixelColor(900, 300).name() == "#ffffff"
    assert (second.geometry(), theme().dark) == (place, True)


def test_an_unfinished_plot_is_not_saved(plots, tmp_path):
    plots.why_unfinished = lambda: "Half is missing."
    assert not any(action.isEnabled() for action in plots.menu().actions())
    with pytest.raises(UserError, match="Half is missing"):
        plots.save(tmp_path / "plot.png")
    assert not (tmp_path / "plot.png").exists()


@pytest.mark.parametrize("suffix", [".png", ".svg", ".pdf"])
def test_a_plot_that_does_not_fit_on_the_disk_replaces_nothing(plots, tmp_path, suffix):
    resource = pytest.importorskip("resource")
    (earlier := tmp_path / f"plot{suffix}").write_text("an earlier plot")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            plots.save(earlier)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert earlier.read_text() == "an earlier plot"
