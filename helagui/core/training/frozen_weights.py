"""A run that adapts a frozen encoder resumes on the same weights or not at all."""

from functools import partial

import numpy as np

from helagui.core.base.errors import UserError
from helagui.core.base.tensor_files import read_arrays
from helagui.core.features.hela_network import WithPatches
from helagui.core.features.loading import Named, find_named
from helagui.core.features.model_files import Contents
from helagui.core.runs.folder import Run
from helagui.core.training.preparation import is_frozen


def unchanged_frozen_weights(run: Run) -> str:
    """The hash of the weights file that the run adapts, if any. Refuses one that has changed."""
    plan = run.plan
    frozen = find_named(plan.settings.backbone) if is_frozen(plan.settings) else None
    if frozen is None or frozen.weights is None:
        return ""
    if plan.frozen_weights:
        is_same = plan.frozen_weights == frozen.weights.digest
    else:
        is_same = not run.weights.exists() or _is_in_best_weights(frozen, run)
    if not is_same:
        raise UserError(
            f"{frozen.weights.path} has changed since this run began, so it cannot resume. Put "
            "the earlier weights back, or start a new run."
        )
    return frozen.weights.digest


def _is_in_best_weights(frozen: Named, run: Run) -> bool:
    """A format 1 plan has no hash, but the run's own weights include the frozen encoder's."""
    saved = read_arrays(run.weights, Contents)[1]
    network = frozen.load(partial(WithPatches, frozen.card.blueprint))
    # Position embeddings are resized on loading, which machines may round differently.
    return all(
        np.allclose(saved[f"encoder.frozen.{name}"], value.numpy(), atol=1e-6)
        for name, value in network.state_dict().items()
    )
