/* Makes NVRTC and nvJitLink keep PTX in their cubins, by giving them -lineinfo.
 *
 * A program that is linked with them finds the functions here first, since this library is
 * preloaded. One that opens them itself, by any path, gets a wrapper from dlsym. */
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define EXPORT __attribute__((visibility("default")))
#define CALLER __builtin_return_address(0)

enum { NVRTC_OUT_OF_MEMORY = 1, NVRTC_INTERNAL_ERROR = 11, JIT_LINK_INTERNAL_ERROR = 6 };

/* nvrtcCompileProgram and nvJitLinkCreate both have this shape. */
typedef int with_options(void *object, int count, const char *const *options);
typedef void *symbol_finder(void *library, const char *name);

#if defined __x86_64__
#define DLSYM_VERSION "GLIBC_2.2.5"
#elif defined __aarch64__
#define DLSYM_VERSION "GLIBC_2.17"
#else
#define DLSYM_VERSION "GLIBC_2.34"
#endif

/* ISO C has no cast between a function's address and dlsym's result. */
#define AS(type, address) ((type)(uintptr_t)(address))

static symbol_finder *real_dlsym(void) {
  static _Atomic(void *) found;
  if (!found) found = dlvsym(RTLD_NEXT, "dlsym", DLSYM_VERSION);
  return AS(symbol_finder *, found);
}

/* A sanitizer calls dlsym before its own strncmp can work. */
static bool starts_with(const char *text, const char *prefix) {
  while (*prefix && *text == *prefix)
    text++, prefix++;
  return !*prefix;
}

static bool has_option(int count, const char *const *options, const char *const *prefixes) {
  for (; *prefixes; prefixes++)
    for (int i = 0; i < count; i++)
      if (options[i] && starts_with(options[i], *prefixes)) return true;
  return false;
}

static int call_with_line_info(with_options *real, void *object, int count,
                               const char *const *options, int out_of_memory) {
  const char **more = calloc((size_t)count + 1, sizeof *more);
  if (!more) return out_of_memory;
  for (int i = 0; i < count; i++)
    more[i] = options[i];
  more[count] = "-lineinfo";
  int result = real(object, count + 1, more);
  free(more);
  return result;
}

/* PTX gets its source lines, and a cubin keeps its PTX, as both do when built for debugging. */
static int compile(with_options *real, void *program, int count, const char *const *options) {
  static const char *const keeps[] = {"-lineinfo", "--generate-line-info", "-G", "--device-debug",
                                      NULL};
  if (!real) return NVRTC_INTERNAL_ERROR;
  if (count < 0 || (count && !options) || has_option(count, options, keeps))
    return real(program, count, options);
  return call_with_line_info(real, program, count, options, NVRTC_OUT_OF_MEMORY);
}

static int create_link(with_options *real, void *link, int count, const char *const *options) {
  static const char *const keeps[] = {"-lineinfo", "-g", NULL};
  if (!real) return JIT_LINK_INTERNAL_ERROR;
  if (!options || count <= 0 || has_option(count, options, keeps))
    return real(link, count, options);
  return call_with_line_info(real, link, count, options, JIT_LINK_INTERNAL_ERROR);
}

/* A process may hold several versions of a library, and a wrapper must know which to call, so
 * each real function takes a slot. */
#define EACH_SLOT(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11)
#define ONE(slot) +1 /* NOLINT(bugprone-macro-parentheses) */
enum { SLOTS = 0 EACH_SLOT(ONE) };

static _Atomic(with_options *) compilers[SLOTS], linkers[SLOTS];

#define WRAPPERS(slot)                                                                             \
  static int compile_##slot(void *program, int count, const char *const *options) {                \
    return compile(compilers[slot], program, count, options);                                      \
  }                                                                                                \
  static int create_link_##slot(void *link, int count, const char *const *options) {               \
    return create_link(linkers[slot], link, count, options);                                       \
  }
EACH_SLOT(WRAPPERS)

static with_options *wrapper_for(with_options *real, bool is_compiler) {
#define PAIR(slot) {create_link_##slot, compile_##slot},
  static with_options *const wrappers[SLOTS][2] = {EACH_SLOT(PAIR)};
  for (size_t slot = 0; real && slot < SLOTS; slot++) {
    with_options *held = NULL;
    if (atomic_compare_exchange_strong(&(is_compiler ? compilers : linkers)[slot], &held, real) ||
        held == real)
      return wrappers[slot][is_compiler];
  }
  return real;
}

static bool is_in_this_library(const void *address) {
  Dl_info own, other;
  return dladdr(compilers, &own) && dladdr(address, &other) && own.dli_fbase == other.dli_fbase;
}

/* What `name` would mean to the code at `caller` without this library. A Python extension has its
 * libraries outside the global scope. */
static with_options *hidden_function(const char *name, const void *caller) {
  Dl_info module;
  void *library =
      dladdr(caller, &module) ? dlopen(module.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
  void *found = library ? real_dlsym()(library, name) : NULL;
  if (library) dlclose(library);
  if (!found || is_in_this_library(found)) found = real_dlsym()(RTLD_NEXT, name);
  return AS(with_options *, found);
}

__attribute__((noinline)) static void *find_and_wrap(void *library, const char *name,
                                                     const void *caller) {
  void *found = real_dlsym()(library, name);
  with_options *real = found && is_in_this_library(found) ? hidden_function(name, caller)
                                                          : AS(with_options *, found);
  return AS(void *, wrapper_for(real, starts_with(name, "nvrtc")));
}

/* The real dlsym goes by its return address for RTLD_NEXT and RTLD_DEFAULT, so the last line must
 * compile to a jump. */
EXPORT void *dlsym(void *handle, const char *name) {
  if (starts_with(name, "nvrtcCompileProgram") || starts_with(name, "nvJitLinkCreate") ||
      starts_with(name, "__nvJitLinkCreate_"))
    return find_and_wrap(handle, name, CALLER);
  return real_dlsym()(handle, name);
}

#define STAND_IN(symbol, call)                                                                     \
  EXPORT with_options symbol;                                                                      \
  int symbol(void *object, int count, const char *const *options) {                                \
    return call(hidden_function(#symbol, CALLER), object, count, options);                         \
  }
STAND_IN(nvrtcCompileProgram, compile)
STAND_IN(nvJitLinkCreate, create_link)

/* nvJitLink.h names the function after the toolkit's version. */
#define LINKERS_OF(minor)                                                                          \
  STAND_IN(__nvJitLinkCreate_12_##minor, create_link)                                              \
  STAND_IN(__nvJitLinkCreate_13_##minor, create_link)
EACH_SLOT(LINKERS_OF)

/* AddressSanitizer refuses to start behind a preloaded library, in case that one has a malloc. */
EXPORT const char *sanitizer_options(void) __asm__("__asan_default_options");
const char *sanitizer_options(void) {
  return "verify_asan_link_order=0";
}
