"""Libraries that follow the array API standard, such as JAX."""

from nan8._array_api.on_gpu import adopt_on_gpu
from nan8._array_api.on_host import OnHost

__all__ = ["OnHost", "adopt_on_gpu"]
