"""Few-shot image classification. The library is `helagui.core`."""

__version__ = "0.1.0"
