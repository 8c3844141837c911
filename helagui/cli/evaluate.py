from typing import Annotated

from typer import Option

from helagui.cli import options
from helagui.cli.terminal import answer, showing_progress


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
    episodes: options.Episodes = 600,
    seed: options.Seed = 0,
    split: options.Split = None,
    split_seed: options.SplitSeed = None,
    per_class: options.PerClass = None,
    allow_seen: Annotated[
        bool, Option("--allow-seen", help="Test a run on classes that it was trained on.")
    ] = False,
    project: options.Project = None,
    as_json: options.Json = False,
) -> None:
    """Measure accuracy over seeded episodes, and keep the result."""
    from helagui.cli.inputs import open_data
    from helagui.core.data.episodes import Protocol
    from helagui.core.evaluation import evaluate as evaluation
    from helagui.core.export.result_tables import result_table
    from helagui.core.features.loading import load_encoder
    from helagui.core.features.names import DEFAULT_ENCODER
    from helagui.core.projects.newer import writable_project

    asked = Protocol.asked(
        ways=ways, shots=shots, queries=queries, episodes=episodes, seed=seed, split=split
    )
    results = writable_project(project) / "results"
    with showing_progress():
        dataset = open_data(data, root, download, split_seed=split_seed, per_class=per_class)
        model = load_encoder(encoder or DEFAULT_ENCODER)
        result = evaluation.evaluate(dataset, model, asked, head, mask or "none", allow_seen)
    result.save(results)
    summary = result.summary
    exact = {"accuracy": summary.accuracy, "ci95": summary.ci95}
    answer(as_json, result_table([result]).records()[0] | exact, summary.sentence)
