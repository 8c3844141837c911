"""Confidence once Improve has seen the examples, so that none of them can be held out."""

from helagui.core.classify.calibration import Calibration


def carried_over(frozen: Calibration, prior: float) -> Calibration:
    """From the calibration of the frozen features alone, and the prior scale of all features."""
    return frozen
