#include "python/src/numpy_arrays.hpp"

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#include <numpy/arrayobject.h>

#include <algorithm>
#include <vector>

#include "nan8/rules/format.hpp"

namespace nan8::python {
namespace {

constexpr nan8_dtype last_dtype = NAN8_FLOAT8_E8M0FNU;
std::array<PyArray_Descr*, last_dtype + 1> descriptors;

PyArrayObject* as_array(nb::handle array) { return reinterpret_cast<PyArrayObject*>(array.ptr()); }

nb::object checked(PyObject* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

nan8_dtype dtype_of_array(const char* name, PyArrayObject* array) {
  // The same 64-bit integer has two numbers.
  const int given = PyArray_TYPE(array);
  const int number = given == NPY_LONGLONG    ? NPY_INT64
                     : given == NPY_ULONGLONG ? NPY_UINT64
                                              : given;
  for (nan8_dtype dtype = 1; dtype <= last_dtype; ++dtype) {
    if (descriptors[dtype]->type_num == number) return dtype;
  }
  refuse(PyExc_TypeError, "%s is %S, which nan8 doesn't support", name, PyArray_DESCR(array));
}

}  // namespace

void import_numpy() {
  if (PyArray_ImportNumPyAPI() < 0) throw nb::python_error();
  nb::module_::import_("ml_dtypes");
  for (nan8_dtype dtype = 1; dtype <= last_dtype; ++dtype) {
    const nb::str name(rules::format_of(DType(dtype)).name);
    if (PyArray_DescrConverter(name.ptr(), &descriptors[dtype]) == 0) throw nb::python_error();
  }
}

bool is_numpy(nb::handle array) { return PyArray_Check(array.ptr()); }

NumpyView::NumpyView(const char* name, nb::handle array, bool is_output)
    : array_(nb::borrow(array)) {
  PyArrayObject* source = as_array(array);
  const nan8_dtype dtype = dtype_of_array(name, source);
  const int rank = PyArray_NDIM(source);
  check_rank(name, rank);
  if (is_output && PyArray_FailUnlessWriteable(source, name) < 0) throw nb::python_error();

  const npy_intp size = PyArray_ITEMSIZE(source);
  auto address_bits = reinterpret_cast<npy_intp>(PyArray_DATA(source));
  for (int i = 0; i < rank; ++i) address_bits |= PyArray_STRIDE(source, i);
  if ((address_bits & (size - 1)) != 0 || PyArray_ISBYTESWAPPED(source)) {
    Py_INCREF(descriptors[dtype]);
    array_ = checked(
        PyArray_FromArray(source, descriptors[dtype],
                          NPY_ARRAY_ENSURECOPY | (is_output ? NPY_ARRAY_WRITEBACKIFCOPY : 0)));
    source = as_array(array_);
  }
  for (int i = 0; i < rank; ++i) strides_[i] = PyArray_STRIDE(source, i) / size;
  tensor_ = {PyArray_DATA(source), dtype, rank, PyArray_SHAPE(source), strides_.data()};
}

NumpyView::~NumpyView() { PyArray_DiscardWritebackIfCopy(as_array(array_)); }

void NumpyView::commit() const {
  if (PyArray_ResolveWritebackIfCopy(as_array(array_)) < 0) throw nb::python_error();
}

nb::object numpy_empty(nb::handle like, const Shape* shape, nan8_dtype dtype) {
  Py_INCREF(descriptors[dtype]);
  return checked(shape == nullptr
                     ? PyArray_NewLikeArray(as_array(like), NPY_KEEPORDER, descriptors[dtype], 0)
                     : PyArray_Empty(shape->rank, shape->extents.data(), descriptors[dtype], 0));
}

nb::object scalar_if_0d(nb::handle array) {
  return checked(PyArray_Return(as_array(array.inc_ref())));
}

nb::object share_with_numpy(const nan8_tensor& view, nb::handle owner, bool is_writable) {
  PyArray_Descr* descriptor = descriptors[view.dtype];
  std::vector<npy_intp> strides;
  for (int i = 0; i < view.rank && view.strides != nullptr; ++i) {
    strides.push_back(view.strides[i] * PyDataType_ELSIZE(descriptor));
  }
  Py_INCREF(descriptor);
  nb::object shared = checked(PyArray_NewFromDescr(
      &PyArray_Type, descriptor, view.rank, view.shape, strides.empty() ? nullptr : strides.data(),
      view.data, is_writable ? NPY_ARRAY_WRITEABLE : 0, nullptr));
  if (PyArray_SetBaseObject(as_array(shared), owner.inc_ref().ptr()) < 0) throw nb::python_error();
  return shared;
}

nb::object to_numpy(nb::handle array) {
  const Export exported(array, nb::none());
  return share_with_numpy(view_of("an operand", array, *exported.tensor), exported.capsule,
                          !exported.is_read_only);
}

}  // namespace nan8::python
