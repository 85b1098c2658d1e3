"""NumPy's arrays, which also stand in for lists, numbers and other libraries' host arrays."""

from nan8._numpy.library import NUMPY, NumPy
from nan8._numpy.operands import as_array, as_arrays, as_floats, holds

__all__ = ["NUMPY", "NumPy", "as_array", "as_arrays", "as_floats", "holds"]
