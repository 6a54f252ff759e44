#include "compile/source/failure.h"

#include <stdlib.h>

#include "compile/common/diagnose.h"
#include "compile/source/request.h"

#define NVRTC_MISSING "open source file \""
#define GCC_MISSING ": No such file or directory"
#define HOST_CODE "in JIT mode"

static bool log_says(const char *words) {
  return strstr(rein_last_error_log(), words);
}

/* The whole line that has these words, or nothing. */
static rn_span line_with(const char *words) {
  const char *log = rein_last_error_log(), *start = strstr(log, words);
  while (start && start > log && start[-1] != '\n')
    start--;
  return start ? (rn_span){start, strcspn(start, "\n")} : (rn_span){"", 0};
}

static rn_span missing_header(void) {
  const char *name = strstr(rein_last_error_log(), NVRTC_MISSING);
  if (!name) return (rn_span){"", 0};
  name += strlen(NVRTC_MISSING);
  return (rn_span){name, strcspn(name, "\"\n")};
}

/* The C++ library's headers have no extension. Of the others, these are the usual ones. */
static bool is_a_hosts(rn_span header) {
  static const char *const starts[] = {"sys/",     "bits/",    "linux/",   "unistd.h", "pthread.h",
                                       "fcntl.h",  "getopt.h", "signal.h", "dirent.h", "dlfcn.h",
                                       "omp.h",    "mpi.h",    "malloc.h", "memory.h", "strings.h",
                                       "locale.h", "setjmp.h", "windows.h"};
  for (size_t i = 0; i < RN_COUNT(starts); i++)
    if (rn_span_starts(header, starts[i])) return true;
  return header.size && !memchr(header.data, '.', header.size) &&
         !memchr(header.data, '/', header.size);
}

rn_failure rn_failure_kind(void) {
  rein_status status = rein_last_error()->status;
  if (status == REIN_ERROR_INVALID_VALUE && *rein_last_error_log()) return RN_FAILURE_OPTION;
  if (status != REIN_ERROR_INVALID_SOURCE) return RN_FAILURE_FINAL;
  if (log_says(HOST_CODE) || is_a_hosts(missing_header())) return RN_FAILURE_HOST_CODE;
  if (log_says(NVRTC_MISSING) || log_says(GCC_MISSING)) return RN_FAILURE_MISSING_HEADER;
  if (log_says("device-side kernel launch") || log_says("Unresolved extern") ||
      log_says("separate compilation"))
    return RN_FAILURE_WANTS_LINK;
  return log_says("error:") ? RN_FAILURE_IN_SOURCE : RN_FAILURE_FINAL;
}

size_t rn_failure_error_count(void) {
  size_t count = 0;
  for (const char *at = rein_last_error_log(); (at = strstr(at, "error:")); at++)
    count++;
  return count;
}

/* "k.cu(3)" of "k.cu(3): error: ...". */
static rn_span place_of(rn_span line) {
  const char *end = memmem(line.data, line.size, "): ", 3);
  return (rn_span){line.data, end ? (size_t)(end + 1 - line.data) : 0};
}

/* The user's #include that led to a place in CUDA's headers, or RN_NOWHERE. */
static size_t include_behind(const rn_includes *includes, rn_span place) {
  for (size_t i = 0; i < includes->file_count; i++) {
    const rn_header *file = &includes->files[i];
    if (file->kind == RN_HEADER_CUDA && rn_span_starts(place, file->path) &&
        place.data[strlen(file->path)] == '(')
      return file->reached_by;
  }
  return RN_NOWHERE;
}

static void explain_host_code(const rn_includes *includes) {
  bool is_definition = log_says(HOST_CODE);
  rn_span line = line_with(is_definition ? HOST_CODE : NVRTC_MISSING), place = place_of(line);
  rn_span header = missing_header();
  size_t behind = include_behind(includes, place);
  char where[512];
  if (behind != RN_NOWHERE) {
    const rn_header *owner = rn_includes_owner(includes, behind);
    const rn_directive *directive = &includes->includes[behind].directive;
    rn_format(where, sizeof where, "%s(%zu) includes <%.*s>, which needs the host's C++ library",
              owner->path, rn_c_line_at(owner->text, (size_t)(directive->text.data - owner->text)),
              (int)directive->header.size, directive->header.data);
  } else if (is_definition) {
    rn_format(where, sizeof where, "%.*s has a host %s", (int)place.size, place.data,
              rn_span_contains(line, "host variable") ? "variable" : "function");
  } else {
    rn_format(where, sizeof where, "%.*s includes the host's <%.*s>", (int)place.size, place.data,
              (int)header.size, header.data);
  }
  rn_error_reword("\"%.200s\" has host code, which NVRTC cannot compile: %s. %s, or put the host "
                  "code between `#ifndef __CUDACC_RTC__` and `#endif`",
                  includes->source->contents.name, where,
                  includes->source->compiler == REIN_COMPILER_NVRTC
                      ? "Let nvcc compile it, with the compiler `auto` or `nvcc`"
                      : "nvcc can, but was not found: install it and g++ (the CUDA toolkit, `pip "
                        "install nvidia-cuda-nvcc` or `conda install -c conda-forge cuda-nvcc`)");
}

static void explain_name(const rn_input *source, rn_span first_error) {
  static const char lead[] = RN_NAMES_FILE "(", mark[] = "error: ";
  const char *cause = memmem(first_error.data, first_error.size, mark, strlen(mark));
  if (!cause || !rn_span_starts(first_error, lead)) return;
  size_t index = strtoul(first_error.data + strlen(lead), NULL, 10) - 2;
  cause += strlen(mark);
  if (index < source->names.count)
    rn_error_reword("\"%s\" has no kernel or variable \"%.200s\": %.*s", source->contents.name,
                    source->names.items[index], (int)(first_error.data + first_error.size - cause),
                    cause);
}

void rn_failure_explain(const rn_includes *includes, const rn_tool *nvrtc) {
  rn_failure kind = rn_failure_kind();
  if (kind == RN_FAILURE_HOST_CODE)
    explain_host_code(includes);
  else if (kind == RN_FAILURE_MISSING_HEADER && nvrtc)
    rn_error_append_header_help(nvrtc, includes->cuda);
  else if (kind == RN_FAILURE_MISSING_HEADER)
    rn_error_append("; add its folder to the include folders (-I)");
  else if (kind == RN_FAILURE_IN_SOURCE)
    explain_name(includes->source, rn_log_first_error(rn_span_of_string(rein_last_error_log())));
}
