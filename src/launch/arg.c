/* Making kernel arguments. */
#include <rein/args.h>

#include <math.h>
#include <string.h>

rein_arg rein_arg_int(int64_t value) {
  return (rein_arg){.kind = REIN_ARG_SIGNED, .value = (uint64_t)value};
}

rein_arg rein_arg_uint(uint64_t value) {
  return (rein_arg){.kind = REIN_ARG_UNSIGNED, .value = value};
}

rein_arg rein_arg_f32(float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return (rein_arg){.kind = REIN_ARG_F32, .value = bits};
}

rein_arg rein_arg_f64(double value) {
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  return (rein_arg){.kind = REIN_ARG_F64, .value = bits};
}

/* Rounds to a 16-bit float, ties to even, whatever the caller's rounding mode. */
static uint64_t round_to_16_bits(double value, int fraction_bits) {
  const int bias = (1 << (14 - fraction_bits)) - 1;
  const uint64_t sign = signbit(value) ? 0x8000 : 0, infinity = (uint64_t)(2 * bias + 1)
                                                                << fraction_bits;
  if (isnan(value)) return 0x7fff;
  if (isinf(value)) return sign | infinity;
  if (value == 0) return sign;

  int exponent = ilogb(value) < 1 - bias ? 1 - bias : ilogb(value);
  double units = ldexp(fabs(value), fraction_bits - exponent), below = floor(units);
  uint64_t rounded = (uint64_t)below;
  rounded += units - below > 0.5 || (units - below == 0.5 && rounded % 2 == 1);
  /* The leading 1 of a normal number, and any carry, add into the exponent. */
  uint64_t bits = ((uint64_t)(exponent + bias - 1) << fraction_bits) + rounded;
  return sign | (bits < infinity ? bits : infinity);
}

rein_arg rein_arg_f16(double value) {
  return (rein_arg){.kind = REIN_ARG_F16, .value = round_to_16_bits(value, 10)};
}

rein_arg rein_arg_bf16(double value) {
  return (rein_arg){.kind = REIN_ARG_BF16, .value = round_to_16_bits(value, 7)};
}

rein_arg rein_arg_buffer(rein_buffer buffer) {
  return rein_arg_at(buffer, 0);
}

rein_arg rein_arg_at(rein_buffer buffer, size_t offset) {
  return (rein_arg){.kind = REIN_ARG_BUFFER, .value = buffer.id, .extent = offset};
}

rein_arg rein_arg_texture(rein_texture texture) {
  return (rein_arg){.kind = REIN_ARG_TEXTURE, .value = texture.id};
}

rein_arg rein_arg_surface(rein_surface surface) {
  return (rein_arg){.kind = REIN_ARG_SURFACE, .value = surface.id};
}

rein_arg rein_arg_tensor_map(rein_tensor_map map) {
  return (rein_arg){.kind = REIN_ARG_TENSOR_MAP, .value = map.id};
}

rein_arg rein_arg_address(uint64_t address) {
  return (rein_arg){.kind = REIN_ARG_ADDRESS, .value = address};
}

rein_arg rein_arg_bytes(const void *data, size_t size) {
  return (rein_arg){.kind = REIN_ARG_BYTES, .value = (uintptr_t)data, .extent = size};
}

rein_arg rein_arg_struct(const void *data, const rein_struct_layout *layout) {
  return (rein_arg){.kind = REIN_ARG_STRUCT, .value = (uintptr_t)data, .extent = (uintptr_t)layout};
}

rein_f16 rein_to_f16(double value) {
  return (rein_f16){(uint16_t)rein_arg_f16(value).value};
}

rein_bf16 rein_to_bf16(double value) {
  return (rein_bf16){(uint16_t)rein_arg_bf16(value).value};
}

rein_arg rein_arg_same(rein_arg arg) {
  return arg;
}
