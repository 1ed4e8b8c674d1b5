"""Spares short-lived processes most of the garbage collector's work on the libraries that they import."""

import atexit
import gc


def collect_rarely() -> None:
    """For processes of our own only: one that trains must free its tensors promptly.

    Importing torch or MLflow makes hundreds of thousands of objects that never become garbage. The
    collector would walk them again and again, and once more at exit.
    """
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
