/// The part of XLA's foreign function interface that nan8 uses.
///
/// XLA keeps this C ABI stable, so declaring it here lets nan8 be built before JAX is installed. A
/// struct ends after the last field that nan8 touches. python/tests/xla_layout.hpp compares them
/// with jaxlib's own header.
#pragma once

#include <cstddef>
#include <cstdint>

namespace nan8::xla {

inline constexpr int32_t major_version = 0;
inline constexpr int32_t minor_version = 3;

inline constexpr int32_t invalid_argument = 3;
inline constexpr int32_t internal_error = 13;
inline constexpr int32_t metadata_extension = 1;
inline constexpr uint32_t may_be_captured = 1;  ///< a trait: XLA may record it in a HIP graph

struct Extension;
struct ExecutionContext;
struct Failure;

/// What most structs start with. The size lets XLA add fields.
struct Header {
  size_t size;
  Extension* extension;
};

struct Extension {
  size_t size;
  int32_t type;
  Extension* next;
};

struct Version {
  Header header;
  int32_t major;
  int32_t minor;
};

struct Metadata {
  size_t size;
  Version version;
  uint32_t traits;
};

/// Makes a call of the handler a question about its Metadata.
struct MetadataExtension {
  Extension base;
  Metadata* metadata;
};

/// A dense, row-major array.
struct Buffer {
  Header header;
  int32_t dtype;
  void* data;
  int64_t rank;
  const int64_t* shape;
};

struct Buffers {
  Header header;
  int64_t count;
  const int32_t* types;
  const Buffer* const* items;
};

struct TextAttribute {
  const char* characters;
  size_t length;
};

struct ArrayAttribute {
  int32_t dtype;
  size_t length;
  const void* data;
};

/// They are sorted by name.
struct Attributes {
  Header header;
  int64_t count;
  const int32_t* types;
  const TextAttribute* const* names;
  const void* const* items;
};

struct FailureRequest {
  Header header;
  const char* message;
  int32_t code;
};

struct StreamRequest {
  Header header;
  ExecutionContext* context;
  void* stream;  ///< XLA sets this
};

struct Api {
  Header header;
  Version version;
  const void* internal;
  Failure* (*make_failure)(FailureRequest*);
  const void* unused[3];
  Failure* (*get_stream)(StreamRequest*);
};

struct CallFrame {
  Header header;
  const Api* api;
  ExecutionContext* context;
  int32_t stage;
  Buffers operands;
  Buffers results;
  Attributes attributes;
};

}  // namespace nan8::xla
