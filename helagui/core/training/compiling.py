"""torch.compile for a backbone, a block at a time, so that progress shows and Stop is heard."""

import copy
import logging
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn

from helagui.core.base.progress import Cancelled, report
from helagui.core.training.objective import Objective


def compile_blocks(objective: Objective, inputs: Tensor) -> None:
    """On trial passes whose effects are undone. If one fails, training goes on without it."""
    backbone, device = objective.model.backbone, inputs.device
    blocks: list[nn.Module] = list(getattr(backbone, "blocks", [backbone]))
    _uncompile(blocks)
    before = copy.deepcopy(objective.state_dict())
    try:
        with (
            torch.random.fork_rng([device] if device.type == "cuda" else []),
            torch._dynamo.config.patch(recompile_limit=64),  # All blocks share one `forward`.
        ):
            for number, given in enumerate(_inputs_of(blocks, objective, inputs)):
                report("Compiling the network", number, len(blocks))
                block = blocks[number]
                compiled = torch.compile(type(block).forward, dynamic=False)
                with objective.autocast(device):
                    output = compiled(block, given)
                output.backward(torch.ones_like(output))
                block.forward = partial(_in_training_only, block, compiled)
    except Cancelled:
        raise
    except Exception as error:  # No compiler, no Triton, or an operator that it cannot lower.
        logging.warning("torch.compile failed, so training goes on without it: %s", error)
        _uncompile(blocks)
    objective.zero_grad()
    objective.load_state_dict(before)


def _uncompile(blocks: list[nn.Module]) -> None:
    for block in blocks:
        vars(block).pop("forward", None)


def _inputs_of(blocks: list[nn.Module], objective: Objective, inputs: Tensor) -> list[Tensor]:
    seen: list[Tensor] = []
    hooks = [b.register_forward_pre_hook(lambda _, given: seen.append(given[0])) for b in blocks]
    try:
        objective.embed(inputs)
    finally:
        for hook in hooks:
            hook.remove()
    return [given.detach().requires_grad_(given.requires_grad) for given in seen]


def _in_training_only(block: nn.Module, compiled: Callable[..., Tensor], maps: Tensor) -> Tensor:
    """Validation's batches have many sizes, and each would be compiled afresh."""
    return compiled(block, maps) if block.training else type(block).forward(block, maps)
