// FFI handlers that XLA and hloom both call.
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "xla/ffi/api/c_api.h"

static bool answered(XLA_FFI_CallFrame* frame) {
  auto* query = reinterpret_cast<XLA_FFI_Metadata_Extension*>(frame->extension_start);
  if (query) {
    query->metadata->api_version.major_version = XLA_FFI_API_MAJOR;
    query->metadata->api_version.minor_version = XLA_FFI_API_MINOR;
  }
  return query;
}

static int width(XLA_FFI_DataType type) {
  switch (type) {
    case XLA_FFI_DataType_PRED: case XLA_FFI_DataType_S8: case XLA_FFI_DataType_U8: return 1;
    case XLA_FFI_DataType_S32: case XLA_FFI_DataType_U32: case XLA_FFI_DataType_F32: return 4;
    default: return 8;
  }
}

static char* print(char* out, XLA_FFI_DataType type, size_t count, void* data) {
  out += sprintf(out, "%d:", type);
  for (size_t i = 0; i < count * width(type); i++) out += sprintf(out, "%02x", ((uint8_t*)data)[i]);
  return out;
}

static char* print(char* out, XLA_FFI_Attrs* attrs) {
  for (int i = 0; i < attrs->size; i++) {
    out += sprintf(out, " %.*s=", (int)attrs->names[i]->len, attrs->names[i]->ptr);
    auto* scalar = (XLA_FFI_Scalar*)attrs->attrs[i];
    auto* array = (XLA_FFI_Array*)attrs->attrs[i];
    auto* text = (XLA_FFI_ByteSpan*)attrs->attrs[i];
    switch (attrs->types[i]) {
      case XLA_FFI_AttrType_SCALAR: out = print(out, scalar->dtype, 1, scalar->value); break;
      case XLA_FFI_AttrType_ARRAY: out = print(out, array->dtype, array->size, array->data); break;
      case XLA_FFI_AttrType_STRING: out += sprintf(out, "%.*s", (int)text->len, text->ptr); break;
      default: out = print(out, (XLA_FFI_Attrs*)attrs->attrs[i]);
    }
  }
  return out;
}

// Writes its operands and attributes to its result, as text.
extern "C" XLA_FFI_Error* describe(XLA_FFI_CallFrame* frame) {
  if (answered(frame)) return nullptr;
  auto* result = (XLA_FFI_Buffer*)frame->rets.rets[0];
  char* out = (char*)memset(result->data, 0, result->dims[0]);
  for (int i = 0; i < frame->args.size; i++) {
    auto* operand = (XLA_FFI_Buffer*)frame->args.args[i];
    size_t count = 1;
    for (int d = 0; d < operand->rank; d++) {
      count *= operand->dims[d];
      out += sprintf(out, " %dx", (int)operand->dims[d]);
    }
    out = print(out, operand->dtype, count, operand->data);
  }
  print(out, &frame->attrs);
  return nullptr;
}

extern "C" XLA_FFI_Error* fail_later(XLA_FFI_CallFrame* frame) {
  if (answered(frame)) return nullptr;
  XLA_FFI_Future_Create_Args future = {sizeof future};
  frame->api->XLA_FFI_Future_Create(&future);
  frame->future = future.future;
  XLA_FFI_Error_Create_Args cause = {sizeof cause, nullptr, "late", XLA_FFI_Error_Code_DATA_LOSS};
  XLA_FFI_Future_SetError_Args error = {sizeof error, nullptr, future.future};
  error.error = frame->api->XLA_FFI_Error_Create(&cause);
  return frame->api->XLA_FFI_Future_SetError(&error);
}

extern "C" XLA_FFI_Error* nothing(XLA_FFI_CallFrame* frame) {
  answered(frame);
  return nullptr;
}
