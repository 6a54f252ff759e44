/* The calls on files that differ between systems. Each leaves the cause of a failure in errno. An
 * open file is a descriptor of the C runtime, for read(), write(), lseek() and close(). */
#ifndef RN_BASE_FILE_SYSTEM_H
#define RN_BASE_FILE_SYSTEM_H

#include <stdbool.h>
#include <stdint.h>
#include <unistd.h>

enum {
  RN_OPEN_READ = 1,
  RN_OPEN_WRITE = 2,
  RN_OPEN_CREATE = 4,   /* if it is missing */
  RN_OPEN_NEW = 8,      /* create it, or fail with EEXIST */
  RN_OPEN_GUARDED = 16, /* follow no link, and wait for no pipe */
};

/* For bytes rather than text, and closed to child processes. -1 on failure. */
int rn_file_open(const char *path, unsigned flags, unsigned permissions);

typedef struct rn_file_info {
  bool is_regular, is_folder;
  bool is_private; /* ours, and nobody else may write it; on Windows, that is up to its folder */
  unsigned permissions;
  uint64_t size;
  uint64_t modified_ns;    /* since 1970 */
  uint64_t changed_ns;     /* the same for any change, a rename too; no program can set it */
  uint64_t volume, serial; /* together they tell files apart */
} rn_file_info;

/* Only the first follows a link. */
bool rn_file_describe(const char *path, rn_file_info *info);
bool rn_file_describe_link(const char *path, rn_file_info *info);
bool rn_file_describe_open(int file, rn_file_info *info);

/* The time that a file would get now. */
uint64_t rn_file_clock_ns(void);

/* Replaces what is at `to`. */
bool rn_file_rename(const char *from, const char *to);

/* These two do nothing where the file system cannot. */
void rn_file_set_permissions(int file, unsigned permissions);
void rn_file_touch(int file);

/* An exclusive lock among processes. EWOULDBLOCK if another has it. */
bool rn_file_try_lock(int file);
void rn_file_unlock(int file);

/* One folder, for its owner alone. */
bool rn_folder_make(const char *path);

#endif
