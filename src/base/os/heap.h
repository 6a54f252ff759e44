/* The system's heap, for base/alloc.c alone. rn_os_free() takes what any of the others gives. */
#ifndef RN_BASE_OS_HEAP_H
#define RN_BASE_OS_HEAP_H

#include <stdlib.h>

#ifdef _WIN32
void *rn_os_calloc(size_t size);
void *rn_os_aligned_alloc(size_t alignment, size_t size);
void *rn_os_realloc(void *memory, size_t size);
void rn_os_free(void *memory);
#else
#define rn_os_calloc(size) calloc(1, size)
#define rn_os_aligned_alloc aligned_alloc
#define rn_os_realloc realloc
#define rn_os_free free
#endif

#endif
