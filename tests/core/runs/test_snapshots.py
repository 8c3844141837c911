import shutil

from helagui.core import open_dataset, train
from helagui.core.runs.folder import Run
from helagui.core.runs.snapshots import Snapshot


def test_a_snapshot_finds_its_images_after_the_data_moves(tiles, tiny, tmp_path):
    before = shutil.copytree(tiles.source.root, tmp_path / "before")
    path = Run(train(open_dataset(before), tmp_path / "run", **tiny)).snapshots()[-1]
    old = Snapshot.read(path)
    new = Snapshot.read(path, open_dataset(before.rename(tmp_path / "after")))
    moved = [ref.replace(str(before), str(tmp_path / "after")) for ref in old.refs + old.shown]
    assert new.refs + new.shown == moved
