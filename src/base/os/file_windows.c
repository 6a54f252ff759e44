#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <windows.h>

#include "base/file_system.h"
#include "base/path.h"

/* As on other systems, an open file can be renamed and deleted. */
#define SHARE_ALL (FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE)
#define TICKS_BEFORE_1970 UINT64_C(116444736000000000)
#define NS_PER_TICK 100

/* Windows enforces its locks, so they go on a byte that no file reaches. */
#define LOCKED_BYTE (&(OVERLAPPED){.OffsetHigh = INT32_MAX})

static int errno_of(DWORD cause) {
  switch (cause) {
  case ERROR_FILE_NOT_FOUND:
  case ERROR_PATH_NOT_FOUND:
  case ERROR_INVALID_DRIVE:
  case ERROR_BAD_NETPATH: return ENOENT;
  case ERROR_FILE_EXISTS:
  case ERROR_ALREADY_EXISTS: return EEXIST;
  case ERROR_ACCESS_DENIED:
  case ERROR_SHARING_VIOLATION:
  case ERROR_WRITE_PROTECT: return EACCES;
  case ERROR_LOCK_VIOLATION: return EWOULDBLOCK;
  case ERROR_DISK_FULL: return ENOSPC;
  case ERROR_FILENAME_EXCED_RANGE: return ENAMETOOLONG;
  case ERROR_INVALID_NAME: return EINVAL;
  default: return EIO;
  }
}

static bool check(bool succeeded) {
  if (!succeeded) errno = errno_of(GetLastError());
  return succeeded;
}

static HANDLE handle_of(int file) {
  return (HANDLE)_get_osfhandle(file);
}

/* NULL on failure. */
static HANDLE open_handle(const char *path, DWORD access, DWORD creation, DWORD flags) {
  HANDLE handle = CreateFileA(path, access, SHARE_ALL, NULL, creation, flags, NULL);
  return check(handle != INVALID_HANDLE_VALUE) ? handle : NULL;
}

static HANDLE open_to_ask(const char *path, DWORD flags) {
  return open_handle(path, 0, OPEN_EXISTING, flags | FILE_FLAG_BACKUP_SEMANTICS);
}

int rn_file_open(const char *path, unsigned flags, unsigned permissions) {
  (void)permissions;
  DWORD access =
      (flags & RN_OPEN_READ ? GENERIC_READ : 0) | (flags & RN_OPEN_WRITE ? GENERIC_WRITE : 0);
  DWORD creation = flags & RN_OPEN_NEW      ? CREATE_NEW
                   : flags & RN_OPEN_CREATE ? OPEN_ALWAYS
                                            : OPEN_EXISTING;
  HANDLE handle = open_handle(path, access, creation,
                              flags & RN_OPEN_GUARDED ? FILE_FLAG_OPEN_REPARSE_POINT : 0);
  if (!handle) {
    DWORD attributes = GetFileAttributesA(path);
    if (errno == EACCES && attributes != INVALID_FILE_ATTRIBUTES &&
        attributes & FILE_ATTRIBUTE_DIRECTORY)
      errno = EISDIR;
    return -1;
  }
  int file = _open_osfhandle((intptr_t)handle, O_BINARY | O_NOINHERIT);
  if (file < 0) CloseHandle(handle);
  return file;
}

static uint64_t join(DWORD high, DWORD low) {
  return (uint64_t)high << 32 | low;
}

static uint64_t ns_of(FILETIME time) {
  return (join(time.dwHighDateTime, time.dwLowDateTime) - TICKS_BEFORE_1970) * NS_PER_TICK;
}

uint64_t rn_file_clock_ns(void) {
  FILETIME now;
  GetSystemTimeAsFileTime(&now);
  return ns_of(now);
}

static bool describe(HANDLE handle, rn_file_info *info) {
  BY_HANDLE_FILE_INFORMATION about;
  *info = (rn_file_info){0};
  if (GetFileType(handle) != FILE_TYPE_DISK) return true;
  if (!check(GetFileInformationByHandle(handle, &about))) return false;
  *info = (rn_file_info){.is_regular = !(about.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY),
                         .is_folder = about.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY,
                         .is_private = true,
                         .size = join(about.nFileSizeHigh, about.nFileSizeLow),
                         .modified_ns = ns_of(about.ftLastWriteTime),
                         .changed_ns = ns_of(about.ftLastWriteTime),
                         .volume = about.dwVolumeSerialNumber,
                         .serial = join(about.nFileIndexHigh, about.nFileIndexLow)};
  return true;
}

static bool describe_and_close(HANDLE handle, rn_file_info *info) {
  if (!handle) return false;
  bool described = describe(handle, info);
  CloseHandle(handle);
  return described;
}

bool rn_file_describe(const char *path, rn_file_info *info) {
  return describe_and_close(open_to_ask(path, 0), info);
}

bool rn_file_describe_link(const char *path, rn_file_info *info) {
  return describe_and_close(open_to_ask(path, FILE_FLAG_OPEN_REPARSE_POINT), info);
}

bool rn_file_describe_open(int file, rn_file_info *info) {
  return describe(handle_of(file), info);
}

bool rn_path_resolve(const char *path, char resolved[PATH_MAX]) {
  static const char long_form[] = "\\\\?\\";
  char final[PATH_MAX + sizeof long_form];
  HANDLE handle = open_to_ask(path, 0);
  if (!handle) return false;
  DWORD length = GetFinalPathNameByHandleA(handle, final, sizeof final - 1, 0);
  CloseHandle(handle);
  const char *plain = final + strlen(long_form);
  /* A network share has no drive letter, and some drives cannot answer. */
  if (length > sizeof long_form && length < sizeof final - 1 && plain[1] == ':')
    return strcpy(resolved, plain);
  return _fullpath(resolved, path, PATH_MAX);
}

bool rn_file_rename(const char *from, const char *to) {
  return check(MoveFileExA(from, to, MOVEFILE_REPLACE_EXISTING));
}

/* On Windows a new file takes its folder's permissions. */
void rn_file_set_permissions(int file, unsigned permissions) {
  (void)file, (void)permissions;
}

void rn_file_touch(int file) {
  HANDLE writable = ReOpenFile(handle_of(file), FILE_WRITE_ATTRIBUTES, SHARE_ALL, 0);
  if (writable == INVALID_HANDLE_VALUE) return;
  FILETIME now;
  GetSystemTimeAsFileTime(&now);
  SetFileTime(writable, NULL, NULL, &now);
  CloseHandle(writable);
}

bool rn_file_try_lock(int file) {
  return check(LockFileEx(handle_of(file), LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY, 0,
                          1, 0, LOCKED_BYTE));
}

void rn_file_unlock(int file) {
  UnlockFileEx(handle_of(file), 0, 1, 0, LOCKED_BYTE);
}

bool rn_folder_make(const char *path) {
  return check(CreateDirectoryA(path, NULL));
}
