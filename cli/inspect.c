/* rein inspect */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "json.h"
#include "link.h"

/* Both NVRTC 12 and 13 know it. */
#define SOURCE_TARGET 80

typedef struct report {
  rein_image image;
  bool json;
  size_t listed; /* so far, in the list being printed */
} report;

static const char *const type_names[] = {[REIN_PARAM_UNTYPED] = "untyped",
                                         [REIN_PARAM_INTEGER] = "integer",
                                         [REIN_PARAM_FLOAT] = "float"};

static void begin_list(report *self, const char *title) {
  printf(self->json ? ",\n  \"%s\": [" : "%s:", title);
  self->listed = 0;
}

static void begin_item(report *self) {
  printf("%s", !self->json ? "\n  " : self->listed ? ",\n    {" : "\n    {");
  self->listed++;
}

static void end_list(const report *self) {
  printf("%s", self->json ? (self->listed ? "\n  ]" : "]") : (self->listed ? "\n" : " none\n"));
}

static void print_code(const report *self, const rein_image_code *code) {
  char target[16], version[32];
  bool has_target = code->target && !rein_target_name(code->target, target, sizeof target, NULL);
  snprintf(version, sizeof version, "%d.%d", code->ptx_version / 10, code->ptx_version % 10);
  const char *kind = rein_image_kind_name(code->kind);
  if (!self->json) {
    printf("%s %s%s%s%s", has_target ? target : "any", kind, code->ptx_version ? " " : "",
           code->ptx_version ? version : "", code->compressed ? ", compressed" : "");
    return;
  }
  printf("\"target\": ");
  cli_print_json_string(has_target ? target : NULL);
  printf(", \"kind\": \"%s\", \"ptx_version\": ", kind);
  cli_print_json_string(code->ptx_version ? version : NULL);
  printf(", \"compressed\": %s}", code->compressed ? "true" : "false");
}

static cli_status print_targets(report *self) {
  size_t count;
  CLI_TRY_REIN(rein_image_code_count(self->image, &count));
  begin_list(self, "targets");
  for (size_t i = 0; i < count; i++) {
    rein_image_code code;
    CLI_TRY_REIN(rein_image_get_code(self->image, i, &code));
    begin_item(self);
    print_code(self, &code);
  }
  end_list(self);
  return CLI_DONE;
}

static cli_status print_params(const report *self, size_t kernel, size_t count) {
  printf("%s", self->json ? ", \"parameters\": [" : "(");
  for (size_t i = 0; i < count; i++) {
    size_t offset, size;
    rein_param_type type;
    CLI_TRY_REIN(rein_image_param(self->image, kernel, i, &offset, &size, &type));
    printf("%s", i ? ", " : "");
    if (self->json)
      printf("{\"offset\": %zu, \"size\": %zu, \"type\": \"%s\"}", offset, size, type_names[type]);
    else if (type == REIN_PARAM_UNTYPED)
      printf("%zu byte%s", size, size == 1 ? "" : "s");
    else
      printf("%c%zu", *type_names[type], 8 * size);
  }
  printf("%s", self->json ? "]" : ")");
  return CLI_DONE;
}

static void print_harmless(const char *text) {
  for (const char *at = text; *at; at++)
    putchar(*at >= ' ' && *at <= '~' ? *at : '?');
}

/* A C++ name has a line of its own, above the symbol. */
static cli_status print_names(const report *self, const char *symbol) {
  size_t length;
  CLI_TRY_REIN(rein_symbol_readable_name(symbol, NULL, 0, &length));
  char *readable = malloc(length + 1);
  if (!readable) return cli_fail_memory();
  rein_status status = rein_symbol_readable_name(symbol, readable, length + 1, NULL);
  bool is_mangled = strcmp(readable, symbol) != 0;
  if (self->json) {
    printf("\"name\": ");
    cli_print_json_string(symbol);
    if (is_mangled) printf(", \"readable_name\": ");
    if (is_mangled) cli_print_json_string(readable);
  } else {
    if (is_mangled) print_harmless(readable);
    if (is_mangled) printf("\n    ");
    print_harmless(symbol);
  }
  free(readable);
  return status == REIN_OK ? CLI_DONE : cli_fail_rein();
}

static cli_status print_symbol(const report *self, size_t index, const rein_image_symbol *symbol) {
  CLI_TRY(print_names(self, symbol->name));
  if (symbol->defined && symbol->kind == REIN_SYMBOL_KERNEL)
    CLI_TRY(print_params(self, index, symbol->param_count));
  if (symbol->defined && symbol->kind == REIN_SYMBOL_VARIABLE)
    printf(self->json ? ", \"size\": %" PRIu64 : ", %" PRIu64 " bytes", symbol->size);
  if (self->json) putchar('}');
  return CLI_DONE;
}

static cli_status print_symbols(report *self) {
  static const struct {
    const char *title;
    bool defined;
    rein_symbol_kind kind;
  } lists[] = {{"kernels", true, REIN_SYMBOL_KERNEL},
               {"functions", true, REIN_SYMBOL_FUNCTION},
               {"globals", true, REIN_SYMBOL_VARIABLE},
               {"undefined", false, 0}};
  size_t count;
  CLI_TRY_REIN(rein_image_symbol_count(self->image, &count));
  for (size_t list = 0; list < sizeof lists / sizeof *lists; list++) {
    begin_list(self, lists[list].title);
    for (size_t i = 0; i < count; i++) {
      rein_image_symbol symbol;
      CLI_TRY_REIN(rein_image_get_symbol(self->image, i, &symbol));
      if (!symbol.defined != !lists[list].defined) continue;
      if (symbol.defined && symbol.kind != lists[list].kind) continue;
      begin_item(self);
      CLI_TRY(print_symbol(self, i, &symbol));
    }
    end_list(self);
  }
  return CLI_DONE;
}

static cli_status run(const cli_arguments *arguments) {
  CLI_SCOPED_BUILD(build);
  REIN_SCOPED(rein_image, file);
  REIN_SCOPED(rein_image, compiled);
  rein_source source;
  rein_image_kind kind;
  CLI_TRY(cli_read_code_options(arguments, &build));
  CLI_TRY(cli_read_source(*arguments->operands, &file, &source));
  CLI_TRY_REIN(rein_image_get_kind(file, &kind));
  if (kind == REIN_IMAGE_SOURCE) {
    build.source.relocatable = true;
    if (!build.jit.target) build.jit.target = SOURCE_TARGET;
    CLI_TRY_REIN(rein_compile_ptx(build.context, &source, &build.source, &build.jit, &compiled));
  }

  report self = {compiled.id ? compiled : file, cli_count(arguments, "json") > 0, 0};
  printf(self.json ? "{\n  \"kind\": \"%s\"" : "kind: %s\n", rein_image_kind_name(kind));
  rein_compiler compiler;
  CLI_TRY_REIN(rein_image_compiler(self.image, &compiler));
  if (compiler)
    printf(self.json ? ",\n  \"compiler\": \"%s\"" : "compiler: %s\n",
           rein_compiler_name(compiler));
  CLI_TRY(print_targets(&self));
  CLI_TRY(print_symbols(&self));
  if (self.json) printf("\n}\n");
  return CLI_DONE;
}

static const cli_option options[] = {
    CLI_JSON_OPTION,
    {"arch", "ARCH", .help = "the GPU to compile CUDA C for (default: sm_80)"},
    CLI_SOURCE_OPTIONS,
    {0}};

const cli_command cli_inspect_command = {
    .name = "inspect",
    .summary = "list a file's targets, kernels, globals and undefined symbols",
    .details =
        "A C++ name is followed by its symbol.\n"
        "A parameter is i32 (an integer or pointer of 32 bits), f32 (a float), or a size in\n"
        "bytes if the file does not give its type. No device is needed.\n",
    .operands = "FILE",
    .min_operands = 1,
    .max_operands = 1,
    .options = options,
    .example = "rein inspect libkernels.a --json",
    .run = run};
