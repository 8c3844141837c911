from pathlib import Path
from typing import Annotated

from typer import Option

from helagui.cli import options, sweep


@options.reads_files
def ablate(
    data: options.Data,
    root: options.Root = None,
    preset: options.Preset = None,
    minutes: options.Minutes = None,
    seeds: Annotated[int, Option(min=1, help="How many training seeds for each row.")] = 1,
    changes: options.Set = None,
    out: sweep.Out = None,
    on: sweep.On = "here",
    dry_run: sweep.DryRun = False,
    project: options.Project = None,
    as_json: options.Json = False,
    *,
    reading: options.Reading,
) -> None:
    """Train the paper's six ablations. Attention or none, by Hellinger, KL or neither."""
    from helagui.cli.inputs import setting_changes
    from helagui.core.base.files import safe_name
    from helagui.core.data.sources import Source
    from helagui.core.runs.sweep import ablation

    source = Source.of(data, root, **reading)
    asked = setting_changes(changes, minutes=minutes)
    grid = ablation(source, preset or "quick", asked, list(range(seeds)))
    place = sweep.Place(out, project, safe_name(f"{source.title}-ablation".lower()))
    sweep.run_sweep(grid, Path.cwd(), place, on, dry_run, "ablation", as_json)
