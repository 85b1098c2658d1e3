/// NumPy's arrays, through its C API: the buffer protocol and DLPack both refuse ml_dtypes.
#pragma once

#include "python/src/dlpack.hpp"
#include "python/src/errors.hpp"

namespace nan8::python::numpy {

void import();

bool is_array(nb::handle object);

/// Whether it is an array, and of no subclass.
bool is_plain_array(nb::handle object);

int rank_of(nb::handle array);
bool have_one_type(nb::handle a, nb::handle b);
bool holds_bools(nb::handle array);

/// True for every type but bool and the integers.
bool holds_floats(nb::handle array);

/// Whether nan8 can use the array's memory: it is aligned, and in this machine's byte order.
bool is_native(nb::handle array);

/// Makes `tensor` the view of a native array. Its strides, which count elements, go in `strides`.
void view(const char* name, nb::handle array, nan8_tensor& tensor, Extents& strides);

void check_writable(const char* name, nb::handle array);

nb::object native_copy(const char* name, nb::handle array);
void copy(nb::handle from, nb::handle to);

nb::object empty(Shape shape, nan8_dtype dtype);

/// A new array with the shape of `like`, and the same order of axes in memory.
nb::object empty_like(nb::handle like, nan8_dtype dtype);

/// The element of a 0-d array.
nb::object as_scalar(nb::handle array);

/// An array of the memory that `view` describes, which keeps `owner` alive.
nb::object share(const nan8_tensor& view, nb::handle owner, bool is_writable);

/// Shares the memory of any DLPack producer on the host.
nb::object from_dlpack(nb::handle array);

}  // namespace nan8::python::numpy
