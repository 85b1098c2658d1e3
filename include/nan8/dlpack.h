/// Turns a DLTensor into nan8's view. Include your own copy of dlpack.h, of any version, first.
#ifndef NAN8_DLPACK_H
#define NAN8_DLPACK_H

// NOLINTBEGIN(modernize-*): this is C
#include "nan8/nan8.h"

/// The view points into `from`, and is for the back end that `from->device` names. Where nan8 lacks
/// the type its dtype is 0, which every call refuses.
static inline nan8_tensor nan8_from_dlpack(const DLTensor* from) {
  // Numbers rather than DLDataTypeCode's names, some of which older headers lack.
  static const uint8_t types[][3] = {{2, 32, NAN8_FLOAT32},        {2, 64, NAN8_FLOAT64},
                                     {2, 16, NAN8_FLOAT16},        {4, 16, NAN8_BFLOAT16},
                                     {10, 8, NAN8_FLOAT8_E4M3FN},  {11, 8, NAN8_FLOAT8_E4M3FNUZ},
                                     {12, 8, NAN8_FLOAT8_E5M2},    {13, 8, NAN8_FLOAT8_E5M2FNUZ},
                                     {14, 8, NAN8_FLOAT8_E8M0FNU}, {0, 8, NAN8_INT8},
                                     {0, 16, NAN8_INT16},          {0, 32, NAN8_INT32},
                                     {0, 64, NAN8_INT64},          {1, 8, NAN8_UINT8},
                                     {1, 16, NAN8_UINT16},         {1, 32, NAN8_UINT32},
                                     {1, 64, NAN8_UINT64},         {6, 8, NAN8_BOOL}};
  nan8_tensor view = {from->data, 0, from->ndim, from->shape, from->strides};
  if (from->byte_offset != 0) view.data = (char*)from->data + from->byte_offset;
  for (size_t i = 0; i < sizeof types / sizeof *types && from->dtype.lanes == 1; ++i) {
    if (types[i][0] == from->dtype.code && types[i][1] == from->dtype.bits)
      view.dtype = types[i][2];
  }
  if (from->dtype.code == 17 && from->dtype.bits == 4 && from->dtype.lanes == 2)
    view.dtype = NAN8_FLOAT4_E2M1FN_X2;
  return view;
}

// NOLINTEND(modernize-*)
#endif
