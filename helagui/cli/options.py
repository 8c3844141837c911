"""Arguments that several commands share."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

Data = Annotated[
    str,
    Argument(
        metavar="DATA",
        help="A folder, zip or label table; a benchmark such as cifar-fs; or shapes or digits.",
    ),
]
Root = Annotated[Path | None, Option(help="Where a benchmark's files are.")]
Download = Annotated[bool, Option("--download", help="Fetch the benchmark if it is not here.")]
SplitSeed = Annotated[int | None, Option(help="Divide the classes afresh with this seed.")]
PerClass = Annotated[int | None, Option(help="Use only the first images of each class.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace the output file if it exists.")]
Project = Annotated[
    Path | None,
    Option(
        help="The project that keeps the results, by path or name. By default this folder's, or "
        "Default."
    ),
]
Encoder = Annotated[
    str | None,
    Option(
        help="dinov2-small-layers (default), dinov2-small-fast, dinov2-base-layers, dinov2-small, "
        "dinov2-base, siglip, pixels, timm:NAME, NAME@WEIGHTS, a run folder or a model file."
    ),
]
Second = Annotated[
    str | None,
    Option(
        help="The encoder that Improve joins to the first: siglip (813 MB) by default, or none."
    ),
]
Head = Annotated[
    str | None,
    Option(
        help="A head such as hellinger, prototype or logistic, with any parameters as in "
        "hellinger:ridge=0.3. By default, the encoder's. For research: matching, ridge, "
        "laplacianshot, bd-cspn, tim and pt-map."
    ),
]
Mask = Annotated[str | None, Option(help="none, boolean:0.1, exponential:0.5 or top:0.5.")]
Base = Annotated[str | None, Option(help="The data set whose training classes a :base mask uses.")]
Keep = Annotated[
    float | None,
    Option(
        help="The share of known images that the unknown test aims to keep: 0.95 by default. 1 "
        "turns it off."
    ),
]
Ways = Annotated[int | None, Option(help="Classes in an episode. 5, or all if there are fewer.")]
Shots = Annotated[int, Option(help="Support images a class.")]
Queries = Annotated[int, Option(help="Queries a class.")]
Episodes = Annotated[int, Option(help="How many episodes.")]
Seed = Annotated[int, Option(help="Seeds the episodes.")]
Split = Annotated[
    str | None,
    Option(
        help="train, val, test or all. By default test; on data with no split of its own, every "
        "class that the encoder has not seen."
    ),
]
Preset = Annotated[
    str | None, Option(help="quick (default), best, paper, adapt, protonet or pretrain.")
]
Minutes = Annotated[float | None, Option(help="A time budget, turned into a step count once.")]
Device = Annotated[str | None, Option(help="auto, cpu, mps, cuda or cuda:N.")]
Set = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a setting.")]
Table = Annotated[Path | None, Option(help="Write the table as .csv, .xlsx, .md, .tex or .json.")]

Reading = dict[str, Any]
"""The options below that were given, as `open_dataset` and `fit_classifier` take them."""


def _reading_option(kind: type, text: str, metavar: str) -> object:
    return Annotated[
        kind | None, Option(help=text, metavar=metavar, rich_help_panel="Reading files")
    ]


_READING = {
    "class_depth": _reading_option(
        int, "How many levels of folders name the class. Deeper ones are groups.", "N"
    ),
    "file_column": _reading_option(str, "A table's column of files, by name or number.", "NAME"),
    "label_column": _reading_option(str, "Its column of labels.", "NAME"),
    "group_column": _reading_option(str, "Its column of specimens or patients, or none.", "NAME"),
    "split_column": _reading_option(str, "Its column of train, val and test, or none.", "NAME"),
    "scale": _reading_option(
        str,
        "The values of black and white, as in 0:4095; with commas, for each channel in use. By "
        "default, measured from the examples or the data set.",
        "BLACK:WHITE",
    ),
    "channels": _reading_option(
        str, "Those to use, with any colours: 1,3 or 1=blue,3=red. By default, all.", "LIST"
    ),
    "projection": _reading_option(
        str,
        "How a stack becomes one image: blend (default), max, mean or min. With none, each plane "
        "is a channel.",
        "KIND",
    ),
}


def reads_files(command: Callable[..., None]) -> Callable[..., None]:
    """Puts those options in place of a command's keyword `reading`, which receives them."""

    @functools.wraps(command)
    def with_reading(**values: Any) -> None:
        given = {name: value for name in _READING if (value := values.pop(name)) is not None}
        command(**values, reading=given)

    return _with_options(with_reading, _READING, replacing="reading")


def encodes(command: Callable[..., None]) -> Callable[..., None]:
    """Adds --device, where every encoder that the command loads then computes."""

    @functools.wraps(command)
    def on_device(device: str | None, **values: Any) -> None:
        if device is None:
            command(**values)
            return
        from helagui.core.model.devices import using_device

        with using_device(device.strip().lower()):
            command(**values)

    return _with_options(on_device, {"device": Device})


def _with_options(
    wrapper: Callable[..., None], options: dict[str, Any], replacing: str = ""
) -> Callable[..., None]:
    """Typer reads a command's options from its signature."""
    own = [p for p in inspect.signature(wrapper).parameters.values() if p.name != replacing]
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
        for name, kind in options.items()
    ]
    vars(wrapper)["__signature__"] = inspect.Signature([*own, *added])
    wrapper.__annotations__ = {p.name: p.annotation for p in (*own, *added)}
    return wrapper
