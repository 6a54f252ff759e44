/** @file
 * C++17 spellings of the macros that need compound literals or _Generic. REIN_TRY, REIN_SCOPED,
 * REIN_DIM and REIN_ARGS read as in C; descriptors come from functions:
 *
 *     auto shape = rein::launch_desc(REIN_DIM(blocks), REIN_DIM(256));
 *     REIN_TRY(rein_launch(stream, kernel, &shape, REIN_ARGS(a, x, y, n)));
 */
#ifndef REIN_CXX_H
#define REIN_CXX_H
#ifdef __cplusplus

#include <array>
#include <type_traits>

#include "launch.h"

namespace rein {

/** A descriptor with its size set and every other field at its default. */
template <class Descriptor> Descriptor desc() {
  Descriptor descriptor{};
  descriptor.struct_size = sizeof descriptor;
  return descriptor;
}

inline rein_launch_desc launch_desc(rein_dim grid, rein_dim block, uint64_t shared_bytes = 0) {
  auto descriptor = desc<rein_launch_desc>();
  descriptor.grid = grid;
  descriptor.block = block;
  descriptor.shared_bytes = shared_bytes;
  return descriptor;
}

/** A number, an enum, a buffer, a texture, a surface, a tensor map or a rein_arg, as a rein_arg. */
template <class Value> rein_arg arg(Value value) {
  if constexpr (std::is_same_v<Value, rein_arg>)
    return value;
  else if constexpr (std::is_same_v<Value, rein_buffer>)
    return rein_arg_buffer(value);
  else if constexpr (std::is_same_v<Value, rein_texture>)
    return rein_arg_texture(value);
  else if constexpr (std::is_same_v<Value, rein_surface>)
    return rein_arg_surface(value);
  else if constexpr (std::is_same_v<Value, rein_tensor_map>)
    return rein_arg_tensor_map(value);
  else if constexpr (std::is_same_v<Value, float>)
    return rein_arg_f32(value);
  else if constexpr (std::is_same_v<Value, double>)
    return rein_arg_f64(value);
  else if constexpr (std::is_enum_v<Value>)
    return arg(std::underlying_type_t<Value>(value));
  else {
    static_assert(
        std::is_integral_v<Value>,
        "a kernel takes a rein_buffer, not a host pointer; pass a struct with REIN_STRUCT");
    return std::is_signed_v<Value> ? rein_arg_int(int64_t(value)) : rein_arg_uint(uint64_t(value));
  }
}

template <class... Values> std::array<rein_arg, sizeof...(Values)> args(Values... values) {
  return {arg(values)...};
}

/** Releases a handle when it goes out of scope. */
class scope_guard {
public:
  explicit scope_guard(void *handle) : handle_(handle) {}
  scope_guard(const scope_guard &) = delete;
  scope_guard &operator=(const scope_guard &) = delete;
  ~scope_guard() {
    rein_scope_exit(handle_);
  }

private:
  void *handle_;
};

} // namespace rein

#define REIN_ARG(x) rein::arg(x)
#define REIN_ARGS(...)                                                                             \
  rein::args(__VA_ARGS__).data(), std::tuple_size_v<decltype(rein::args(__VA_ARGS__))>
#define REIN_SCOPED(type, name)                                                                    \
  type name{};                                                                                     \
  rein::scope_guard name##_guard_(&name)

#endif
#endif
