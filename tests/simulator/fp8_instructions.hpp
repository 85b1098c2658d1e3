/// v_cvt_pk_fp8_f32 and its relatives. The model shares nothing with the library's rules.
#pragma once

#include <array>

// NOLINTBEGIN(bugprone-reserved-identifier): these are the names that HIP reserves

// Only chips that have the instructions define them.
int __builtin_amdgcn_cvt_pk_fp8_f32(float first, float second, int old, bool upper_word);
int __builtin_amdgcn_cvt_pk_bf8_f32(float first, float second, int old, bool upper_word);
std::array<float, 2> __builtin_amdgcn_cvt_pk_f32_fp8(int codes, bool upper_word);
std::array<float, 2> __builtin_amdgcn_cvt_pk_f32_bf8(int codes, bool upper_word);
unsigned __builtin_amdgcn_cvt_scalef32_pk_fp4_f32(unsigned old, float first, float second,
                                                  float scale, int byte);
std::array<float, 2> __builtin_amdgcn_cvt_scalef32_pk_f32_fp4(unsigned codes, float scale,
                                                              int byte);

// NOLINTEND(bugprone-reserved-identifier)
