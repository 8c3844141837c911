"""The mask study as a table: every mask against no mask, for each data set and encoder."""

from collections.abc import Sequence

from helagui.core.evaluation.comparison import compare
from helagui.core.evaluation.results import Result
from helagui.core.export.sheets import Cell, Sheet

_NOTE = (
    "Accuracy in percent. The gain is over no mask on the same episodes; its 95% interval and the "
    "verdict come from resampling classes and images. They are not corrected for the number of "
    "masks tried, so choose a mask on other classes than those that report it."
)


def study_table(trials: Sequence[Sequence[Result]]) -> Sheet:
    """Each trial lists the result with no mask first."""
    rows: list[list[Cell]] = []
    for trial in trials:
        for result in trial:
            s, gain = result.summary, compare(result, trial[0])
            rows.append(
                [
                    *(s.dataset, s.encoder_title, s.pretrained_on, s.head),
                    *(s.protocol.ways, s.protocol.shots, s.mask),
                    *(round(value, 2) for value in (s.accuracy, s.ci95, gain.mean, gain.ci95)),
                    "" if result is trial[0] else gain.verdict,
                ]
            )
    columns = (
        "dataset encoder pretrained_on head ways shots mask accuracy ci95 gain gain_ci95 verdict"
    )
    return Sheet(columns.split(), rows, [_NOTE])
