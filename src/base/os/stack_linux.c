#include "base/stack.h"

#include <link.h>
#include <stdlib.h>
#include <string.h>
#ifdef __GLIBC__
#include <execinfo.h>
#endif

#include "base/error.h"
#include "base/program.h"

#define DEPTH RN_COUNT(((rn_stack *)0)->returns)

void rn_stack_capture(rn_stack *stack) {
  *stack = (rn_stack){{0}};
#ifdef __GLIBC__
  backtrace(stack->returns, (int)DEPTH);
#endif
}

/* The loaded file that holds an address. The program itself has an empty name. */
typedef struct module {
  uintptr_t address, base;
  const char *name;
} module;

static int match_module(struct dl_phdr_info *info, size_t size, void *user) {
  (void)size;
  module *wanted = user;
  for (size_t i = 0; i < info->dlpi_phnum; i++) {
    const ElfW(Phdr) *part = &info->dlpi_phdr[i];
    if (part->p_type != PT_LOAD ||
        wanted->address - info->dlpi_addr - part->p_vaddr >= part->p_memsz)
      continue;
    wanted->base = info->dlpi_addr;
    wanted->name = info->dlpi_name;
    return 1;
  }
  return 0;
}

static module module_of(uintptr_t address) {
  module found = {address, 0, NULL};
  dl_iterate_phdr(match_module, &found);
  return found;
}

typedef struct listing {
  rn_source_line *lines;
  size_t count, capacity;
  bool has_ended;
} listing;

/* In a program that is linked statically, only their names tell rein's functions apart. */
static bool is_library_call(const char *function) {
  static const char *const starts[] = {"rn_",        "rein_",         "cudaMalloc", "cudaHostAlloc",
                                       "cudaMemcpy", "cudaMemset",    "cudaFree",   "cudaLaunch",
                                       "__cuda",     "__device_stub_"};
  for (size_t i = 0; i < RN_COUNT(starts); i++)
    if (strstr(function, starts[i]) == function) return true;
  return strstr(function, " cudaMalloc") || strstr(function, " cudaHostAlloc");
}

static void add_line(listing *list, const char *function, const char *file, unsigned long line) {
  if (list->has_ended) return;
  if (is_library_call(function)) {
    list->count = 0;
    return;
  }
  list->has_ended = strcmp(function, "main") == 0;
  if (list->count == list->capacity) return;
  rn_source_line *added = &list->lines[list->count++];
  rn_format(added->file, sizeof added->file, "%s", file);
  rn_format(added->function, sizeof added->function, "%s", *function == '?' ? "" : function);
  added->line = (uint32_t)line;
}

/* addr2line answers with pairs of lines: a function, and then FILE:LINE. */
static void add_answers(listing *list, char *answers, const char *path) {
  for (char *function, *file;
       (function = strsep(&answers, "\n")) && (file = strsep(&answers, "\n"));) {
    char *colon = strrchr(file, ':');
    unsigned long line = colon ? strtoul(colon + 1, NULL, 10) : 0;
    if (line) *colon = '\0';
    add_line(list, function, line ? file : path, line);
  }
}

/* A return address is just after its call, which may be the last thing on its line. */
static void add_calls(listing *list, const module *in, void *const *returns, size_t count) {
  char path[PATH_MAX], offsets[DEPTH][20];
  if (!realpath(*in->name ? in->name : "/proc/self/exe", path)) return;
  enum { OPTIONS = 3 };
  const char *words[OPTIONS + DEPTH + 1] = {"/usr/bin/addr2line", "-Cfie", path};
  for (size_t i = 0; i < count; i++) {
    rn_format(offsets[i], sizeof offsets[i], "0x%zx",
              (size_t)((uintptr_t)returns[i] - 1 - in->base));
    words[OPTIONS + i] = offsets[i];
  }
  RN_DIVERTED(attempt);
  RN_AT_EXIT(rn_text_free) rn_text answers = {0};
  rn_program program = RN_PROGRAM_INIT;
  const rn_program_desc addr2line = {words, "/", .captures_output = true, .inherits_nothing = true};
  if (rn_program_start(&addr2line, &program) == REIN_OK) {
    rn_channel_drain(program.channel, RN_MIB, &answers);
    rn_program_close(&program);
  }
  if (answers.size && !strstr(answers.data, "addr2line: ")) {
    add_answers(list, answers.data, path);
    return;
  }
  for (size_t i = 0; i < count; i++)
    add_line(list, offsets[i], path, 0);
}

size_t rn_stack_describe(const rn_stack *stack, rn_source_line *lines, size_t capacity) {
  listing list = {lines, 0, capacity, false};
  const module own = module_of((uintptr_t)rn_stack_describe);
  for (size_t i = 0, end; i < DEPTH && stack->returns[i] && !list.has_ended; i = end) {
    const module in = module_of((uintptr_t)stack->returns[i]);
    for (end = i + 1; end < DEPTH && module_of((uintptr_t)stack->returns[end]).name == in.name;)
      end++;
    if (in.name && !(*in.name && in.name == own.name))
      add_calls(&list, &in, stack->returns + i, end - i);
  }
  return list.count;
}
