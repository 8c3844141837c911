"""Whether an exported ONNX file predicts as the app does, on small, ordinary and huge images.

python benchmarks/onnx_agreement.py FOLDER
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image
from suite import print_table, suite

from helagui.core import export_classifier, fit_classifier, load_image
from helagui.core.export.onnx_file import run_onnx


def photos(refs: list[str], folder: Path) -> list[str]:
    """12-megapixel JPEGs, upright and on their side: enlarged, with grain as a sensor's."""
    grain = np.random.default_rng(0).integers(-6, 7, (12_000_000, 1), dtype=np.int16)
    folder.mkdir()
    for number, ref in enumerate(refs):
        pixels = np.asarray(load_image(ref).resize((4000, 3000)[:: 1 if number % 2 else -1]))
        noisy = (pixels + grain.reshape(*pixels.shape[:2], 1)).clip(0, 255).astype(np.uint8)
        Image.fromarray(noisy).save(folder / f"{number}.jpg", quality=90)
    return [str(folder / f"{number}.jpg") for number in range(len(refs))]


def main(folder: str) -> None:
    sets, rows = suite(Path(folder), "reporting"), {}
    with tempfile.TemporaryDirectory() as scratch:
        for name, title in (("CIFAR-FS", "32 px"), ("grocery", "grocery")):
            refs, path = sets[name].refs, Path(scratch) / f"{name}.onnx"
            classifier = fit_classifier({label: own[:5] for label, own in refs.items()})
            export_classifier(classifier, path)
            cases = {title: [ref for own in refs.values() for ref in own[5:15]]}
            if name == "grocery":
                cases["12-megapixel JPEGs"] = photos(cases[title][::2], Path(scratch) / "photos")
            for case, queries in cases.items():
                ours, (shares, known) = classifier.predict(queries), run_onnx(path, queries)
                gaps = np.abs(shares - ours.probabilities).max(1)
                same = [
                    np.sum(shares.argmax(1) == ours.probabilities.argmax(1)),
                    np.sum(known == ours.known),
                ]
                rows[case] = [
                    *(f"{n} of {len(queries)}" for n in same),
                    f"{gaps.mean():.4f}",
                    f"{gaps.max():.4f}",
                ]
    columns = ["Same class", "Same `known`", "Mean probability gap", "Largest gap"]
    print_table("20 classes of 5", columns, rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
