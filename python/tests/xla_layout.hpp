/// Compiles only if nan8's declarations of XLA's ABI agree with jaxlib's header.
#include "python/src/jax/xla.hpp"
#include "xla/ffi/api/c_api.h"

namespace nan8::xla {

#define SAME(Ours, our_field, Theirs, their_field)                                     \
  static_assert(offsetof(Ours, our_field) == offsetof(XLA_FFI_##Theirs, their_field)); \
  static_assert(sizeof(Ours::our_field) == sizeof(XLA_FFI_##Theirs::their_field))

static_assert(major_version == XLA_FFI_API_MAJOR && minor_version <= XLA_FFI_API_MINOR);
static_assert(invalid_argument == XLA_FFI_Error_Code_INVALID_ARGUMENT);
static_assert(internal_error == XLA_FFI_Error_Code_INTERNAL);
static_assert(metadata_extension == XLA_FFI_Extension_Metadata);
static_assert(may_be_captured == XLA_FFI_HANDLER_TRAITS_COMMAND_BUFFER_COMPATIBLE);

// XLA refuses a request that is smaller than it expects.
static_assert(sizeof(FailureRequest) >= XLA_FFI_Error_Create_Args_STRUCT_SIZE);
static_assert(sizeof(StreamRequest) >= XLA_FFI_Stream_Get_Args_STRUCT_SIZE);
static_assert(sizeof(Version) >= XLA_FFI_Api_Version_STRUCT_SIZE);

SAME(Header, size, CallFrame, struct_size);
SAME(Header, extension, CallFrame, extension_start);
SAME(MetadataExtension, base.type, Metadata_Extension, extension_base.type);
SAME(Version, major, Api_Version, major_version);
SAME(Version, minor, Api_Version, minor_version);
SAME(Metadata, version, Metadata, api_version);
SAME(Metadata, traits, Metadata, traits);
SAME(MetadataExtension, metadata, Metadata_Extension, metadata);
SAME(Buffer, data, Buffer, data);
SAME(Buffer, shape, Buffer, dims);
SAME(Buffers, count, Args, size);
SAME(Buffers, items, Args, args);
SAME(Buffers, count, Rets, size);
SAME(Buffers, items, Rets, rets);
SAME(TextAttribute, characters, ByteSpan, ptr);
SAME(TextAttribute, length, ByteSpan, len);
SAME(ArrayAttribute, length, Array, size);
SAME(ArrayAttribute, data, Array, data);
SAME(Attributes, items, Attrs, attrs);
SAME(FailureRequest, message, Error_Create_Args, message);
SAME(FailureRequest, code, Error_Create_Args, errc);
SAME(StreamRequest, context, Stream_Get_Args, ctx);
SAME(StreamRequest, stream, Stream_Get_Args, stream);
SAME(Api, make_failure, Api, XLA_FFI_Error_Create);
SAME(Api, get_stream, Api, XLA_FFI_Stream_Get);
SAME(CallFrame, api, CallFrame, api);
SAME(CallFrame, context, CallFrame, ctx);
SAME(CallFrame, operands, CallFrame, args);
SAME(CallFrame, results, CallFrame, rets);
SAME(CallFrame, attributes, CallFrame, attrs);

}  // namespace nan8::xla
