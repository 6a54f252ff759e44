/* Small language helpers. */
#ifndef RN_BASE_MACROS_H
#define RN_BASE_MACROS_H

#include <stddef.h>
#include <stdint.h>

#define RN_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define RN_MIN(a, b) ((a) < (b) ? (a) : (b))
#define RN_MAX(a, b) ((a) > (b) ? (a) : (b))
#define RN_CONTAINER(pointer, type, member)                                                        \
  ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

#define RN_KIB ((size_t)1 << 10)
#define RN_MIB ((size_t)1 << 20)
#define RN_GIB ((size_t)1 << 30)
#define RN_CACHE_LINE 64
#define RN_NS_PER_MS UINT64_C(1000000)
#define RN_NS_PER_S UINT64_C(1000000000)

#define RN_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define RN_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define RN_INLINE static inline __attribute__((always_inline))
#define RN_COLD __attribute__((cold))

/* To MinGW's GCC, plain `printf` means Microsoft's dialect. */
#ifdef __clang__
#define RN_FORMAT_(...) __attribute__((format(printf, __VA_ARGS__)))
#else
#define RN_FORMAT_(...) __attribute__((format(gnu_printf, __VA_ARGS__)))
#endif
#define RN_PRINTF(format_index) RN_FORMAT_(format_index, format_index + 1)
#define RN_VPRINTF(format_index) RN_FORMAT_(format_index, 0)

/* Calls `function` with the variable's address when it goes out of scope. */
#define RN_AT_EXIT(function) __attribute__((cleanup(function), unused))

/* `alignment` is a power of two. */
static inline uint64_t rn_align_up(uint64_t value, uint64_t alignment) {
  return (value + alignment - 1) & ~(alignment - 1);
}

#endif
