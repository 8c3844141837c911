import io
import os
import pickle
import shutil

import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat

from helagui.core import UserError, load_image, open_dataset
from helagui.core.base.files import digest, file_digest
from helagui.core.data.catalogue import standard_splits, title
from helagui.core.data.sources import Source
from helagui.core.data.splits import SPLITS, seeded_splits
from helagui.core.images.loading import open_pack
from helagui.core.images.packs import cached_pack

PIXELS = np.random.default_rng(0).integers(256, size=(608, 32, 32, 3), dtype=np.uint8)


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
    for name, part in (("train", PIXELS[:100]), ("test", PIXELS[100:200])):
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


def classes_of(name, split):
    """As the files name them: by ImageNet id, where there is one."""
    labels = (label for label, part in standard_splits(name).items() if part == split)
    return [label.rpartition("(")[2].strip(")") for label in labels]


def write_packed(folder, layout, word, labels, pixels):
    numbers = list(range(len(labels)))
    if layout in ("CIFAR_FS", "FC100"):
        dump(folder / f"{layout}_{word}.pickle", {"data": pixels, "labels": numbers})
    elif layout == "cache":
        rows = {label: [row] for row, label in enumerate(labels)}
        dump(
            folder / f"mini-imagenet-cache-{word}.pkl",
            {"image_data": pixels, "class_dict": rows},
            4,
        )
    elif layout == "category":
        word = "train_phase_train" if word == "train" else word
        batch = {"data": pixels, "labels": numbers}
        dump(folder / f"miniImageNet_category_split_{word}.pickle", batch, 5)
    elif layout == "npz":
        np.savez_compressed(folder / f"{word}_images.npz", images=pixels[..., ::-1])
        dump(folder / f"{word}_labels.pkl", {"labels": numbers})
    else:
        dump(folder / f"{word}_images_png.pkl", [png(image) for image in pixels])
        dump(folder / f"{word}_labels.pkl", {"label_specific": np.array(numbers)})


def write_benchmark(folder, name, layout, words=SPLITS):
    """One image of each class. Returns them all."""
    start = 0
    for split, word in zip(SPLITS, words, strict=True):
        labels = classes_of(name, split)
        if word:
            write_packed(folder, layout, word, labels, PIXELS[start : start + len(labels)])
        start += len(labels)
    return PIXELS[:start]


def sizes(dataset):
    return [len(dataset.classes(split)) for split in SPLITS]


PACKED = [
    ("cifar-fs", "CIFAR_FS", "CIFAR-FS", [64, 16, 20]),
    ("fc100", "FC100", "FC100", [60, 20, 20]),
    ("mini-imagenet", "cache", "miniImageNet", [64, 16, 20]),
    ("mini-imagenet", "category", "miniImageNet", [64, 16, 20]),
    ("tiered-imagenet", "npz", "tieredImageNet", [351, 97, 160]),
    ("tiered-imagenet", "png", "tieredImageNet", [351, 97, 160]),
]


@pytest.mark.parametrize("word", ["val", "validation"])
@pytest.mark.parametrize("case", PACKED, ids=lambda case: case[1])
def test_packed_layouts_are_recognised_and_memory_mapped(tmp_path, case, word):
    name, layout, title, counts = case
    pixels = write_benchmark(tmp_path, name, layout, ("train", word, "test"))
    dataset = open_dataset(tmp_path)
    assert (dataset.name, dataset.given_splits, sizes(dataset)) == (title, True, counts)
    assert np.array_equal([load_image(item.ref) for item in dataset.items], pixels)
    assert isinstance(open_pack(dataset.items[0].ref.partition("#")[0]), np.memmap)


def test_a_pack_that_was_made_in_bgr_order_is_not_reused(tmp_path):
    pixels = write_benchmark(tmp_path, "tiered-imagenet", "npz")
    files = [tmp_path / f"{split}_images.npz" for split in SPLITS]
    key = digest(*(f"{file} {file.stat().st_size} {file.stat().st_mtime}" for file in files))
    cached_pack(key, lambda: [(pixels[:1, ..., ::-1], ["train:train class 000"])])
    assert np.array_equal(load_image(open_dataset(tmp_path).items[0].ref), pixels[0])


@pytest.mark.parametrize("case", PACKED, ids=lambda case: case[1])
def test_a_missing_split_file_is_not_the_benchmark(tmp_path, case):
    name, layout, title, _ = case
    (root := tmp_path / "mine").mkdir()
    write_benchmark(root, name, layout, ("train", None, "test"))
    dataset = open_dataset(root)
    assert dataset.name == "mine"
    assert f"not {title} as published" in dataset.warnings[0].reason
    with pytest.raises(UserError, match=f"does not hold {title}"):
        open_dataset(name, root)


CIFAR_FS, FC100 = standard_splits("cifar-fs"), standard_splits("fc100")
MINI = [label for split in SPLITS for label in classes_of("mini-imagenet", split)]


@pytest.mark.parametrize(
    ("name", "folders", "reason"),
    [
        ("cifar-fs", list(CIFAR_FS)[1:], "lacks 1 of the classes .apple"),
        ("cifar-fs", [*CIFAR_FS, "zebra"], "other classes .zebra"),
        ("cifar-fs", [f"{split}/{label}" for label, split in FC100.items()], "in other splits"),
        ("cifar-fs", ["train/c1", "val/c2", "test/c3"], "have 1 / 1 / 1 classes"),
        ("mini-imagenet", [f"{s}/{c}" for s in ("train", "test") for c in MINI], "divide images"),
    ],
)
def test_other_classes_or_splits_are_not_the_benchmark(
    tmp_path, write_classes, name, folders, reason
):
    root = write_classes(tmp_path / title(name), folders, 1)
    with pytest.raises(UserError, match=reason):
        open_dataset(name, root)
    assert open_dataset(root).name == f"{title(name)} (not the benchmark)"


def test_a_benchmark_that_loses_a_class_to_damage_says_so(tmp_path, write_classes):
    write_classes(tmp_path, CIFAR_FS, 1)
    (tmp_path / "apple/00.png").write_text("damaged")
    assert open_dataset("cifar-fs", tmp_path).name == "CIFAR-FS (classes missing)"


def test_fewer_images_a_class_can_be_asked_for(cifar):
    dataset = open_dataset("cifar-fs", cifar, per_class=1)
    assert (dataset.name, len(dataset.items), sizes(dataset)) == ("CIFAR-FS", 100, [64, 16, 20])


@pytest.mark.parametrize("name", ["aircraft", "digits"])
def test_ones_own_folder_keeps_its_name(tmp_path, write_classes, name):
    assert open_dataset(write_classes(tmp_path / name, "ab", 1)).name == name


@pytest.mark.parametrize("header", ["filename,label", "class_name,image_name"])
def test_mini_imagenet_tables(tmp_path, header):
    for number, wnid in enumerate(MINI):
        save(tmp_path / "images" / f"{wnid}_1.jpg", number)
    row = "{0}_1.jpg,{0}" if header.startswith("file") else "{0},{0}_1.jpg"
    for split in SPLITS:
        rows = map(row.format, classes_of("mini-imagenet", split))
        (tmp_path / f"{split}.csv").write_text("\n".join([header, *rows]))
    dataset = open_dataset(tmp_path)
    assert (dataset.name, dataset.splits) == ("miniImageNet", standard_splits("mini-imagenet"))


def write_cub(folder, count):
    names = ["001.Black_footed_Albatross", *(f"{n:03}.Bird" for n in range(2, count + 1))]
    for number, name in enumerate(names):
        save(folder / "CUB_200_2011/images" / name / "a.jpg", number)
    return names


def test_cub_has_its_standard_split(tmp_path):
    names = write_cub(tmp_path, 200)
    for dataset in (open_dataset(tmp_path), open_dataset("cub", tmp_path)):
        assert dataset.name == "CUB-200-2011"
        assert [dataset.classes(s) for s in SPLITS] == [names[::2], names[1::4], names[3::4]]
    assert open_dataset("cub", tmp_path, split_seed=0).splits == seeded_splits(names, 0)


def test_part_of_cub_opens_as_data_of_ones_own(tmp_path):
    names = write_cub(tmp_path, 20)
    dataset = open_dataset("cub", tmp_path)
    assert (dataset.name, dataset.splits) == ("CUB_200_2011", seeded_splits(names, 0))


@pytest.mark.parametrize(
    "options", [{}, {"progressive": True}, {"restart_marker_rows": 1}, {"format": "PNG"}]
)
def test_aircraft_loses_its_banner_and_nothing_else(tmp_path, options):
    data = tmp_path / "fgvc-aircraft-2013b/data"
    (data / "images").mkdir(parents=True)
    photos = [data / f"images/00{number}.jpg" for number in range(2)]
    for number, (split, label) in enumerate([("train", "F/A-18"), ("test", "Cessna 172")]):
        tall = Image.fromarray(np.vstack(PIXELS[number : number + 3]))
        tall.save(photos[number], subsampling=0, **options)
        (data / f"images_variant_{split}.txt").write_text(f"00{number} {label}\n9 {label}\n")
    before = [photo.read_bytes() for photo in photos]
    dataset = open_dataset(tmp_path)
    assert (dataset.name, dataset.classes()) == ("FGVC-Aircraft", ["Cessna 172", "F/A-18"])
    assert not dataset.given_splits
    assert dataset.skipped == [(str(data / "images/9.jpg"), "the file is missing")]
    for item, photo in zip(dataset.items, photos, strict=True):
        assert np.array_equal(load_image(item.ref), np.asarray(load_image(photo))[:-20])
        assert item.digest != file_digest(photo)
    assert [photo.read_bytes() for photo in photos] == before


def test_flowers(tmp_path):
    for number in (1, 2):
        save(tmp_path / f"jpg/image_{number:05}.jpg", number)
    savemat(tmp_path / "imagelabels.mat", {"labels": np.array([[77, 1]])})
    assert open_dataset(tmp_path).refs["flower 077"] == [str(tmp_path / "jpg/image_00001.jpg")]


def test_omniglot(tmp_path):
    save(tmp_path / "first.png")
    for folder, count in (("images_background/Greek", 964), ("images_evaluation/Kannada", 659)):
        for number in range(count):
            (place := tmp_path / "mine" / folder / f"character{number}").mkdir(parents=True)
            os.link(tmp_path / "first.png", place / "a.png")
    dataset = Source.of(tmp_path / "mine").open()
    assert (dataset.name, len(dataset.classes("test"))) == ("Omniglot", 659)
    assert dataset.splits["Kannada/character1"] == "test"
    shutil.rmtree(tmp_path / "mine/images_evaluation")
    assert Source.of(tmp_path / "mine").open().name == "mine"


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
