/** @file
 * Handles, and the functions that every kind of handle has.
 *
 * A handle is a 64-bit id in a struct of its own type; zero is "none". Every handle that a call
 * gives you is yours to release, once. Objects and queued work keep alive what they need, so any
 * order of release is right.
 *
 * Any call that takes a handle can fail with REIN_ERROR_STALE_HANDLE (released) or
 * REIN_ERROR_INVALID_HANDLE (zero, another kind, or never issued). One that needs the device can
 * also fail with REIN_ERROR_CONTEXT_IS_DESTROYED (the context was reset), REIN_ERROR_NOT_PERMITTED
 * (inside a host callback), or the status of an earlier kernel fault.
 */
#ifndef REIN_HANDLE_H
#define REIN_HANDLE_H

#include "error.h"

/** Every kind of handle, as X(kind). The type is rein_kind. */
#define REIN_HANDLE_KINDS(X)                                                                       \
  X(context)                                                                                       \
  X(stream)                                                                                        \
  X(event)                                                                                         \
  X(buffer)                                                                                        \
  X(array)                                                                                         \
  X(texture)                                                                                       \
  X(surface)                                                                                       \
  X(tensor_map)                                                                                    \
  X(module)                                                                                        \
  X(function)                                                                                      \
  X(image)                                                                                         \
  X(linker)                                                                                        \
  X(capture)                                                                                       \
  X(graph)                                                                                         \
  X(executable)                                                                                    \
  X(library)                                                                                       \
  X(green_context) X(tuner) X(driver_pool) X(semaphore) X(gl_resource)

/** Declares rein_KIND and its common functions:
 *
 * - `rein_KIND_release(&handle)` gives the handle up and zeroes it, whatever happens. Zero is
 *   accepted. A failure is logged and returned. A release does not wait for queued work, unless it
 *   ends a context or a registered buffer, or over 1 GiB that is not pooled awaits freeing. Inside
 *   a host callback, the clean-up is left to a later call.
 * - `rein_KIND_try_release(&handle)` first waits for the object's queued work. If that work or an
 *   earlier kernel in the context failed, it returns the failure and the handle stays valid.
 * - `rein_KIND_clone(handle, &clone)` gives a second handle to the same object.
 * - `rein_KIND_set_label(handle, label)` copies a name that errors, descriptions and an attached
 *   profiler will use. NULL removes it.
 * - `rein_KIND_label(handle, text, capacity, &length)` reads it back.
 * - `rein_KIND_describe(handle, text, capacity, &length)` gives one line about the object, for
 *   people to read.
 */
#define REIN_DECLARE_HANDLE(kind)                                                                  \
  typedef struct rein_##kind {                                                                     \
    uint64_t id;                                                                                   \
  } rein_##kind;                                                                                   \
  REIN_API rein_status rein_##kind##_release(rein_##kind *handle);                                 \
  REIN_CHECKED rein_status rein_##kind##_try_release(rein_##kind *handle);                         \
  REIN_CHECKED rein_status rein_##kind##_clone(rein_##kind handle, rein_##kind *clone);            \
  REIN_CHECKED rein_status rein_##kind##_set_label(rein_##kind handle, const char *label);         \
  REIN_CHECKED rein_status rein_##kind##_label(rein_##kind handle, char *text, size_t capacity,    \
                                               size_t *length);                                    \
  REIN_CHECKED rein_status rein_##kind##_describe(rein_##kind handle, char *text, size_t capacity, \
                                                  size_t *length);

REIN_HANDLE_KINDS(REIN_DECLARE_HANDLE)

/** Releases the handle, of any kind, that `handle` points to. A failure is logged, and
 * rein_last_error() is left as it was: this is the release for clean-up after an error.
 */
REIN_API void rein_scope_exit(void *handle);

/** Lists the handles that the process has not released, for finding leaks: the optional `*count`
 * receives how many there are, and the text has a line for each, as rein_KIND_describe() gives it.
 * Handles that other threads create or release meanwhile may be listed or not.
 */
REIN_CHECKED rein_status rein_live_handles(size_t *count, char *text, size_t capacity,
                                           size_t *length);

#if defined(__GNUC__) && !defined(__cplusplus)
/** Declares a zeroed handle that is released at the end of its scope. A `goto` must not jump past
 * it, and longjmp() skips the release. Needs GCC or Clang, or any C++ compiler.
 */
#define REIN_SCOPED(type, name) __attribute__((cleanup(rein_scope_exit))) type name = {0}
#endif

#endif
