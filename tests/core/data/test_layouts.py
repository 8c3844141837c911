import io
import os
import pickle

import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat

from helagui.core import UserError, load_image, open_dataset
from helagui.core.data.catalogue import standard_splits
from helagui.core.data.dataset import SPLITS

PIXELS = np.random.default_rng(0).integers(256, size=(200, 32, 32, 3), dtype=np.uint8)
WNIDS = {"train": "n01532829", "val": "n01855672", "test": "n01930112"}


def dump(path, value, protocol=2):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(pickle.dumps(value, protocol))


def save(path, number=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(PIXELS[number]).save(path)


def png(pixels):
    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
    return np.frombuffer(file.getvalue(), np.uint8)


@pytest.fixture
def cifar(tmp_path):
    folder = tmp_path / "cifar-100-python"
    for name, part in (("train", PIXELS[:100]), ("test", PIXELS[100:])):
        rows = part.transpose(0, 3, 1, 2).reshape(100, -1)
        dump(folder / name, {b"data": rows, b"fine_labels": list(range(100))})
    dump(folder / "meta", {"fine_label_names": sorted(standard_splits("cifar-fs"))})
    return tmp_path


@pytest.mark.parametrize(("name", "sizes"), [("cifar-fs", [64, 16, 20]), ("fc100", [60, 20, 20])])
def test_cifar_benchmarks_from_the_official_pickles(cifar, name, sizes):
    dataset = open_dataset(name, cifar)
    assert [len(dataset.classes(split)) for split in SPLITS] == sizes
    assert np.array_equal([load_image(ref) for ref in dataset.refs["apple"]], PIXELS[[0, 100]])


def test_cifar_fs_from_class_folders(tmp_path, write_classes):
    write_classes(tmp_path, standard_splits("cifar-fs"), 1)
    assert open_dataset("cifar-fs", tmp_path).splits == standard_splits("cifar-fs")


def test_a_wrong_or_missing_root(tiles, home):
    with pytest.raises(UserError, match="does not hold CIFAR-FS"):
        open_dataset("cifar-fs", tiles.source.root)
    with pytest.raises(UserError, match=r"image-net\.org"):
        open_dataset("mini-imagenet")


def test_a_damaged_pack_is_rebuilt(cifar, home):
    cifar /= "cifar-100-python"
    path = open_dataset(cifar).items[0].ref.partition("#")[0]
    with open(path, "r+b") as file:
        file.seek(200)
        file.write(b"damage")
    assert np.array_equal(load_image(open_dataset(cifar).items[0].ref), PIXELS[0])


def write_packed(folder, layout, split, pixels):
    if layout in ("CIFAR_FS", "FC100"):
        dump(folder / f"{layout}_{split}.pickle", {"data": pixels, "labels": [3, 4]})
    elif layout == "cache":
        batch = {"image_data": pixels, "class_dict": {WNIDS[split]: [0, 1]}}
        dump(folder / f"mini-imagenet-cache-{split}.pkl", batch, 4)
    elif layout == "category":
        word = "train_phase_train" if split == "train" else split
        dump(
            folder / f"miniImageNet_category_split_{word}.pickle",
            {"data": pixels, "labels": [3, 4]},
            5,
        )
    elif layout == "npz":
        np.savez_compressed(folder / f"{split}_images.npz", images=pixels)
        dump(folder / f"{split}_labels.pkl", {"labels": [0, 1]})
    else:
        dump(folder / f"{split}_images_png.pkl", [png(image) for image in pixels])
        dump(folder / f"{split}_labels.pkl", {"label_specific": np.array([0, 1])})


@pytest.mark.parametrize(
    ("layout", "title"),
    [
        ("CIFAR_FS", "CIFAR-FS"),
        ("FC100", "FC100"),
        ("cache", "miniImageNet"),
        ("category", "miniImageNet"),
        ("npz", "tieredImageNet"),
        ("png", "tieredImageNet"),
    ],
)
def test_packed_layouts_are_recognised_and_memory_mapped(tmp_path, layout, title):
    from helagui.core.images.loading import open_pack

    for number, split in enumerate(SPLITS):
        write_packed(tmp_path, layout, split, PIXELS[2 * number : 2 * number + 2])
    dataset = open_dataset(tmp_path)
    assert (dataset.name, dataset.given_splits) == (title, True)
    assert [dataset.splits[item.label] for item in dataset.items[::2]] == list(SPLITS)
    assert np.array_equal([load_image(item.ref) for item in dataset.items], PIXELS[:6])
    assert isinstance(open_pack(dataset.items[0].ref.partition("#")[0]), np.memmap)


@pytest.mark.parametrize("header", ["filename,label", "class_name,image_name"])
def test_mini_imagenet_tables(tmp_path, header):
    for number, (split, wnid) in enumerate(WNIDS.items()):
        save(tmp_path / "images" / f"{wnid}_1.jpg", number)
        cells = [f"{wnid}_1.jpg", wnid][:: 1 if header.startswith("file") else -1]
        (tmp_path / f"{split}.csv").write_text(f"{header}\n{','.join(cells)}\n")
    dataset = open_dataset(tmp_path)
    assert (dataset.name, dataset.classes("val")) == ("miniImageNet", ["goose (n01855672)"])


def test_cub(tmp_path):
    for number, name in enumerate(["001.Black_footed_Albatross", "002.Laysan_Albatross"]):
        save(tmp_path / "CUB_200_2011/images" / name / "a.jpg", number)
    dataset = open_dataset(tmp_path)
    assert (dataset.name, len(dataset.members)) == ("CUB-200-2011", 2)


def test_aircraft(tmp_path):
    data = tmp_path / "fgvc-aircraft-2013b/data"
    for number, (split, label) in enumerate([("train", "F/A-18"), ("test", "Cessna 172")]):
        save(data / f"images/00{number}.jpg", number)
        (data / f"images_variant_{split}.txt").write_text(f"00{number} {label}\n")
    dataset = open_dataset(tmp_path)
    assert (dataset.name, dataset.classes()) == ("FGVC-Aircraft", ["Cessna 172", "F/A-18"])
    assert not dataset.given_splits


def test_flowers(tmp_path):
    for number in (1, 2):
        save(tmp_path / f"jpg/image_{number:05}.jpg", number)
    savemat(tmp_path / "imagelabels.mat", {"labels": np.array([[77, 1]])})
    assert open_dataset(tmp_path).refs["flower 077"] == [str(tmp_path / "jpg/image_00001.jpg")]


def test_omniglot(tmp_path):
    save(tmp_path / "images_background/Greek/character01/a.png", 0)
    save(tmp_path / "images_evaluation/Kannada/character01/a.png", 1)
    assert open_dataset(tmp_path).splits == {
        "Greek/character01": "train",
        "Kannada/character01": "test",
    }


def test_a_pickle_cannot_run_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    dump(tmp_path / "FC100_train.pickle", {"data": Trap()})
    with pytest.raises(UserError, match="asks to run"):
        open_dataset(tmp_path)
    assert not (tmp_path / "ran").exists()


def test_real_cifar_fs(real_data):
    dataset = open_dataset("cifar-fs", real_data / "cifar-100-python")
    assert {len(refs) for refs in dataset.refs.values()} == {600}
    assert len(dataset.classes("test")) == 20
