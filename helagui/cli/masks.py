from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from helagui.cli import options
from helagui.cli.terminal import answer, showing_progress, table_text, tell

if TYPE_CHECKING:
    from helagui.core.data.dataset import Dataset


@options.encodes
@options.reads_files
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
    *,
    reading: options.Reading,
) -> None:
    """Compare mutual-information masks with no mask."""
    from itertools import product

    from helagui.cli.inputs import open_data
    from helagui.core.base.errors import UserError
    from helagui.core.classify.masks import Mask
    from helagui.core.data.episodes import Protocol
    from helagui.core.evaluation.study_design import PUBLISHED_STUDY, StudyDesign
    from helagui.core.export.sheets import check_table_target
    from helagui.core.export.study_table import study_table
    from helagui.core.features.loading import load_encoder
    from helagui.core.projects.newer import writable_project

    if preset not in (None, "study") or not (data or preset):
        raise UserError("Name some data, or pass --preset study.")
    if out:
        check_table_target(out, overwrite)
    design = PUBLISHED_STUDY if preset else StudyDesign()
    grid = [Mask.parse(text) for text in mask] if mask else design.masks(shots)
    asked = Protocol.asked(
        ways=ways, shots=shots, queries=queries, episodes=episodes, seed=seed, split=split
    )
    results = writable_project(project) / "results"
    trials = []
    with showing_progress():
        datasets = [open_data(name, root, per_class=per_class, **reading) for name in data or []]
        datasets = datasets or _those_here(design.benchmarks, root, per_class)
        encoders = [load_encoder(name) for name in encoder or design.encoders]
        for dataset, model in product(datasets, encoders):
            trials.append(design.run(dataset, model, asked, head, grid, tune))
            for result in trials[-1]:
                result.save(results)
    sheet = study_table(trials)
    if out:
        sheet.save(out, overwrite)
    answer(as_json, {"rows": sheet.records()}, table_text(sheet))


def _those_here(
    benchmarks: tuple[str, ...], root: Path | None, per_class: int | None
) -> list["Dataset"]:
    from helagui.core.base.errors import UserError
    from helagui.core.evaluation.study_design import open_benchmark_among

    found = []
    for name in benchmarks:
        try:
            found.append(open_benchmark_among(name, root, per_class))
        except UserError as error:
            tell(f"Leaving out {name}: {error}")
    if not found:
        raise UserError(
            "None of the study's data sets is here. Give the folder that holds them as --root."
        )
    return found
