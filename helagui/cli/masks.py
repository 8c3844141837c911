from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from helagui.cli import options
from helagui.cli.terminal import answer, showing_progress, table_text, tell

if TYPE_CHECKING:
    from helagui.core.data.dataset import Dataset

STUDY_DATA = ("cifar100", "cub", "aircraft", "flowers102", "mini-imagenet")
STUDY_ENCODERS = ["dinov2-small", "dinov2-base"]


def masks(
    data: Annotated[
        list[str] | None, Argument(metavar="DATA", help="As for `helagui data`.")
    ] = None,
    root: options.Root = None,
    preset: Annotated[
        str | None,
        Option(
            help="study: both DINOv2 sizes, with the prototypes alone weighted, on all classes "
            "of whichever of the study's five data sets are here."
        ),
    ] = None,
    encoder: Annotated[
        list[str] | None, Option(help="Repeat for several. By default dinov2-small.")
    ] = None,
    head: Annotated[str | None, Option(help="By default prototype; for a run, its own.")] = None,
    mask: Annotated[
        list[str] | None, Option(help="Repeat for several. By default six of each type.")
    ] = None,
    tune: Annotated[
        bool,
        Option("--tune", help="Choose a mask on validation classes; report it on test classes."),
    ] = False,
    ways: options.Ways = None,
    shots: options.Shots = 5,
    queries: options.Queries = 15,
    episodes: options.Episodes = 600,
    seed: options.Seed = 0,
    split: options.Split = None,
    per_class: options.PerClass = None,
    out: options.Table = None,
    overwrite: options.Overwrite = False,
    project: options.Project = None,
    as_json: options.Json = False,
) -> None:
    """Compare mutual-information masks with no mask."""
    from itertools import product

    from helagui.cli.inputs import open_data
    from helagui.core.base.errors import UserError
    from helagui.core.classify.masks import Mask, mask_grid
    from helagui.core.data.episodes import with_ways
    from helagui.core.evaluation.evaluate import usual_split
    from helagui.core.evaluation.mask_study import study, tuned
    from helagui.core.export.sheets import check_table_target
    from helagui.core.export.study_table import study_table
    from helagui.core.features.loading import load_encoder
    from helagui.core.projects.unopened import working_project

    if preset not in (None, "study") or not (data or preset):
        raise UserError("Name some data, or pass --preset study.")
    if out:
        check_table_target(out, overwrite)
    grid = [Mask.parse(text) for text in mask or []]
    grid = grid or mask_grid(Mask(base=shots == 1, prototypes_only=bool(preset)))
    trials = []
    with showing_progress():
        datasets = [open_data(name, root, per_class=per_class) for name in data or []]
        encoders = [load_encoder(name) for name in encoder or STUDY_ENCODERS[: 2 if preset else 1]]
        for dataset, model in product(datasets or _study_data(root, per_class), encoders):
            usual = (
                "test" if tune or grid[0].base else "all" if preset else usual_split(dataset, model)
            )
            protocol = with_ways(
                dataset,
                ways,
                shots=shots,
                queries=queries,
                episodes=episodes,
                seed=seed,
                split=split or usual,
            )
            own = None if model.card.training and not grid[0].prototypes_only else "prototype"
            trials.append((tuned if tune else study)(dataset, model, protocol, head or own, grid))
            for result in trials[-1]:
                result.save(working_project(project) / "results")
    sheet = study_table(trials)
    if out:
        sheet.save(out, overwrite)
    answer(as_json, {"rows": sheet.records()}, table_text(sheet))


def _study_data(root: Path | None, per_class: int | None) -> list["Dataset"]:
    from helagui.core.base.errors import UserError
    from helagui.core.data.layouts.recognition import find_benchmark
    from helagui.core.data.sources import Source

    found = []
    for name in STUDY_DATA:
        try:
            # A folder of several data sets must not be taken, whole, for one that it lacks.
            place = root and (root / name if (root / name).exists() else root)
            if place == root and root and not find_benchmark(root, (name,)):
                raise UserError(f"it is not in {root}.")
            source = Source.checked(
                {"name": name, "root": str(place or ""), "per_class": per_class}
            )
            found.append(source.open().check())
        except UserError as error:
            tell(f"Leaving out {name}: {error}")
    if not found:
        raise UserError(
            "None of the study's data sets is here. Give the folder that holds them as --root."
        )
    return found
