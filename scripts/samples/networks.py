"""The three networks, written once against `Layers` so that training and export cannot drift."""

from collections.abc import Callable
from typing import Any, Protocol

from fruit import FRUIT
from studio import MASK_LABELS

# An array while training, the name of a graph value while exporting.
Value = Any


class Layers(Protocol):
    def conv(self, name: str, x: Value, channels: int, kernel: int = 3, stride: int = 1) -> Value:
        """Convolve with zero padding of `kernel // 2`."""

    def relu(self, x: Value) -> Value: ...

    def add(self, a: Value, b: Value) -> Value: ...

    def double(self, x: Value) -> Value:
        """Resize bilinearly to twice the height and width."""

    def average(self, x: Value) -> Value:
        """Reduce each channel to its mean, leaving [batch, channels]."""

    def clip(self, x: Value) -> Value:
        """Limit to 0..1."""


Network = Callable[[Layers, Value], Value]


def classifier(nn: Layers, x: Value) -> Value:
    for stage, channels in enumerate((12, 24, 32, 48)):
        x = nn.relu(nn.conv(f"down{stage}", x, channels, stride=2))
    return nn.average(nn.conv("head", x, len(FRUIT), kernel=1))


def segmenter(nn: Layers, x: Value) -> Value:
    """A small U-Net: the coarse stages name the fruit and the fine ones place its edge."""
    skips = []
    widths = (16, 24, 32, 48)
    for stage, channels in enumerate(widths):
        x = nn.relu(nn.conv(f"down{stage}", x, channels, stride=2))
        if stage > 0:
            x = nn.add(x, nn.relu(nn.conv(f"context{stage}", x, channels)))
        skips.append(x)
    for stage in (2, 1, 0):
        x = nn.double(nn.conv(f"narrow{stage}", x, widths[stage], kernel=1))
        x = nn.relu(nn.conv(f"up{stage}", nn.add(x, skips[stage]), widths[stage]))
    return nn.double(nn.conv("head", x, len(MASK_LABELS), kernel=1))


def restorer(nn: Layers, image: Value) -> Value:
    """Never changes the resolution, so it takes pictures of any size."""
    x = nn.relu(nn.conv("denoise", image, 16))
    x = nn.relu(nn.conv("tone", x, 16, kernel=1))
    x = nn.relu(nn.conv("detail", x, 16))
    return nn.clip(nn.add(image, nn.conv("head", x, 3, kernel=1)))
