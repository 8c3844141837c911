"""An encoder, a head and a mask, as they were chosen."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from helagui.core.base.errors import UserError
from helagui.core.classify.masks import Mask
from helagui.gui.state import computing

if TYPE_CHECKING:
    from helagui.core.classify.method import Method
    from helagui.core.evaluation.feature_table import FeatureTable
    from helagui.core.features.encoder import Encoder


@dataclass(frozen=True)
class Pipeline:
    """The user's choices at one moment, for a worker to use while they go on changing."""

    encoder: "Encoder"
    table: "FeatureTable | None"
    head: str
    mask: str
    on_own_scale: bool = False
    """Whether the encoder reads images otherwise than `table` was made."""

    def method(self) -> "Method":
        information = None
        if Mask.parse(self.mask).base:
            if self.table is None:
                raise UserError("A mask from the base classes needs a data set. Open one.")
            table = self.table
            if self.on_own_scale:
                table = computing.FeatureTable.as_prepared(table.dataset, self.encoder)
            information = table.base_information
        return computing.Method.of(self.encoder, self.head, self.mask, information)
