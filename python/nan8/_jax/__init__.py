"""JAX. Each operation is a primitive that becomes one custom call in XLA's program."""

from nan8._jax.library import adopt

__all__ = ["adopt"]
