#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>

#include "base/file_system.h"
#include "base/macros.h"

#ifdef __APPLE__
#define st_mtim st_mtimespec
#define st_ctim st_ctimespec
#endif

int rn_file_open(const char *path, unsigned flags, unsigned permissions) {
  int how = !(flags & RN_OPEN_WRITE) ? O_RDONLY : flags & RN_OPEN_READ ? O_RDWR : O_WRONLY;
  if (flags & RN_OPEN_CREATE) how |= O_CREAT;
  if (flags & RN_OPEN_NEW) how |= O_CREAT | O_EXCL;
  if (flags & RN_OPEN_GUARDED) how |= O_NOFOLLOW | O_NONBLOCK;
  return open(path, how | O_CLOEXEC, permissions);
}

static uint64_t ns_of(struct timespec time) {
  return (uint64_t)time.tv_sec * RN_NS_PER_S + (uint64_t)time.tv_nsec;
}

uint64_t rn_file_clock_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  return ns_of(now);
}

static bool translate(const struct stat *about, rn_file_info *info) {
  *info = (rn_file_info){.is_regular = S_ISREG(about->st_mode),
                         .is_folder = S_ISDIR(about->st_mode),
                         .is_private =
                             about->st_uid == geteuid() && !(about->st_mode & (S_IWGRP | S_IWOTH)),
                         .permissions = about->st_mode & 0777,
                         .size = (uint64_t)about->st_size,
                         .modified_ns = ns_of(about->st_mtim),
                         .changed_ns = ns_of(about->st_ctim),
                         .volume = (uint64_t)about->st_dev,
                         .serial = about->st_ino};
  return true;
}

bool rn_file_describe(const char *path, rn_file_info *info) {
  struct stat about;
  return stat(path, &about) == 0 && translate(&about, info);
}

bool rn_file_describe_link(const char *path, rn_file_info *info) {
  struct stat about;
  return lstat(path, &about) == 0 && translate(&about, info);
}

bool rn_file_describe_open(int file, rn_file_info *info) {
  struct stat about;
  return fstat(file, &about) == 0 && translate(&about, info);
}

bool rn_file_rename(const char *from, const char *to) {
  return rename(from, to) == 0;
}

void rn_file_set_permissions(int file, unsigned permissions) {
  (void)fchmod(file, (mode_t)permissions);
}

void rn_file_touch(int file) {
  futimens(file, NULL);
}

bool rn_file_try_lock(int file) {
  return flock(file, LOCK_EX | LOCK_NB) == 0;
}

void rn_file_unlock(int file) {
  flock(file, LOCK_UN);
}

bool rn_folder_make(const char *path) {
  return mkdir(path, 0700) == 0;
}
