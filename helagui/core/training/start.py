"""Training in one call, for the library."""

from pathlib import Path
from typing import Any

from helagui.core.data.dataset import Dataset
from helagui.core.runs.folder import Run
from helagui.core.runs.planning import plan_run
from helagui.core.training import loop
from helagui.core.training.preparation import check_settings


def train(dataset: Dataset, out: str | Path, preset: str = "quick", **settings: Any) -> Path:
    """Train in this process, and return the run folder, which `load_encoder` accepts."""
    plan = plan_run(dataset, preset, settings)
    check_settings(plan.settings)
    run = Run.create(Path(out), plan)
    loop.train(run, dataset)
    return run.path
