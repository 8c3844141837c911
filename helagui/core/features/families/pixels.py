"""The pixels themselves: a baseline that needs no weights."""

from typing import ClassVar

from helagui.core.features.cards import Blueprint, Card
from helagui.core.features.families.base import Family


class PixelsFamily(Family):
    network = "helagui.core.features.network:Pixels"
    is_baseline = True
    encoders: ClassVar = {
        "pixels": Card(title="Raw pixels", blueprint=Blueprint(kind="pixels", size=12))
    }
