"""Every speed target, each peer measured in the same run. Keep the machine quiet meanwhile.

python benchmarks/speed.py FOLDER     (needs the `benchmarks` extra)

FOLDER holds grocery, flowers and cifar-100-python.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable
from pathlib import Path

import command_speed
import numpy as np
import torch
from masks_speed import seconds
from onnx_agreement import photos
from PIL import Image
from suite import print_table

from helagui.core import load_encoder, open_dataset
from helagui.core.evaluation.tsne import tsne
from helagui.core.features.names import DEFAULT_ENCODER

Rows = dict[str, list[float | str]]


def transformers_peer() -> Callable[[list[str]], object]:
    from transformers import AutoImageProcessor, AutoModel

    processor = AutoImageProcessor.from_pretrained("facebook/dinov2-small")
    model = AutoModel.from_pretrained("facebook/dinov2-small").eval()

    @torch.inference_mode()
    def encode(refs: list[str]) -> None:
        for start in range(0, len(refs), 8):
            images = [Image.open(ref).convert("RGB") for ref in refs[start : start + 8]]
            model(**processor(images=images, return_tensors="pt"))

    return encode


def encoding_rows(small: list[str], large: list[str]) -> Rows:
    def ours(name: str) -> Callable[[list[str]], object]:
        encoder = load_encoder(name)

        def encode(refs: list[str]) -> None:
            encoder.fingerprint = uuid.uuid4().hex  # Nothing is cached.
            encoder.encode(refs)

        return encode

    def rate(encode: Callable[[list[str]], object], refs: list[str]) -> float:
        encode(refs[:4])
        return len(refs) / seconds(lambda: encode(refs), 3)

    peer, rows = transformers_peer(), {}
    for title, refs, names in (
        ("12-megapixel JPEGs", large, [DEFAULT_ENCODER]),
        ("224 px images", small, [DEFAULT_ENCODER, "dinov2-small-fast"]),
    ):
        theirs = rate(peer, refs)
        for name in names:
            own = rate(ours(name), refs)
            rows[f"{title} to features, `{name}`"] = [
                f"{own:.1f} a second; transformers {theirs:.1f}: {own / theirs:.1f}×"
            ]
    return rows


def tsne_rows() -> Rows:
    rng, rows = np.random.default_rng(0), {}
    for count in (105, 105, 5000):  # The first also imports.
        features = rng.normal(size=(20, 384))[np.arange(count) % 20] + rng.normal(size=(count, 384))
        start = time.perf_counter()
        times = [time.perf_counter() - start for _ in tsne(features)]
        rows[f"t-SNE of {count:,} points"] = [
            f"first drawn in {times[0]:.2f} s, done in {times[-1]:.2f} s"
        ]
    return rows


def window_rows(scratch: Path) -> Rows:
    """Each scenario is a fresh process of window_speed.py, in this order."""
    script, rows = Path(__file__).with_name("window_speed.py"), {}
    for scenario in ("make", "sort", "reopen", "export", "10000", "100000", "research"):
        command = [sys.executable, str(script), scenario, str(scratch), str(time.time())]
        found = json.loads(subprocess.check_output(command).splitlines()[-1])
        rows |= {name: [text] for name, text in found.items()}
    return rows


def main(folder: str) -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        os.environ["HELAGUI_HOME"] = str(scratch / "home")
        small = [
            refs[0] for refs in open_dataset(Path(folder) / "grocery", per_class=1).refs.values()
        ]
        rows = encoding_rows(small, photos(small[:16], scratch / "photos")) | tsne_rows()
        command = [Path(sys.executable).with_name("helagui"), "--help"]
        rows["`helagui --help`"] = [f"{seconds(lambda: subprocess.check_output(command)):.2f} s"]
        print_table("Work", ["Measured"], rows | window_rows(scratch))
    command_speed.main(folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
