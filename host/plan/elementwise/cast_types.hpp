/// Turns the two dtypes of a cast into template arguments.
#pragma once

#include "host/plan/elementwise/jobs.hpp"
#include "nan8/rules/convert.hpp"

namespace nan8 {

/// Calls `f` with a value of the type that a cast writes, and one of `From`, the type it reads.
template <class From, class F>
void with_cast_result(DType to, F&& f) {
  with_float_type(to, [&]<class To>(To) {
    if constexpr (rules::has_cast(rules::format_of(dtype_of<To>),
                                  rules::format_of(dtype_of<From>))) {
      f(To{}, From{});
    } else {
      throw UnlistedType(to);
    }
  });
}

/// The same for any source: a float type, or e8m0.
template <class F>
void with_cast_types(const CastJob& job, F&& f) {
  if (job.from == DType::float8_e8m0fnu) return with_cast_result<float8_e8m0fnu>(job.to, f);
  with_float_type(job.from, [&]<class From>(From) { with_cast_result<From>(job.to, f); });
}

}  // namespace nan8
