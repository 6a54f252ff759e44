#include <ctype.h>
#include <windows.h>

#include "base/path.h"

bool rn_path_is_absolute(const char *path) {
  bool has_drive = isalpha((unsigned char)path[0]) && path[1] == ':';
  return rn_path_is_separator(path[has_drive ? 2 : 0]);
}

void rn_path_expand(const char *root, const char *pattern, rn_text *found) {
  char path[PATH_MAX];
  const char *star = strchr(pattern, '*');
  int size = star ? (int)(star + strcspn(star, "/") - pattern) : (int)strlen(pattern);
  rn_format(path, sizeof path, "%s%.*s", root, size, pattern);
  if (!star) {
    if (GetFileAttributesA(path) != INVALID_FILE_ATTRIBUTES)
      rn_text_append(found, path, strlen(path) + 1);
    return;
  }

  WIN32_FIND_DATAA match;
  HANDLE search = FindFirstFileA(path, &match);
  if (search == INVALID_HANDLE_VALUE) return;
  size_t folder_size = (size_t)(rn_path_name(path) - path);
  do {
    rn_format(path + folder_size, sizeof path - folder_size, "%s", match.cFileName);
    if (match.cFileName[0] != '.') rn_path_expand(path, pattern + size, found);
  } while (FindNextFileA(search, &match));
  FindClose(search);
}
