#include "python/src/numpy_arrays.hpp"

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#include <numpy/arrayobject.h>

#include <bit>
#include <vector>

#include "python/src/dtypes.hpp"

namespace nan8::python::numpy {
namespace {

/// NumPy's type for each nan8_dtype. Entry 0 is null, and packed fp4 is uint8.
std::vector<PyArray_Descr*> descriptors;

/// The nan8_dtype for each of NumPy's type numbers, or 0.
std::vector<nan8_dtype> dtypes;

/// NumPy's functions consume a reference to the type that they are given.
PyArray_Descr* new_reference_to(nan8_dtype dtype) {
  Py_INCREF(descriptors[dtype]);
  return descriptors[dtype];
}

PyArrayObject* as_array(nb::handle array) { return reinterpret_cast<PyArrayObject*>(array.ptr()); }

nan8_dtype dtype_of(const char* name, PyArrayObject* array) {
  const size_t number = PyArray_TYPE(array);
  if (number < dtypes.size() && dtypes[number] != 0) return dtypes[number];
  refuse(PyExc_TypeError, "%s is %S, which nan8 doesn't support", name, PyArray_DESCR(array));
}

}  // namespace

void import() {
  if (PyArray_ImportNumPyAPI() < 0) throw nb::python_error();
  nb::module_::import_("ml_dtypes");
  descriptors = {nullptr};
  for (nan8_dtype dtype = 1; name_of(dtype) != nullptr; ++dtype) {
    const nb::str name(name_of(dtype == NAN8_FLOAT4_E2M1FN_X2 ? stand_in_for(dtype) : dtype));
    if (PyArray_DescrConverter(name.ptr(), &descriptors.emplace_back()) == 0)
      throw nb::python_error();
    const size_t number = descriptors.back()->type_num;
    dtypes.resize(std::max(dtypes.size(), number + 1));
    if (dtypes[number] == 0) dtypes[number] = dtype;
  }
  // NumPy has two numbers for each 64-bit integer type, those of C's long and long long.
  dtypes[NPY_LONGLONG] = NAN8_INT64;
  dtypes[NPY_ULONGLONG] = NAN8_UINT64;
}

bool is_array(nb::handle object) { return PyArray_Check(object.ptr()); }

bool is_plain_array(nb::handle object) { return PyArray_CheckExact(object.ptr()); }

int rank_of(nb::handle array) { return PyArray_NDIM(as_array(array)); }

bool have_one_type(nb::handle a, nb::handle b) {
  return PyArray_DESCR(as_array(a)) == PyArray_DESCR(as_array(b));
}

bool holds_bools(nb::handle array) { return PyArray_ISBOOL(as_array(array)); }

bool holds_floats(nb::handle array) {
  const bool holds_integers = PyArray_ISINTEGER(as_array(array));
  return !holds_integers && !holds_bools(array);
}

bool is_native(nb::handle array) {
  PyArrayObject* source = as_array(array);
  auto address_bits = reinterpret_cast<npy_intp>(PyArray_DATA(source));
  for (int i = 0; i < PyArray_NDIM(source); ++i) address_bits |= PyArray_STRIDE(source, i);
  return (address_bits & (PyArray_ITEMSIZE(source) - 1)) == 0 && !PyArray_ISBYTESWAPPED(source);
}

void view(const char* name, nb::handle array, nan8_tensor& tensor, Extents& strides) {
  PyArrayObject* source = as_array(array);
  const nan8_dtype dtype = dtype_of(name, source);
  const int rank = PyArray_NDIM(source);
  check_rank(name, rank);
  const int shift = std::countr_zero(size_t(PyArray_ITEMSIZE(source)));  // quicker than a division
  for (int i = 0; i < rank; ++i) strides[i] = PyArray_STRIDE(source, i) >> shift;
  tensor = {PyArray_DATA(source), dtype, rank, PyArray_SHAPE(source), strides.data()};
}

void check_writable(const char* name, nb::handle array) {
  if (PyArray_FailUnlessWriteable(as_array(array), name) < 0) throw nb::python_error();
}

nb::object native_copy(const char* name, nb::handle array) {
  nb::object result = empty_like(array, dtype_of(name, as_array(array)));
  copy(array, result);
  return result;
}

void copy(nb::handle from, nb::handle to) {
  if (sleeping_at_exit([&] { return PyArray_CopyInto(as_array(to), as_array(from)); }) < 0)
    throw nb::python_error();
}

nb::object empty(Shape shape, nan8_dtype dtype) {
  return checked(PyArray_NewFromDescr(&PyArray_Type, new_reference_to(dtype), int(shape.size()),
                                      shape.data(), nullptr, nullptr, 0, nullptr));
}

nb::object empty_like(nb::handle like, nan8_dtype dtype) {
  return checked(PyArray_NewLikeArray(as_array(like), NPY_KEEPORDER, new_reference_to(dtype), 0));
}

nb::object as_scalar(nb::handle array) {
  return checked(PyArray_Return(as_array(array.inc_ref())));
}

nb::object share(const nan8_tensor& view, nb::handle owner, bool is_writable) {
  Extents strides{};
  for (int i = 0; i < view.rank && view.strides != nullptr; ++i)
    strides[i] = view.strides[i] * bytes_of(view.dtype);
  nb::object shared =
      checked(PyArray_NewFromDescr(&PyArray_Type, new_reference_to(view.dtype), view.rank,
                                   view.shape, view.strides == nullptr ? nullptr : strides.data(),
                                   view.data, is_writable ? NPY_ARRAY_WRITEABLE : 0, nullptr));
  if (PyArray_SetBaseObject(as_array(shared), owner.inc_ref().ptr()) < 0) throw nb::python_error();
  return shared;
}

nb::object from_dlpack(nb::handle array) {
  const Export exported(array, nb::none());
  return share(view_of("an operand", array, *exported.tensor), exported.capsule,
               !exported.is_read_only);
}

}  // namespace nan8::python::numpy
