/// The C ABI of nan8. Every call gives the same bytes on every back end.
///
/// Calls are stateless and thread-safe. A GPU call is queued on the context's stream and never
/// allocates, waits or copies to the host. A call that is refused leaves its outputs untouched.
/// An output shares no byte with another operand, unless a call lets it be exactly an input.
#ifndef NAN8_NAN8_H
#define NAN8_NAN8_H

#include "nan8/c/core.h"
#include "nan8/c/describe.h"
#include "nan8/c/elementwise.h"
#include "nan8/c/quantize.h"
#include "nan8/c/reduce.h"

#endif
