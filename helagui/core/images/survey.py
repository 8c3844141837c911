"""Looking over a set of images, to settle the one way in which they are all read."""

from collections.abc import Sequence
from dataclasses import dataclass

from helagui.core.base.errors import UserError
from helagui.core.images.colours import with_open_colours
from helagui.core.images.identity import check_images
from helagui.core.images.image_options import ImageOptions
from helagui.core.images.ranges import Depth, Scale, shared_scale
from helagui.core.images.rasters import Planes
from helagui.core.images.rendering import Channel, Rendering


@dataclass(frozen=True)
class Survey:
    """All that was found, so that any choice of scale and channels is then quick to apply."""

    counts: tuple[int, ...] = ()
    """The numbers of channels that the images have, in order."""
    scales: tuple[Scale, ...] = ()
    """For each channel. Empty if every image has 8 bits, or a DICOM window."""
    raw_scales: tuple[Scale, ...] = ()
    """The same without regard to windows."""

    @classmethod
    def of(cls, refs: Sequence[str], planes: Planes = "blend") -> "Survey":
        """Each file is decoded for this once. Those that cannot be read are passed over."""
        return cls.of_depths([c.depth for c in check_images(refs, planes) if not c.problem])

    @classmethod
    def of_depths(cls, depths: Sequence[Depth]) -> "Survey":
        counts = tuple(sorted({depth.channels for depth in depths}))
        deep = [depth for depth in depths if depth.lows]
        unwindowed = [depth for depth in deep if not depth.has_window]
        return cls(counts, _scales(unwindowed, counts), _scales(deep, counts))

    def rendering(self, options: ImageOptions, may_part: bool = True) -> Rendering | None:
        """None for ordinary pictures, which are used as they are.

        With `may_part`, more than three channels are shown apart unless they were given colours.
        """
        is_ordinary = not self.scales and set(self.counts) <= {1, 3}
        if not self.counts or (is_ordinary and not (options.scale or options.channels)):
            return None
        count = self.counts[-1]
        measured = self.raw_scales if options.scale else self.scales
        scales = dict(enumerate(measured or [Scale(0, 255)] * count, 1))
        chosen = options.colours or dict.fromkeys(scales, "")
        if max(chosen) > count:
            raise UserError(f"There is no channel {max(chosen)}: these images have {count}.")
        if len(options.scales) == 1:
            scales |= dict.fromkeys(chosen, options.scales[0])
        elif len(options.scales) == len(chosen):
            scales |= dict(zip(chosen, options.scales, strict=True))
        elif options.scales:
            raise UserError(f"Give one scale, or one for each of {len(chosen)} channels in use.")
        colours = dict(zip(chosen, with_open_colours(list(chosen.values())), strict=True))
        channels = [Channel(**s._asdict(), colour=colours.get(n, "")) for n, s in scales.items()]
        return Rendering(
            channels=tuple(channels),
            counts=self.counts,
            deep=bool(measured),
            windows=not options.scale,
            apart=may_part and len(chosen) > 3 and not any(chosen.values()),
        )

    def suits(self, rendering: Rendering) -> bool:
        """Whether these are images of the kind that a rendering was made for."""
        scales = self.scales if rendering.windows else self.raw_scales
        if not set(self.counts) <= set(rendering.counts):
            return False
        spans = [
            (scale.white - channel.black) / (channel.white - channel.black)
            for scale, channel in zip(scales, rendering.channels, strict=False)
        ]
        return not spans or 1 / 64 <= max(spans) <= 8


def _scales(depths: list[Depth], counts: tuple[int, ...]) -> tuple[Scale, ...]:
    """Red, green and blue share a scale, and other channels have one each."""
    if not depths:
        return ()
    count, is_whole = counts[-1], all(depth.is_whole for depth in depths)
    if count == 3 and any(depth.is_colour or depth.channels == 1 for depth in depths):
        lows, highs = [min(d.lows) for d in depths], [max(d.highs) for d in depths]
        return (shared_scale(lows, highs, is_whole),) * 3
    scales = []
    for place in range(count):
        having = [depth for depth in depths if depth.channels > place]
        lows, highs = [d.lows[place] for d in having], [d.highs[place] for d in having]
        scales.append(shared_scale(lows, highs, is_whole) if having else Scale(0, 255))
    return tuple(scales)
