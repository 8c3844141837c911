"""What timm says of a model: its input, and the data behind its weights."""

from typing import TYPE_CHECKING

from helagui.core.base.errors import UserError

if TYPE_CHECKING:
    from timm.models import PretrainedCfg


def timm_config(name: str) -> "PretrainedCfg":
    import timm  # It takes seconds.

    try:
        config = timm.models.get_pretrained_cfg(name) if timm.is_model(name) else None
    except RuntimeError:  # A known model with an unknown tag.
        config = None
    if config is None:
        raise UserError(f"timm has no model named {name!r}. See huggingface.co/timm for the names.")
    return config
