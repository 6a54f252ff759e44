#include "measure/tuning/recipe.h"

#include <rein/module.h>

#include "base/log.h"
#include "compile/build.h"
#include "compile/source/options.h"
#include "measure/tuning/expression.h"
#include "toolkit/tool_version.h"

static bool is_source(const rn_recipe *recipe) {
  return recipe->input.contents.kind == REIN_IMAGE_SOURCE;
}

/* Appends the kernel's name to `name`, with the values of `variant` for parameters among its
 * template arguments, and gives a bit for each of those. Both may be NULL. */
static uint64_t spell_kernel(const rn_recipe *recipe, const rein_variant *variant, rn_text *name) {
  const char *arguments = recipe->kernel + strcspn(recipe->kernel, "<");
  uint64_t used = 0;
  for (const char *at = recipe->kernel; *at;) {
    rn_span word = {at, RN_MAX(rn_identifier_size(at), 1)};
    size_t param = rn_space_find_param(recipe->space, word);
    bool is_param = at > arguments && param < recipe->space->count;
    at += word.size;
    used |= (uint64_t)is_param << param;
    if (is_param && variant) word = rn_span_of_string(variant->texts[param]);
    if (name) rn_text_append(name, word.data, word.size);
  }
  return used;
}

static void add_options(const rn_recipe *recipe, rn_key *key) {
  const rein_jit_desc *jit = &recipe->jit;
  const int64_t fields[] = {jit->max_registers,   jit->optimization, jit->target,
                            !!jit->debug_info,    jit->prefer,       !!jit->lto,
                            !!jit->overlap_starts};
  rn_key_add(key, fields, sizeof fields);
  rn_option option;
  for (size_t index = 0; rn_option_next(&recipe->input.options, &index, &option);) {
    if (option.kind == RN_OPTION_FOLDER || option.kind == RN_OPTION_PRE_INCLUDE) continue;
    rn_key_add_number(key, option.kind);
    rn_key_add(key, option.value.data, option.value.size);
  }
}

/* CUDA's own headers go with the compiler's version. */
static rein_status add_source(const rn_recipe *recipe, rn_key *key) {
  RN_AT_EXIT(rn_header_folders_free) rn_header_folders cuda = {0};
  RN_AT_EXIT(rn_includes_free) rn_includes includes = {0};
  rn_tool_criteria criteria = {.driver_version =
                                   recipe->context->driver->capabilities.driver_version,
                               .target = recipe->jit.target};
  rn_tool compiler;
  rn_tool_kind kind = recipe->input.compiler == REIN_COMPILER_NVCC ? RN_TOOL_NVCC : RN_TOOL_NVRTC;
  rein_status status = rn_tool_choose(kind, &criteria, &compiler);
  if (status == REIN_ERROR_NO_COMPILER && recipe->input.compiler == REIN_COMPILER_AUTO) {
    RN_DIVERTED(second);
    if (rn_tool_choose(kind = RN_TOOL_NVCC, &criteria, &compiler) == REIN_OK) status = REIN_OK;
  }
  REIN_TRY(status);
  if (kind == RN_TOOL_NVRTC) REIN_TRY(rn_header_folders_find(&compiler, &cuda));
  REIN_TRY(rn_includes_trace(&recipe->input, &cuda, &includes));
  rn_key_add_number(key, kind == RN_TOOL_NVCC);
  rn_key_add_number(key, (uint64_t)compiler.major);
  rn_key_add_number(key, (uint64_t)rn_tool_version(kind, &compiler));
  bool sees_all = true;
  for (const rn_header *file = includes.files; file < includes.files + includes.file_count;
       file++) {
    if (file->kind != RN_HEADER_GIVEN && file->kind != RN_HEADER_USER) continue;
    if ((size_t)(file - includes.files) != includes.pre_includes)
      rn_key_add_string(key, file->text);
    sees_all &= !file->has_computed_include;
  }
  if (sees_all) return REIN_OK;
  rn_log(REIN_LOG_WARNING, "tuning results for \"%s\" are not stored: a macro names a header",
         recipe->input.contents.name);
  *key = (rn_key){0};
  return REIN_OK;
}

static rein_status make_key(rn_recipe *recipe) {
  const rn_device *device = recipe->context->device;
  rn_key *key = &recipe->key;
  rn_key_add_string(key, device->model);
  rn_key_add_number(key, (uint64_t)device->multiprocessors);
  rn_key_add_string(key, recipe->kernel);
  add_options(recipe, key);
  if (is_source(recipe)) return add_source(recipe, key);
  rn_key_add_number(key, (uint64_t)device->driver->capabilities.driver_version);
  rn_key_add(key, recipe->input.contents.bytes.data, recipe->input.contents.bytes.size);
  return REIN_OK;
}

rein_status rn_recipe_read(const rein_tuner_desc *desc, rn_context *context, const rn_space *space,
                           rn_recipe *recipe) {
  *recipe = (rn_recipe){
      .context = RN_RETAIN(context), .space = space, .prepare = desc->prepare, .user = desc->user};
  RN_REQUIRE(desc->source);
  RN_REQUIRE(desc->source->text);
  RN_REQUIRE(desc->kernel);
  const rein_source *source = desc->source;
  rn_span text = {source->text, source->size ? source->size : strlen(source->text)};
  REIN_TRY(rn_jit_read(desc->jit, context, &recipe->jit));
  REIN_TRY(rn_contents_copy(text, source->name ? source->name : "source.cu", REIN_IMAGE_SOURCE,
                            &recipe->input.contents));
  REIN_TRY(rn_input_describe(&recipe->input, desc->compile));
  if (!(recipe->kernel = rn_strdup(desc->kernel))) return rn_fail_memory();
  recipe->jit.progress = NULL;
  recipe->template_params = spell_kernel(recipe, NULL, NULL);
  /* A precompiled header serves only sources with the same macros. */
  recipe->input.no_pch |= (size_t)__builtin_popcountll(recipe->template_params) < space->count;
  return make_key(recipe);
}

void rn_recipe_free(rn_recipe *recipe) {
  rn_input_free(&recipe->input);
  rn_free(recipe->kernel);
  RN_DROP(recipe->context);
}

/* Each compiler only warns, and every variant would then be the same code. */
static rein_status refuse_redefinition(const rn_recipe *recipe, const rn_image *image) {
  for (size_t i = 0; i < recipe->space->count; i++) {
    const char *name = recipe->space->names[i];
    char nvrtcs[2 * RN_MOST_VALUE_SIZE], nvccs[2 * RN_MOST_VALUE_SIZE];
    rn_format(nvrtcs, sizeof nvrtcs, "redefinition of macro \"%s\"", name);
    rn_format(nvccs, sizeof nvccs, "\"%s\" redefined", name);
    const char *logs[] = {rn_text_string(&image->error_log), rn_text_string(&image->info_log)};
    for (size_t k = 0; k < RN_COUNT(logs); k++)
      if (strstr(logs[k], nvrtcs) || strstr(logs[k], nvccs))
        return RN_FAIL(REIN_ERROR_INVALID_SOURCE,
                       "the source overrides %s with a #define of its own; put that in #ifndef %s",
                       name, name);
  }
  return REIN_OK;
}

static bool is_template_without_arguments(const rn_recipe *recipe) {
  return !strchr(recipe->kernel, '<') && strstr(recipe->input.contents.bytes.data, "template");
}

rein_status rn_recipe_compile(const rn_recipe *recipe, const rein_variant *variant,
                              rein_image *image) {
  const rn_contents *contents = &recipe->input.contents;
  if (!is_source(recipe))
    return rein_image_create(contents->bytes.data, contents->bytes.size, contents->name, image);
  RN_AT_EXIT(rn_strings_free) rn_strings options = {0};
  RN_AT_EXIT(rn_strings_free) rn_strings names = {0};
  RN_AT_EXIT(rn_text_free) rn_text kernel = {0};
  rn_strings_add_all(&options, "", &recipe->input.options);
  rn_strings_add_all(&names, "", &recipe->input.names);
  for (size_t i = 0; i < variant->count; i++)
    if (!(recipe->template_params >> i & 1))
      rn_strings_add(&options, "--define-macro=%s=%s", variant->names[i], variant->texts[i]);
  spell_kernel(recipe, variant, &kernel);
  if (strchr(recipe->kernel, '<')) rn_strings_add(&names, "%s", rn_text_string(&kernel));
  if (options.failed || names.failed || kernel.failed) return rn_fail_memory();

  rn_input input = recipe->input;
  input.options = options;
  input.names = names;
  RN_OWNED rn_image *made = NULL;
  rein_status status =
      rn_build_image(recipe->context, &recipe->jit, &input, 1, RN_GOAL_LINKED, &made);
  if (status == REIN_ERROR_INVALID_SOURCE && is_template_without_arguments(recipe))
    rn_error_append("; if the parameters are template arguments, name the kernel as %s<%s%s>",
                    recipe->kernel, variant->count ? variant->names[0] : "",
                    variant->count > 1 ? ", ..." : "");
  REIN_TRY(status);
  REIN_TRY(refuse_redefinition(recipe, made));
  return RN_PUBLISH(RN_RETAIN(made), image);
}

static rein_status load_module(const rn_recipe *recipe, rein_image image, rein_module *module) {
  REIN_SCOPED(rein_context, context);
  const rn_bytes *code = &recipe->input.contents.bytes;
  REIN_TRY(rn_context_publish(recipe->context, &context));
  return is_source(recipe)
             ? rein_module_load_image(context, image, module)
             : rein_module_load(context, code->data, code->size, &recipe->jit, module);
}

rein_status rn_recipe_load(const rn_recipe *recipe, const rein_variant *variant, rein_image image,
                           rein_function *function, bool *is_users_failure) {
  REIN_SCOPED(rein_module, module);
  RN_AT_EXIT(rn_text_free) rn_text kernel = {0};
  *is_users_failure = false;
  spell_kernel(recipe, variant, &kernel);
  if (kernel.failed) return rn_fail_memory();
  REIN_TRY(load_module(recipe, image, &module));
  rein_status status = recipe->prepare ? recipe->prepare(module, recipe->user) : REIN_OK;
  *is_users_failure = status != REIN_OK;
  if (status != REIN_OK && status != rein_last_error()->status)
    return RN_FAIL(status, "the tuner's `prepare` callback returned %s", rein_status_name(status));
  REIN_TRY(status);
  return rein_module_function(module, rn_text_string(&kernel), function);
}
