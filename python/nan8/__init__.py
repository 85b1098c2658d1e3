"""fp8 and fp4 quantization and NaN-aware reductions, with the same bytes on every CPU and GPU.

Every function takes NumPy arrays, PyTorch tensors and other DLPack producers, and returns results
in its input's own library and on its device. A `dtype` is a PyTorch dtype, or anything that
`numpy.dtype` takes. A bad value raises ValueError and a bad type TypeError, and `out` is then
untouched. The examples assume `import nan8, numpy as np`.
"""

from nan8._adopt import register_torch_operators
from nan8._backends import backends, set_num_threads, version
from nan8._elementwise import cast, clamp, isfinite, isinf, isnan, maximum, minimum, scan_nonfinite
from nan8._formats import as_format
from nan8._quantization import dequantize, fake_quantize, quantize, to_fnuz
from nan8._reductions import (
    amax,
    amin,
    argmax,
    argmin,
    segment_argmax,
    segment_argmin,
    segment_max,
    segment_min,
)
from nan8._sharded import sharded_argmax
from nan8._topk import segment_topk, topk

__version__ = version
__all__ = [
    "amax",
    "amin",
    "argmax",
    "argmin",
    "as_format",
    "backends",
    "cast",
    "clamp",
    "dequantize",
    "fake_quantize",
    "isfinite",
    "isinf",
    "isnan",
    "maximum",
    "minimum",
    "quantize",
    "register_torch_operators",
    "scan_nonfinite",
    "segment_argmax",
    "segment_argmin",
    "segment_max",
    "segment_min",
    "segment_topk",
    "set_num_threads",
    "sharded_argmax",
    "to_fnuz",
    "topk",
]
