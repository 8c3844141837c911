from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from helagui.cli import options
from helagui.cli.terminal import answer, table_text, tell


def results(
    folder: Annotated[Path | None, Argument(help="A project, a sweep or a run.")] = None,
    layout: Annotated[
        str, Option(help="rows; paper (methods by data set and shots, over seeds); or ablation.")
    ] = "rows",
    words: Annotated[
        str, Option("--filter", help="Keep results with each WORD, and no -WORD.")
    ] = "",
    sort: Annotated[str | None, Option(help="A column; numbers sort from the highest.")] = None,
    reported: Annotated[bool, Option("--reported", help="Add published figures.")] = False,
    pair: Annotated[
        tuple[str, str] | None,
        Option("--compare", metavar="ID ID", help="The first less the second."),
    ] = None,
    remove: Annotated[list[str] | None, Option(metavar="ID", help="Delete this result.")] = None,
    out: options.Table = None,
    overwrite: options.Overwrite = False,
    project: options.Project = None,
    as_json: options.Json = False,
) -> None:
    """List, compare and export a project's evaluations."""
    from helagui.core.base.errors import UserError, listing
    from helagui.core.base.home import projects_folder
    from helagui.core.evaluation.comparison import compare, describe_comparison
    from helagui.core.evaluation.results import read_results, results_in_or_of
    from helagui.core.export.result_tables import LAYOUTS, result_table
    from helagui.core.projects.newer import refuse_newer_folder
    from helagui.core.projects.unopened import project_folder

    if layout not in LAYOUTS:
        raise UserError(f"--layout takes {', '.join(LAYOUTS)}.")
    place = project_folder(folder or project)
    if (folder or project) and not place.is_dir():
        raise UserError(f"{place} is neither a folder nor a project in {projects_folder()}.")
    kept, problems = read_results(place)
    if (place / "run.json").exists():  # `helagui evaluate` keeps its results in the project.
        kept = results_in_or_of(place, project_folder(project))
    for problem in problems:
        tell(problem)
    by_id = {result.summary.id: result for result in kept}
    if missing := [key for key in (*(pair or ()), *(remove or ())) if key not in by_id]:
        raise UserError(f"There is no result {missing[0]}. `helagui results` lists the ids.")
    unwanted = [by_id[key] for key in set(remove or ())]
    for file in (file for result in unwanted for file in result.files):
        refuse_newer_folder(file.parent)
    for result in unwanted:
        result.delete()
        kept.remove(result)
    if pair:
        first, second = (by_id[key] for key in pair)
        gain = compare(first, second, kept)
        text = describe_comparison(first, second, kept)
        answer(as_json, {"difference": gain.mean, "ci95": gain.ci95, "verdict": gain.verdict}, text)
        return
    sheet = result_table(kept, layout, reported, words)
    if sort:
        sheet = sheet.sorted_by(sort)
    if out:
        sheet.save(out, overwrite)
    shown = sheet.only("id", *sheet.columns[:13]) if layout == "rows" else sheet
    text = table_text(shown) if sheet.rows else f"No results in {place}."
    elsewhere = sorted({path.parent.parent.name for path in projects_folder().glob("*/results/*")})
    if not kept and elsewhere:
        text += f" Name a project that has some: {listing(elsewhere)}."
    answer(as_json, {"rows": sheet.records()}, text)
