/** @file
 * Functions: the kernels of a module.
 */
#ifndef REIN_FUNCTION_H
#define REIN_FUNCTION_H

#include "handle.h"

/** Function attributes, as X(NAME, the driver's number). Each is the constant REIN_FUNCTION_NAME.
 */
#define REIN_FUNCTION_ATTRIBUTES(X)                                                                \
  X(MAX_THREADS_PER_BLOCK, 0)                                                                      \
  X(SHARED_SIZE_BYTES, 1)                                                                          \
  X(CONST_SIZE_BYTES, 2)                                                                           \
  X(LOCAL_SIZE_BYTES, 3)                                                                           \
  X(NUM_REGS, 4)                                                                                   \
  X(PTX_VERSION, 5)                                                                                \
  X(BINARY_VERSION, 6)                                                                             \
  X(CACHE_MODE_CA, 7)                                                                              \
  X(MAX_DYNAMIC_SHARED_SIZE_BYTES, 8)                                                              \
  X(PREFERRED_SHARED_MEMORY_CARVEOUT, 9)                                                           \
  X(CLUSTER_SIZE_MUST_BE_SET, 10)                                                                  \
  X(REQUIRED_CLUSTER_WIDTH, 11)                                                                    \
  X(REQUIRED_CLUSTER_HEIGHT, 12)                                                                   \
  X(REQUIRED_CLUSTER_DEPTH, 13)                                                                    \
  X(NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 14)

/** A REIN_FUNCTION_* constant, or any other CU_FUNC_ATTRIBUTE_* number. */
typedef int32_t rein_function_attribute_id;
#define REIN_FUNCTION_CONSTANT_(name, number) REIN_FUNCTION_##name = number,
enum { REIN_FUNCTION_ATTRIBUTES(REIN_FUNCTION_CONSTANT_) };
#undef REIN_FUNCTION_CONSTANT_

typedef int32_t rein_param_type;
enum {
  REIN_PARAM_UNTYPED = 0, /**< A struct, or a parameter whose type the image does not give. */
  REIN_PARAM_INTEGER = 1, /**< An integer or a pointer. */
  REIN_PARAM_FLOAT = 2,
};

/** The kernel's symbol in its module, which C++ mangles. The string is valid while the function
 * lives. */
REIN_CHECKED rein_status rein_function_name(rein_function function, const char **name);

/** How many parameters the kernel has. If neither the image nor a driver before CUDA 12.4 can tell,
 * it is REIN_ERROR_DRIVER_TOO_OLD.
 */
REIN_CHECKED rein_status rein_function_param_count(rein_function function, size_t *count);

/** Where parameter `index`, from 0, lies in the kernel's parameter block. All three outputs are
 * optional. An index past the last is REIN_ERROR_INVALID_VALUE.
 */
REIN_CHECKED rein_status rein_function_param(rein_function function, size_t index, size_t *offset,
                                             size_t *size, rein_param_type *type);

/** With `strict`, a launch through this handle or a clone refuses a buffer for a parameter that is
 * no pointer, with REIN_ERROR_ARGUMENT_MISMATCH. That needs the C types, which are known for a C++
 * kernel and for any that rein compiled. It starts as $REIN_STRICT says, else off. A kernel that
 * takes an address as an integer can still be given rein_arg_address().
 */
REIN_CHECKED rein_status rein_function_set_strict(rein_function function, bool strict);

/** An attribute that the driver does not know is REIN_ERROR_INVALID_VALUE. */
REIN_CHECKED rein_status rein_function_attribute(rein_function function,
                                                 rein_function_attribute_id id, int32_t *value);

/** Sets an attribute for every handle to the kernel. One that is read-only, or a value out of
 * range, is REIN_ERROR_INVALID_VALUE. MAX_DYNAMIC_SHARED_SIZE_BYTES only ever grows, and a launch
 * raises it by itself.
 */
REIN_CHECKED rein_status rein_function_set_attribute(rein_function function,
                                                     rein_function_attribute_id id, int32_t value);

/** A new handle to the function's module. */
REIN_CHECKED rein_status rein_function_module(rein_function function, rein_module *module);

/** The driver's CUfunction, valid while the module lives. */
REIN_CHECKED rein_status rein_function_raw(rein_function function, void **raw);

#endif
