import pytest
from PySide6.QtGui import QImage

from helagui.gui.widgets.plots import Plots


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
    assert QImage(str(tmp_path / "plot.png")).width() == 3 * plots.viewport().width()
    assert (tmp_path / "plot.svg").read_bytes().rstrip().endswith(b"</svg>")
    assert (tmp_path / "plot.pdf").read_bytes().rstrip().endswith(b"%%EOF")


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
