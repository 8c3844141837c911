"""SigLIP's text tower, which gives words a direction among the features of its image tower."""

import string
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Self

import torch
from safetensors import safe_open
from timm.models.vision_transformer import Block
from tokenizers import Tokenizer
from torch import Tensor, nn

from helagui.core.features.linear_layers import ByteLinear, ConvolvedLinear, quicken

CONTEXT, END = 64, 1
"""Every text is cut or filled to this many tokens, with the token that also ends it."""
HEAD_WIDTH = 64
RENAMED = {
    "text.": "",
    "transformer.resblocks": "blocks",
    "ln_1": "norm1",
    "ln_2": "norm2",
    "in_proj_": "qkv.",
    "out_proj": "proj",
    "c_fc": "fc1",
    "c_proj": "fc2",
}
"""From open_clip's names for the weights to timm's."""
_PLAIN = str.maketrans(dict.fromkeys(string.punctuation) | {"_": " "})


class TextTower(nn.Module):
    def __init__(self, tokenizer: Tokenizer, vocabulary: int, width: int, depth: int) -> None:
        super().__init__()
        self.tokenizer = tokenizer
        norm = partial(nn.LayerNorm, eps=1e-6)
        block = partial(Block, width, width // HEAD_WIDTH, qkv_bias=True, norm_layer=norm)  # type: ignore[arg-type]
        self.token_embedding = nn.Embedding(vocabulary, width)
        self.positional_embedding = nn.Parameter(torch.zeros(CONTEXT, width))
        self.blocks = nn.Sequential(*(block() for _ in range(depth)))
        self.ln_final = norm(width)
        self.text_projection = nn.Linear(width, width)
        quicken(self.blocks[1:], ByteLinear)  # Twice as quick, and within a cosine of 0.997.
        quicken(self, ConvolvedLinear)

    @classmethod
    def load(cls, weights: Path, tokenizer: Path) -> Self:
        """From a checkpoint in open_clip's layout."""
        with safe_open(weights, "pt") as file:
            keys = [key for key in file.keys() if key.startswith("text.")]  # noqa: SIM118
            state = {_renamed(key): file.get_tensor(key) for key in keys}
        vocabulary, width = state["token_embedding.weight"].shape
        depth = sum(key.endswith("qkv.weight") for key in state)
        with torch.device("meta"):
            tower = cls(Tokenizer.from_file(str(tokenizer)), vocabulary, width, depth)
        tower.load_state_dict(state, assign=True)
        return tower.eval().requires_grad_(False)

    def tokens(self, texts: Sequence[str]) -> Tensor:
        """(N, CONTEXT). It was trained on lower case with no punctuation."""
        plain = [" ".join(text.translate(_PLAIN).lower().split()) for text in texts]
        rows = [self.tokenizer.encode(text).ids[: CONTEXT - 1] for text in plain]
        return torch.tensor([[*row, *[END] * (CONTEXT - len(row))] for row in rows])

    def forward(self, texts: Sequence[str]) -> Tensor:
        """(N, D)"""
        hidden = self.blocks(self.token_embedding(self.tokens(texts)) + self.positional_embedding)
        return self.text_projection(self.ln_final(hidden[:, -1]))


def _renamed(key: str) -> str:
    for theirs, ours in RENAMED.items():
        key = key.replace(theirs, ours)
    return key
