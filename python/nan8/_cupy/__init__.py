"""CuPy. Calls run on its current stream, and unsigned integers stand for types that it lacks."""

from nan8._cupy.library import adopt

__all__ = ["adopt"]
