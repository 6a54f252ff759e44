#include "write.h"

#include <stdlib.h>
#include <string.h>

#include "names.h"

enum { LINE_WIDTH = 100 };

/* Writes a line, broken after commas and aligned with its open bracket, as a formatter would. A
 * comment's later lines begin with `margin`. */
static void write_wrapped(bundle_list *text, const char *margin, const char *line) {
  const char *call = strstr(line, "(self");
  int indent = (int)(call ? (size_t)(call - line) : strcspn(line, "({")) + 1;
  if (indent > LINE_WIDTH / 2) indent = (int)strspn(line, " ") + 4;
  size_t column = 0;
  while (*line) {
    const char *comma = strstr(line, ", "), *quote = strchr(line, '"');
    if (quote && comma && comma > quote && strchr(quote + 1, '"'))
      comma = strstr(strchr(quote + 1, '"'), ", ");
    size_t size = comma ? (size_t)(comma - line) + 1 : strlen(line);
    if (column && column + size > LINE_WIDTH) {
      bundle_print(text, "\n%-*s", indent, margin);
      column = (size_t)indent;
      line++;
      size--;
    }
    bundle_append(text, line, size);
    column += size;
    line += size;
  }
  bundle_print(text, "\n");
}

static void write_opening(bundle_list *text, const bundle_files *files) {
  write_wrapped(text, " *",
                bundle_format(text->pool, BUNDLE_MARK " (%s). Do not edit. */", files->origin));
}

static void write_prototype(bundle_list *text, const bundle_model *model, const bundle_item *kernel,
                            const char *after) {
  bundle_list line = BUNDLE_LIST(text->pool);
  bundle_print(&line, "rein_status %s(const %s *%s, rein_stream %s, const rein_launch_desc *%s",
               kernel->function, model->prefix, kernel->self, kernel->stream, kernel->shape);
  BUNDLE_EACH(bundle_param, param, kernel->params) {
    bundle_print(&line, ", %s %s", param->type->name, param->name);
  }
  bundle_print(&line, ")%s", after);
  write_wrapped(text, "", line.data);
}

/* A value that is no integer, such as a type, becomes a string. */
static void write_choices(bundle_list *text, const bundle_model *model, const bundle_files *files) {
  if (!files->choices.size) return;
  bundle_print(text, "/* What the tuner chose, and the kernels were compiled with. */\n");
  BUNDLE_EACH(const char *, choice, files->choices) {
    const char *value = strchr(*choice, '=') + 1;
    char *end;
    (void)strtoll(value, &end, 0);
    bundle_print(text, "#define %s_%.*s ", bundle_upper(text->pool, model->prefix),
                 (int)(value - 1 - *choice), *choice);
    if (end > value && !*end) {
      bundle_print(text, *value == '-' ? "(%s)\n" : "%s\n", value);
      continue;
    }
    bundle_print(text, "\"");
    for (; *value; value++)
      bundle_print(text, "%s%c", strchr("\"\\?", *value) ? "\\" : "", *value);
    bundle_print(text, "\"\n");
  }
  bundle_print(text, "\n");
}

static void write_struct(bundle_list *text, const bundle_model *model) {
  const char *prefix = model->prefix;
  bundle_print(
      text, "/* The code, loaded in one context. */\ntypedef struct %s {\n  rein_module module;\n",
      prefix);
  BUNDLE_EACH(bundle_item, kernel, model->kernels) {
    bundle_print(text, "  rein_function %s;\n", kernel->member);
  }
  BUNDLE_EACH(bundle_item, variable, model->variables) {
    bundle_print(text, "  rein_buffer %s; /* %s */\n", variable->member, variable->declaration);
  }
  bundle_print(text,
               "} %s;\n\n"
               "/* Blocks and fails as rein_module_load() does, and then leaves it all zero. */\n"
               "REIN_MUST_USE\nrein_status %s_load(rein_context context, %s *self);\n\n"
               "/* Releases and zeroes each handle. Launches that are queued still run. */\n"
               "void %s_release(%s *self);\n\n",
               prefix, prefix, prefix, prefix, prefix);
}

bundle_list bundle_write_header(const bundle_model *model, const bundle_files *files) {
  bundle_list text = BUNDLE_LIST(model->pool);
  const bundle_list *types = &model->types.definitions.text;
  write_opening(&text, files);
  bundle_print(&text, "#ifndef REIN_BUNDLE_%s_H\n#define REIN_BUNDLE_%s_H\n\n", model->prefix,
               model->prefix);
  if (types->size) bundle_print(&text, "#include <assert.h>\n#include <stdalign.h>\n\n");
  bundle_print(&text, "#include <rein/rein.h>\n\n"
                      "#ifdef __cplusplus\nextern \"C\" {\n#elif defined(__GNUC__)\n"
                      "/* C forbids these, but older compilers only warn. */\n"
                      "#pragma GCC diagnostic error \"-Wint-conversion\"\n"
                      "#pragma GCC diagnostic error \"-Wincompatible-pointer-types\"\n#endif\n\n");
  write_choices(&text, model, files);
  bundle_print(&text, "%s", types->data);
  write_struct(&text, model);
  BUNDLE_EACH(bundle_item, kernel, model->kernels) {
    write_wrapped(&text, " *", bundle_format(model->pool, "/* Queues %s. */", kernel->declaration));
    bundle_print(&text, "REIN_MUST_USE\n");
    write_prototype(&text, model, kernel, ";");
    bundle_print(&text, "\n");
  }
  bundle_print(&text, "#ifdef __cplusplus\n}\n#endif\n\n#endif\n");
  return text;
}

/* Numbers rather than a string, whose length compilers may limit. */
static void write_code(bundle_list *text, const bundle_model *model, const bundle_files *files) {
  bundle_print(text, "static const unsigned char %s_fatbin_[] = {", model->prefix);
  for (size_t i = 0, line_start = 0; i < files->code_size; i++) {
    if (text->size - line_start > LINE_WIDTH - 4 || i == 0) {
      bundle_print(text, "\n");
      line_start = text->size;
    }
    bundle_print(text, "%u,", files->code[i]);
  }
  bundle_print(text, "\n};\n\n");
}

/* The symbol of a name that is private to its file may differ from one target to the next. */
static const char *lookup_name(const bundle_item *item) {
  bool is_private = strstr(item->symbol, "_GLOBAL__N_") || strstr(item->symbol, "_INTERNAL_") ||
                    bundle_starts_with_any(item->symbol, "__nv_static_");
  return is_private && !item->has_namesake ? item->readable : item->symbol;
}

static void write_lookups(bundle_list *text, const bundle_list *items, const char *call) {
  BUNDLE_EACH(bundle_item, item, *items) {
    write_wrapped(text, "",
                  bundle_format(text->pool, "  REIN_TRY(%s(self->module, \"%s\", &self->%s));",
                                call, lookup_name(item), item->member));
  }
}

static void write_releases(bundle_list *text, const bundle_list *items) {
  BUNDLE_EACH(bundle_item, item, *items) {
    bundle_print(text, "  rein_scope_exit(&self->%s);\n", item->member);
  }
}

static void write_loading(bundle_list *text, const bundle_model *model) {
  const char *prefix = model->prefix;
  bundle_print(
      text,
      "static rein_status %s_open_(rein_context context, %s *self) {\n"
      "  REIN_TRY(rein_module_load(context, %s_fatbin_, sizeof %s_fatbin_, NULL, &self->module));\n"
      "  REIN_TRY(rein_module_set_label(self->module, \"%s\"));\n",
      prefix, prefix, prefix, prefix, prefix);
  write_lookups(text, &model->kernels, "rein_module_function");
  write_lookups(text, &model->variables, "rein_module_global");
  bundle_print(text,
               "  return REIN_OK;\n}\n\n"
               "rein_status %s_load(rein_context context, %s *self) {\n"
               "  memset(self, 0, sizeof *self);\n"
               "  rein_status status = %s_open_(context, self);\n"
               "  if (status != REIN_OK) %s_release(self);\n"
               "  return status;\n}\n\n"
               "void %s_release(%s *self) {\n",
               prefix, prefix, prefix, prefix, prefix, prefix);
  write_releases(text, &model->kernels);
  write_releases(text, &model->variables);
  bundle_print(text, "  rein_scope_exit(&self->module);\n}\n");
}

/* Gives the expression of the argument, after writing any table that it needs. */
static const char *write_argument(bundle_list *text, const bundle_param *param,
                                  bundle_list *scope) {
  bundle_pool *pool = text->pool;
  const c_type *type = param->type;
  if (type->maker) return bundle_format(pool, "%s(%s)", type->maker, param->name);
  if (!type->handles.size) return bundle_format(pool, "REIN_STRUCT(%s)", param->name);
  const char *handles = bundle_claim(scope, bundle_format(pool, "%s_handles", param->name));
  const char *layout = bundle_claim(scope, bundle_format(pool, "%s_layout", param->name));
  bundle_print(text, "  static const rein_handle_member %s[] = {\n", handles);
  BUNDLE_EACH(c_handle, handle, type->handles) {
    bundle_print(text, "      {offsetof(%s, %s), %s},\n", type->name, handle->path + 1,
                 handle->kind);
  }
  bundle_print(text, "  };\n  static const rein_struct_layout %s = {sizeof %s, %s, %zu};\n", layout,
               param->name, handles, BUNDLE_COUNT(type->handles, c_handle));
  return bundle_format(pool, "rein_arg_struct(&%s, &%s)", param->name, layout);
}

static void write_launch(bundle_list *text, const bundle_model *model, const bundle_item *kernel) {
  bundle_list scope = BUNDLE_LIST(text->pool), args = BUNDLE_LIST(text->pool);
  bundle_print(text, "\n");
  write_prototype(text, model, kernel, " {");
  BUNDLE_EACH(bundle_param, param, kernel->params) {
    bundle_claim(&scope, param->name);
  }
  BUNDLE_EACH(bundle_param, param, kernel->params) {
    bundle_print(&args, "%s%s", args.size ? ", " : "", write_argument(text, param, &scope));
  }
  if (args.size)
    write_wrapped(
        text, "",
        bundle_format(text->pool, "  const rein_arg %s[] = {%s};", kernel->args, args.data));
  bundle_print(text, "  return rein_launch(%s, %s->%s, %s, %s, %zu);\n}\n", kernel->stream,
               kernel->self, kernel->member, kernel->shape, args.size ? kernel->args : "NULL",
               BUNDLE_COUNT(kernel->params, bundle_param));
}

bundle_list bundle_write_source(const bundle_model *model, const bundle_files *files) {
  bundle_list text = BUNDLE_LIST(model->pool);
  const bundle_list *asserts = &model->types.definitions.asserts;
  write_opening(&text, files);
  bundle_print(&text, "#include \"%s\"\n\n#include <string.h>\n\n%s%s", files->header_name,
               asserts->data, asserts->size ? "\n" : "");
  write_code(&text, model, files);
  write_loading(&text, model);
  BUNDLE_EACH(bundle_item, kernel, model->kernels) {
    write_launch(&text, model, kernel);
  }
  return text;
}
