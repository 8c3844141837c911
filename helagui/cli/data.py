from helagui.cli import options
from helagui.cli.terminal import answer, showing_progress


@options.reads_files
def data(
    data: options.Data,
    root: options.Root = None,
    download: options.Download = False,
    split_seed: options.SplitSeed = None,
    as_json: options.Json = False,
    *,
    reading: options.Reading,
) -> None:
    """Check a data set's images, and list its classes."""
    from helagui.cli.inputs import open_data
    from helagui.core.data.splits import SPLITS

    with showing_progress():
        dataset = open_data(data, root, download, quiet=True, split_seed=split_seed, **reading)
    counts = {name: len(members) for name, members in dataset.members.items()}
    rendering = dataset.survey.rendering(dataset.image_options)
    values = {
        "name": dataset.name,
        "images": len(dataset.items),
        "classes": counts,
        "splits": {split: dataset.classes(split) for split in SPLITS},
        "skipped": [remark._asdict() for remark in dataset.skipped],
        "warnings": [remark._asdict() for remark in dataset.warnings],
        "groups": len({item.group for item in dataset.items if item.group}),
        "channels": [channel.model_dump() for channel in rendering.channels] if rendering else [],
        "fingerprint": dataset.fingerprint,
    }
    origin = "its own split" if dataset.given_splits else f"split with seed {split_seed or 0}"
    lines = [f"{dataset.name}: {len(dataset.items):,} images in {len(counts)} classes, {origin}"]
    lines += [f"  {s:5} {counts[name]:7,}  {name}" for s in SPLITS for name in dataset.classes(s)]
    if rendering:
        lines.append(f"Reading images: {rendering.describe()}.")
    lines += [f"Skipped {file}: {reason}." for file, reason in dataset.skipped]
    lines += [f"Note: {file}: {reason}." for file, reason in dataset.warnings]
    answer(as_json, values, "\n".join(lines))
