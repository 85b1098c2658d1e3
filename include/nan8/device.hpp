/// nan8's conversions for your own kernels, with the bytes of nan8_cast on every GPU:
///
///   const auto four = nan8::device::Pack<float, 4>::of(a, b, c, d);
///   out[i] = nan8::device::cast<nan8::float8_e4m3fn>(four).words[0];
///
/// To round stochastically, pass the noise of the pack's row-major position as well:
///
///   nan8::device::cast<nan8::bfloat16>(four, nan8::device::noise<4>({seed, step}, 4 * i));
///
/// To quantize, lanes find their block's scale together. Here four lanes have a block of MXFP4:
///
///   const auto [codes, scale] = nan8::device::quantize<nan8::float4_e2m1fn_x2, 4>(eight);
///
/// Where the chip has cvt instructions, they serve both format families. They only ever see a
/// magnitude that has been clamped into range. Signs, overflow and NaN, on which chips disagree,
/// are written afterwards, four bytes at a time. nvcc needs --expt-relaxed-constexpr.
#pragma once

#include "nan8/device/cast.hpp"
#include "nan8/device/quantize.hpp"
#include "nan8/device/stochastic.hpp"
