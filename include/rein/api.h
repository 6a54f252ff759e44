/** @file
 * What every other header builds on, and the rules that hold for every function.
 *
 * **Threads.** Any call works from any thread and leaves that thread's current CUDA context as it
 * found it. A call blocks only where its comment says so, or briefly inside the driver.
 *
 * **Outputs** are zeroed on failure. A NULL output is REIN_ERROR_INVALID_VALUE unless the comment
 * calls it optional.
 *
 * **Text outputs** are `text, capacity, length`: as much as fits is written, always with a NUL if
 * `capacity` is not 0, and the optional `*length` receives the whole length, without the NUL.
 *
 * **Descriptors** begin with their own size. NULL means all defaults, and so does a zero field.
 * Size 0, or a non-zero field that this version does not know, is REIN_ERROR_INVALID_VALUE.
 *
 * **After fork()**, a child of a process that has used rein gets REIN_ERROR_FORKED from every call,
 * and releases only zero their handles.
 */
#ifndef REIN_API_H
#define REIN_API_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__)
#define REIN_VISIBLE __attribute__((visibility("default")))
#define REIN_MUST_USE __attribute__((warn_unused_result))
#else
#define REIN_VISIBLE
#define REIN_MUST_USE
#endif

/** Marks an exported function. */
#ifdef __cplusplus
#define REIN_API extern "C" REIN_VISIBLE
#else
#define REIN_API REIN_VISIBLE
#endif

/** Marks an exported function whose status must not be ignored. */
#define REIN_CHECKED REIN_API REIN_MUST_USE

/** A pointer to a descriptor that lives to the end of the block. C++ has rein::desc() instead. */
#define REIN_DESCRIPTOR(type, ...) (&(type){.struct_size = sizeof(type), __VA_ARGS__})

#endif
