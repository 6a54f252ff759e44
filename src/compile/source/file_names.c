#include "compile/source/file_names.h"

#include <string.h>

#include "base/format.h"

/* How much of a quoted path is the folder and its separator, or 0. */
static size_t prefix_size(const char *path, const char *folder) {
  const char *at = path;
  for (; *folder; folder++) {
    char octal[8];
    rn_format(octal, sizeof octal, "\\%03o", (unsigned char)*folder);
    if (strncmp(at, octal, 4) == 0)
      at += 4;
    else if (*at == '\\' && at[1] == *folder)
      at += 2;
    else if (*at++ != *folder)
      return 0;
  }
  return *at == '/' ? (size_t)(at + 1 - path) : 0;
}

void rn_make_files_relative(rn_bytes *ptx, const char *folder) {
  for (char *at = ptx->data; at && (at = strstr(at, "\t.file\t"));) {
    at += strcspn(at, "\"\n");
    size_t size = *at == '"' ? prefix_size(++at, folder) : 0;
    ptx->size -= size;
    memmove(at, at + size, ptx->size + 1 - (size_t)(at - ptx->data));
  }
}
