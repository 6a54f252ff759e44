/* From FILEs on the command line to code: what `rein link`, `compile`, `inspect` and `run` share.
 */
#ifndef CLI_LINK_H
#define CLI_LINK_H

#include <rein/rein.h>

#include "command.h"

/* Rows of a command's options. */
// clang-format off
#define CLI_SOURCE_OPTIONS                                                                         \
  {"define", "NAME[=VALUE]", "define a macro in CUDA C", 'D', .repeats = true},                    \
  {"include", "FOLDER", "search a folder for headers", 'I', .repeats = true},                      \
  {"name", "NAME", "instantiate a C++ name, such as 'scale<float>'", .repeats = true},             \
  {"compiler", "C", .help = "auto, nvrtc or nvcc (default: $REIN_COMPILER, else auto)"},           \
  {"nvrtc", "OPTION", "pass an option to either compiler, as --nvrtc=--use_fast_math",             \
   .repeats = true}

#define CLI_CODE_OPTIONS                                                                           \
  {"optimize", "LEVEL", "0 to 4 (default: 4)", .letter = 'O'},                                     \
  {"max-registers", "N", .help = "the most registers for each thread"},                            \
  {"lto", .help = "optimise across sources at link time"},                                         \
  {"overlap-starts", .help = "let kernels start early in batched streams and captures"}, \
  {"debug", .help = "keep debug information", .letter = 'G'},                                      \
  {"line-info", .help = "keep line numbers"},                                                      \
  {"verbose", .help = "print the compiler, and each kernel's registers and memory", .letter = 'v'},\
  {"jobs", "N", "inputs to compile at once (default: one for each core)", .letter = 'j'},          \
  {"no-cache", .help = "neither read nor write the cache"},                                        \
  CLI_SOURCE_OPTIONS

#define CLI_LINK_OPTIONS                                                                           \
  {"prefer-ptx", .help = "compile an input's PTX even if it has machine code"},                    \
  {"driver-linker", .help = "link with the driver rather than nvJitLink"}

#define CLI_ARCH_OPTION                                                                            \
  {"arch", "ARCH", "build for a GPU such as sm_90, with no device needed", .repeats = true}

#define CLI_BUILD_OPTIONS                                                                          \
  {"output", "OUT", "the file to write", 'o', .required = true},                                   \
  CLI_ARCH_OPTION,                                                                                 \
  CLI_DEVICE_OPTION,                                                                               \
  CLI_CODE_OPTIONS
// clang-format on

/* Those options, read. Zero is empty. */
typedef struct cli_build {
  rein_context context; /* zero with --arch */
  rein_jit_desc jit;
  rein_compile_desc source;
  const char **lists;
  const char *output;
  rein_target targets[REIN_FATBIN_TARGET_LIMIT]; /* each --arch; the first is also in `jit` */
  size_t target_count;
  bool wants_fatbin;
} cli_build;

/* Both read whichever of those options a command has. Only the second reads the output and the
 * device. Free `build` either way. */
cli_status cli_read_code_options(const cli_arguments *arguments, cli_build *build);
cli_status cli_read_build_options(const cli_arguments *arguments, cli_build *build);

/* Sets the context, unless --arch makes that needless. */
cli_status cli_read_build_device(const cli_arguments *arguments, cli_build *build);

void cli_build_free(cli_build *build);
#define CLI_SCOPED_BUILD(name) __attribute__((cleanup(cli_build_free))) cli_build name = {0}

/* Shows a progress line if stderr is a terminal. */
cli_status cli_link_files(const cli_build *build, const char *const *paths, size_t count,
                          rein_image *image);

/* The same in two steps, between which the caller adds `count` inputs. */
cli_status cli_begin_link(const cli_build *build, rein_linker *linker);
cli_status cli_complete_link(const cli_build *build, rein_linker *linker, size_t count,
                             rein_image *image);

/* Reads a file, and presents its bytes, which `image` owns, as a source. */
cli_status cli_read_source(const char *path, rein_image *image, rein_source *source);

/* Writes the output, and prints the logs and the symbol of each --name. */
cli_status cli_finish_build(const cli_build *build, rein_image image);

/* Prints what the compiler and the linker said. */
cli_status cli_print_logs(const cli_build *build, rein_image image);

#endif
