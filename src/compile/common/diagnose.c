#include "compile/common/diagnose.h"

#include <ctype.h>

#include "image/symbols.h"
#include "ptx/cxx_name.h"

#define UNNAMED_INPUT "application ptx input"
#define QUOTED_LINE_LIMIT 400

void rn_log_append(rn_text *to, rn_span log, const char *name) {
  if (!log.size) return;
  log.size = strnlen(log.data, log.size);
  for (const char *blank;
       name && (blank = memmem(log.data, log.size, UNNAMED_INPUT, strlen(UNNAMED_INPUT)));) {
    size_t before = (size_t)(blank - log.data);
    rn_text_append(to, log.data, before);
    rn_text_append(to, name, strlen(name));
    log = rn_span_from(log, before + strlen(UNNAMED_INPUT));
  }
  rn_text_append(to, log.data, log.size);
  if (to->size && to->data[to->size - 1] != '\n') rn_text_append(to, "\n", 1);
}

static rn_span first_line(rn_span text) {
  const char *end = memchr(text.data, '\n', text.size);
  return (rn_span){text.data, end ? (size_t)(end - text.data) : text.size};
}

rn_span rn_log_first_error(rn_span log) {
  if (!log.size) return rn_span_of_string("no cause was given");
  rn_span found = first_line(log);
  for (rn_span line; log.size; log = rn_span_from(log, RN_MIN(line.size + 1, log.size))) {
    line = first_line(log);
    if (rn_span_contains(line, "error:") || rn_span_contains(line, "error  ") ||
        rn_span_contains(line, "fatal  ")) {
      found = line;
      break;
    }
  }
  found.size = RN_MIN(found.size, QUOTED_LINE_LIMIT);
  return found;
}

rein_status rn_error_attach_log(rn_span log, const char *name) {
  RN_AT_EXIT(rn_text_free) rn_text named = {0};
  rn_log_append(&named, log, name);
  rn_error_set_log(rn_text_string(&named));
  return rein_last_error()->status;
}

void rn_error_append_symbol(const char *symbol) {
  rn_short_name readable = rn_short_name_of(symbol, true);
  rn_error_append("\"%.300s\"", symbol);
  if (strncmp(symbol, readable.text, strcspn(readable.text, ".")) != 0)
    rn_error_append(" (%s)", readable.text);
}

static bool is_name_character(char c) {
  return isalnum((unsigned char)c) || c == '_' || c == '$';
}

static bool quotes(rn_span log, const char *name) {
  size_t size = strlen(name);
  const char *end = log.data + log.size;
  for (const char *at = log.data; (at = memmem(at, (size_t)(end - at), name, size)); at += size)
    if (at > log.data && strchr("'\"`", at[-1]) &&
        (at + size == end || !is_name_character(at[size])))
      return true;
  return false;
}

static bool speaks_of_undefined(rn_span log) {
  return rn_span_contains(log, "ndefined") || rn_span_contains(log, "nresolved") ||
         rn_span_contains(log, "defines");
}

bool rn_explain_undefined(const rn_unit *unit, const rn_interface *defined, rn_span log) {
  if (!speaks_of_undefined(log)) return false;
  for (size_t i = 0; i < unit->interface.count; i++) {
    const rn_symbol *needed = &unit->interface.symbols[i];
    const rn_symbol *found = defined ? rn_interface_find(defined, needed->name) : NULL;
    bool is_private = found && found->linkage == RN_LINKAGE_PRIVATE;
    if (needed->linkage != RN_LINKAGE_UNDEFINED || !quotes(log, needed->name) ||
        (found && !is_private && found->linkage != RN_LINKAGE_UNDEFINED))
      continue;
    rn_error_set(REIN_ERROR_UNDEFINED_SYMBOL, "\"%s\"", unit->name);
    if (needed->line) rn_error_append(", line %u,", needed->line);
    rn_error_append(" needs ");
    rn_error_append_symbol(needed->name);
    rn_error_append(", which no input defines; %s",
                    is_private ? "one has it as a private name: build that with nvcc -rdc=true"
                    : rn_is_device_runtime_call(needed->name)
                        ? "it belongs to the device runtime, libcudadevrt.a"
                        : "link it with the code that does");
    rn_error_attach_log(log, unit->name);
    return true;
  }
  return false;
}

/* The assembler's words are: current version is '8.5' */
static int version_in(rn_span log) {
  static const char lead[] = "current version is '";
  const char *at = log.size ? memmem(log.data, log.size, lead, strlen(lead)) : NULL;
  int version = 0;
  if (!at) return 0;
  for (at += strlen(lead); at < log.data + log.size && *at != '\'' && version < 1000; at++)
    if (isdigit((unsigned char)*at)) version = version * 10 + (*at - '0');
  return version;
}

/* "ptxas application ptx input, line 7; error   : Cause" becomes "line 7: Cause". */
static void append_cause(rn_span line) {
  static const char lead[] = UNNAMED_INPUT ", ";
  const char *end = line.data + line.size;
  const char *place = memmem(line.data, line.size, lead, strlen(lead));
  const char *cause = memmem(line.data, line.size, " : ", 3);
  if (place && cause > place)
    rn_error_append("%.*s: ", (int)strcspn(place + strlen(lead), ";:"), place + strlen(lead));
  cause = cause ? cause + 3 : line.data;
  rn_error_append("%.*s", (int)(end - cause), cause);
}

rein_status rn_fail_unit(rein_status status, const rn_unit *unit, const char *reader, rn_span log) {
  if (rn_unit_check_version(unit, version_in(log), reader) == REIN_OK) {
    if (unit->kind == REIN_IMAGE_PTX)
      rn_error_set(status, "\"%s\" does not compile: ", unit->name);
    else
      rn_error_set(status, "%s refuses \"%s\", which may come from a newer CUDA toolkit: ", reader,
                   unit->name);
    append_cause(rn_log_first_error(log));
  }
  return rn_error_attach_log(log, unit->name);
}
