"""The window. It paints; the maths and the file formats are in `helagui.core`."""
