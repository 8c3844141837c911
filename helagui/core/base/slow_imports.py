"""Two threads that start on scikit-learn's modules at once can deadlock, so they take turns."""

import threading

importing_sklearn = threading.RLock()
