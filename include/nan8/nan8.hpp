/// The C++20 API: typed, header-only, and thin over nan8.h, which states each call's corners.
/// A refused call throws nan8::Error.
#pragma once

#include "nan8/cpp/call.hpp"
#include "nan8/cpp/describe.hpp"
#include "nan8/cpp/elementwise.hpp"
#include "nan8/cpp/quantize.hpp"
#include "nan8/cpp/reduce.hpp"
