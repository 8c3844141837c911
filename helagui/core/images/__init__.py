"""One image at a time: loading it, telling it from others, and its thumbnail."""
