/// Only for rocPRIM's type traits.
#pragma once

template <class T, unsigned N>
struct HIP_vector_type {
  T data[N];
};

#define NAN8_VECTOR_TYPES(name, T)       \
  using name##1 = HIP_vector_type<T, 1>; \
  using name##2 = HIP_vector_type<T, 2>; \
  using name##4 = HIP_vector_type<T, 4>;

NAN8_VECTOR_TYPES(char, char)
NAN8_VECTOR_TYPES(short, short)
NAN8_VECTOR_TYPES(int, int)
NAN8_VECTOR_TYPES(longlong, long long)
