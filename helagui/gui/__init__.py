"""The window. It paints; the maths and the file formats are in `helagui.core`."""

import os

os.environ["PYQTGRAPH_QT_LIB"] = "PySide6"
os.environ["QT_API"] = "pyside6"
