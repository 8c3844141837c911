"""How the commands that have no examples read deep and many-channel images."""

from typing import Annotated

from typer import Option

Scale = Annotated[
    str | None,
    Option(metavar="BLACK:WHITE", help="As in predict. By default, measured from IMAGES."),
]
Channels = Annotated[str | None, Option(metavar="LIST", help="As in predict.")]
Projection = Annotated[str | None, Option(metavar="KIND", help="As in predict.")]
