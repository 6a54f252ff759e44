#include "npy.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "command.h"

#define MAGIC "\x93NUMPY"
#define DIGITS "0123456789"
enum { MAGIC_BYTES = sizeof MAGIC - 1, LONGEST_HEADER = 4096, DATA_ALIGNMENT = 64 };

typedef struct header {
  cli_layout layout;
  bool big_endian, column_major;
  size_t size; /* with the magic and all before the elements */
} header;

bool cli_is_npy(const char *path) {
  const char *extension = strrchr(path, '.');
  return extension && strcasecmp(extension, ".npy") == 0;
}

/* What follows a key of the header's Python dictionary, or "". */
static const char *value_of(const char *dictionary, const char *key) {
  const char *at = strstr(dictionary, key);
  return at ? at + strlen(key) + strspn(at + strlen(key), "'\": ") : "";
}

static bool read_element(const char *at, header *found) {
  uint64_t size;
  found->big_endian = *at == '>';
  at += *at && strchr("<>|=", *at);
  if (!*at || !strchr("biufcV", *at) ||
      !cli_read_unsigned(at + 1, strspn(at + 1, DIGITS), UINT16_MAX, &size))
    return false;
  found->layout.element = (cli_element){*at, size};
  return size > 0 && (*at != 'b' || size == 1) && (*at != 'c' || size % 2 == 0);
}

/* Python 2 wrote an L after each number. */
static bool read_shape(const char *at, cli_layout *layout) {
  if (*at++ != '(') return false;
  for (at += strspn(at, " "); *at != ')'; at += strspn(at, "L, ")) {
    size_t length = strspn(at, DIGITS);
    if (layout->rank == CLI_MAX_RANK ||
        !cli_read_unsigned(at, length, INT64_MAX, &layout->shape[layout->rank++]))
      return false;
    at += length;
  }
  return true;
}

static cli_status read_header(const char *path, const char *data, size_t size, header *found) {
  enum { VERSION_BYTES = 2 };
  uint32_t length = 0;
  if (size < MAGIC_BYTES + VERSION_BYTES + sizeof length || memcmp(data, MAGIC, MAGIC_BYTES) != 0)
    return cli_fail(
        "'%s' is not a NumPy file; write it with numpy.save, or name raw bytes otherwise", path);
  size_t length_bytes = data[MAGIC_BYTES] == 1 ? 2 : 4,
         start = MAGIC_BYTES + VERSION_BYTES + length_bytes;
  memcpy(&length, data + start - length_bytes, length_bytes);
  if (length > size - start) return cli_fail("'%s' ends inside its header", path);
  char text[LONGEST_HEADER];
  snprintf(text, sizeof text, "%.*s", (int)(length < sizeof text ? length : sizeof text),
           data + start);
  *found =
      (header){.column_major = *value_of(text, "fortran_order") == 'T', .size = start + length};
  if (!read_element(value_of(text, "descr"), found))
    return cli_fail("'%s' holds records, text or objects; save numbers, or use .view(numpy.uint8)",
                    path);
  if (!read_shape(value_of(text, "shape"), &found->layout))
    return cli_fail("'%s' has no shape, or one of more than %d dimensions", path, CLI_MAX_RANK);
  return CLI_DONE;
}

static void swap_bytes(char *data, size_t size, size_t unit) {
  for (char *number = data; number < data + size; number += unit)
    for (size_t low = 0, high = unit - 1; low < high; low++, high--) {
      char kept = number[low];
      number[low] = number[high];
      number[high] = kept;
    }
}

static void copy_by_rows(const cli_layout *layout, char *to, const char *from, size_t size) {
  size_t unit = layout->element.size;
  for (size_t index = 0; index < size / unit; index++) {
    size_t rest = index, stored = 0;
    for (size_t axis = layout->rank; axis-- > 0; rest /= layout->shape[axis])
      stored = stored * layout->shape[axis] + rest % layout->shape[axis];
    memcpy(to + index * unit, from + stored * unit, unit);
  }
}

cli_status cli_npy_decode(const char *path, char **data, size_t *size, cli_layout *layout) {
  header found;
  size_t needed;
  CLI_TRY(read_header(path, *data, *size, &found));
  *layout = found.layout;
  if (!cli_layout_size(layout, &needed) || needed != *size - found.size)
    return cli_fail("'%s' has %zu bytes of elements, which is not what its shape needs", path,
                    *size - found.size);
  char *elements = found.column_major ? calloc(needed + 1, 1) : *data;
  if (!elements) return cli_fail_memory();
  if (found.column_major) {
    copy_by_rows(layout, elements, *data + found.size, needed);
    free(*data);
  } else {
    memmove(elements, *data + found.size, needed);
  }
  if (found.big_endian)
    swap_bytes(elements, needed, layout->element.size / (layout->element.kind == 'c' ? 2 : 1));
  *data = elements;
  *size = needed;
  return CLI_DONE;
}

cli_status cli_npy_encode(const cli_layout *layout, char **data, size_t *size) {
  enum { START = MAGIC_BYTES + 4 };
  char text[LONGEST_HEADER] = MAGIC "\1";
  cli_element element = layout->element;
  int end = START + snprintf(text + START, sizeof text - START,
                             "{'descr': '%c%c%zu', 'fortran_order': False, 'shape': (",
                             element.size == 1 || element.kind == 'V' ? '|' : '<', element.kind,
                             element.size);
  for (size_t i = 0; i < layout->rank; i++)
    end += snprintf(text + end, sizeof text - (size_t)end, "%" PRIu64 ",", layout->shape[i]);
  int padding = DATA_ALIGNMENT - (end + 3) % DATA_ALIGNMENT;
  end += snprintf(text + end, sizeof text - (size_t)end, ")}%*s\n", padding, "");
  memcpy(text + START - 2, &(uint16_t){(uint16_t)(end - START)}, 2);

  char *whole = realloc(*data, *size + (size_t)end);
  if (!whole) return cli_fail_memory();
  memmove(whole + end, whole, *size);
  *data = memcpy(whole, text, (size_t)end);
  *size += (size_t)end;
  return CLI_DONE;
}
