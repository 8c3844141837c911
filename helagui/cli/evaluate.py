from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from helagui.cli import options
from helagui.cli.terminal import answer, showing_progress

if TYPE_CHECKING:
    from helagui.core.evaluation.as_given import GivenResult


@options.encodes
@options.reads_files
def evaluate(
    data: options.Data,
    root: options.Root = None,
    download: options.Download = False,
    encoder: options.Encoder = None,
    head: options.Head = None,
    mask: options.Mask = None,
    ways: options.Ways = None,
    shots: options.Shots = 5,
    queries: options.Queries = 15,
    dirichlet: Annotated[
        float | None,
        Option(
            metavar="A",
            help="Unbalanced queries: the classes' shares come from a Dirichlet(A). 2 is usual.",
        ),
    ] = None,
    episodes: Annotated[
        int | None, Option(help="How many episodes: 600, or 10 if Improve tunes in each.")
    ] = None,
    seed: options.Seed = 0,
    split: options.Split = None,
    split_seed: options.SplitSeed = None,
    per_class: options.PerClass = None,
    allow_seen: Annotated[
        bool, Option("--allow-seen", help="Test a run on classes that it was trained on.")
    ] = False,
    as_given: Annotated[
        bool,
        Option(
            "--as-given",
            help="No episodes: learn from its train images, and score its test images.",
        ),
    ] = False,
    improve: Annotated[
        float | None,
        Option(metavar="MINUTES", help="Run Improve in each episode for so long. 0 tunes nothing."),
    ] = None,
    inductive: Annotated[
        bool, Option("--inductive", help="Do not give Improve an episode's queries as its pile.")
    ] = False,
    second: options.Second = None,
    changes: options.Set = None,
    project: options.Project = None,
    as_json: options.Json = False,
    *,
    reading: options.Reading,
) -> None:
    """Measure accuracy over seeded episodes, and keep the result."""
    from helagui.cli.inputs import open_data, recipe_changes, tell_remarks, tell_rendering
    from helagui.core.base.errors import UserError
    from helagui.core.data.episodes import Protocol
    from helagui.core.data.support_sets import support_set
    from helagui.core.evaluation import evaluate as evaluation
    from helagui.core.evaluation.as_given import evaluate_as_given
    from helagui.core.evaluation.feature_table import prepared_for_data
    from helagui.core.export.result_tables import result_table
    from helagui.core.features.loading import load_encoder
    from helagui.core.features.names import DEFAULT_ENCODER
    from helagui.core.improving.episodes import evaluate_improve
    from helagui.core.projects.newer import writable_project
    from helagui.core.runs.improvements import Recipe

    if improve is None and (inductive or second or changes):
        raise UserError("--inductive, --second and --set go with --improve.")
    if improve is not None and (as_given or mask):
        raise UserError("--improve takes no --mask. For a given split, use `helagui improve`.")
    if as_given and dirichlet is not None:
        raise UserError("--dirichlet is for episodes, and --as-given has none.")
    recipe = Recipe.checked(recipe_changes(changes, second, encoder=encoder, minutes=improve))
    if episodes is None:
        episodes = 600 if improve is None else recipe.usual_episodes

    reading |= {"split_seed": split_seed, "per_class": per_class}
    if as_given:
        with showing_progress():
            dataset = open_data(data, root, download, quiet=True, **reading)
            images = support_set(dataset)
            tell_remarks(images.skipped, images.warnings)
            model = load_encoder(encoder or DEFAULT_ENCODER)
            given = evaluate_as_given(dataset, model, head, mask or "none", allow_seen)
        answer(as_json, _values(given), given.sentence)
        return
    sizes = {"ways": ways, "shots": shots, "queries": queries, "episodes": episodes}
    asked = Protocol.asked(**sizes, dirichlet=dirichlet, seed=seed, split=split)
    results = writable_project(project) / "results"
    with showing_progress():
        dataset = open_data(data, root, download, **reading)
        model = prepared_for_data(load_encoder(encoder or DEFAULT_ENCODER), dataset)
        tell_rendering(model.preparation.rendering)
        if improve is None:
            result = evaluation.evaluate(dataset, model, asked, head, mask or "none", allow_seen)
        else:
            result = evaluate_improve(dataset, recipe, asked, not inductive, head)
    result.save(results)
    summary = result.summary
    exact = {"accuracy": summary.accuracy, "ci95": summary.ci95}
    answer(as_json, result_table([result]).records()[0] | exact, summary.sentence)


def _values(given: "GivenResult") -> dict[str, Any]:
    low, high = given.interval
    classes = {name: {"right": right, "images": n} for name, (right, n) in given.by_class.items()}
    return {
        "accuracy": given.accuracy,
        "low": low,
        "high": high,
        "images": given.images,
        "examples": given.examples,
        "classes": classes,
    }
