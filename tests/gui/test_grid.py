from collections.abc import Sequence

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAccessible

from helagui.gui.state.dropped import Dropped
from helagui.gui.state.selection import Selection
from helagui.gui.state.thumbnails import Thumbnails
from helagui.gui.state.workers import close_workers
from helagui.gui.widgets.grid import Grid

LEFT = Qt.MouseButton.LeftButton
PLAIN, CTRL, SHIFT = (
    Qt.KeyboardModifier.NoModifier,
    Qt.KeyboardModifier.ControlModifier,
    Qt.KeyboardModifier.ShiftModifier,
)


class Numbered(Sequence):
    """Refs that are made on demand. It counts how many were."""

    made = 0

    def __init__(self, numbers):
        self.numbers = numbers

    def __len__(self):
        return len(self.numbers)

    def __getitem__(self, row):
        if isinstance(row, slice):
            return Numbered(self.numbers[row])
        Numbered.made += 1
        return f"{self.numbers[row]}.png"

    def __contains__(self, ref):
        return int(ref.removesuffix(".png")) in self.numbers

    def __eq__(self, other):
        return isinstance(other, Numbered) and self.numbers == other.numbers

    def index(self, ref):
        return self.numbers.index(int(ref.removesuffix(".png")))


def listed(numbers):
    return [f"{number}.png" for number in numbers]


@pytest.fixture
def grid(qtbot, home):
    selection = Selection()
    grid = Grid(selection, Thumbnails(selection), "Images", 46)
    grid.resize(290, 200)  # Five tiles across.
    grid.show()
    yield grid
    close_workers(selection)
    grid.close()
    grid.deleteLater()
    qtbot.wait(10)


def middle(grid, row):
    return grid.visualRect(grid.model().index(row)).center()


def lit(grid, rows):
    return [row for row in rows if grid.selectionModel().isSelected(grid.model().index(row))]


def test_a_lazy_sequence_is_never_gone_through(grid, qtbot):
    everything, selection = Numbered(range(200_000)), grid.selection
    Numbered.made = 0
    grid.show_images(everything)
    selection.select(["199999.png", "5.png", "777777.png"])
    assert (grid.selected(), grid.current_row) == (["5.png", "199999.png"], 5)
    grid.selectAll()
    assert selection.refs is everything
    grid.show_images(Numbered(range(0, 400_000, 2)))
    grid.scrollTo(grid.model().index(100_000), Grid.ScrollHint.PositionAtCenter)
    assert lit(grid, range(99_998, 100_002)) == [99_998, 99_999]
    grid.select_row(7)
    qtbot.keyClick(grid, Qt.Key.Key_End, SHIFT)
    assert selection.refs == Numbered(range(14, 400_000, 2))
    grid.grab()
    assert Numbered.made < 1000


@pytest.mark.parametrize("count", [60, 6000])
@pytest.mark.parametrize("kind", [listed, Numbered])
def test_clicks_change_a_selection_that_was_made_elsewhere(grid, qtbot, kind, count):
    thirds = range(0, 2 * count, 3)
    here = listed(range(0, count, 3))
    grid.show_images(kind(range(count)))

    def after_clicking(row, modifier):
        grid.selection.select(kind(thirds))
        assert list(grid.selected()) == here
        assert lit(grid, range(10)) == [0, 3, 6, 9]
        qtbot.mouseClick(grid.viewport(), LEFT, modifier, middle(grid, row))
        return list(grid.selection.refs)

    assert sorted(after_clicking(3, CTRL)) == sorted(set(here) - {"3.png"})
    assert sorted(after_clicking(4, CTRL)) == sorted([*here, "4.png"])
    assert after_clicking(6, PLAIN) == ["6.png"]
    assert after_clicking(7, PLAIN) == ["7.png"]


def test_a_click_drops_what_is_selected_out_of_sight(grid, qtbot):
    grid.show_images(listed(range(6000)))
    grid.selection.select(listed([0, *range(3000, 6000)]))
    qtbot.mouseClick(grid.viewport(), LEFT, PLAIN, middle(grid, 0))
    assert grid.selection.refs == ["0.png"]


def test_shift_selects_in_reading_order_and_a_band_selects_a_rectangle(grid, qtbot):
    grid.show_images(listed(range(13)))
    for first, second in ((3, 6), (6, 3), (1, 8), (8, 1), (4, 2)):
        qtbot.mouseClick(grid.viewport(), LEFT, PLAIN, middle(grid, first))
        qtbot.mouseClick(grid.viewport(), LEFT, SHIFT, middle(grid, second))
        assert grid.selection.refs == listed(range(min(first, second), max(first, second) + 1))
    grid.selection.clear()
    qtbot.mousePress(grid.viewport(), LEFT, PLAIN, middle(grid, 12) + QPoint(50, 0))
    for row in (12, 7):
        qtbot.mouseMove(grid.viewport(), middle(grid, row))
    qtbot.mouseRelease(grid.viewport(), LEFT, PLAIN, middle(grid, 7))
    assert sorted(grid.selection.refs) == sorted(listed([7, 8, 12]))


def test_a_changed_list_keeps_the_place_and_the_selected_refs(grid):
    grid.show_images(listed(range(500)))
    grid.select_row(300)
    place = grid.verticalScrollBar().value()
    assert place > 0
    for numbers, row in ((range(1, 500), 299), (range(-3, 500), 303), (range(-2, 501), 302)):
        grid.show_images(listed(numbers))
        grid.grab()
        assert (grid.selected(), grid.current_row) == (["300.png"], row)
        assert grid.verticalScrollBar().value() == place
    grid.show_images(listed(range(5)))
    assert (grid.selected(), grid.current_row, grid.selection.refs) == ([], None, ["300.png"])


def test_a_drag_carries_what_is_selected_out_of_sight(grid, monkeypatch):
    dragged = []
    monkeypatch.setattr(
        "helagui.gui.widgets.drops.QDrag.exec",
        lambda drag, _: dragged.extend(Dropped.of(drag.mimeData()).refs),
    )
    grid.show_images(listed(range(6000)))
    grid.selection.select(listed(range(0, 9000, 2)))
    grid.startDrag(Qt.DropAction.CopyAction)
    assert dragged == listed(range(0, 6000, 2))


def test_a_screen_reader_is_told_each_image(grid):
    grid.show_images(listed(range(3)))
    view = QAccessible.queryAccessibleInterface(grid)
    names = [view.child(row).text(QAccessible.Text.Name) for row in range(view.childCount())]
    assert names == listed(range(3))
