#include "image/kept_ptx.h"

#include "base/arena.h"
#include "image/elf.h"
#include "image/text.h"
#include "ptx/link.h"

/* A linked cubin has such a section for each input. Its lines end with NUL. */
#define SECTION_PREFIX ".nv_debug_ptx_txt"

typedef struct texts {
  rn_arena arena;
  rn_ptx_input *inputs;
  size_t count, capacity, total_size;
} texts;

static void texts_free(texts *self) {
  rn_arena_free(&self->arena);
  rn_free(self->inputs);
}

/* A linker joins sections of one name, so a section may hold several modules. */
static rein_status add_modules(texts *self, rn_span section, const char *name) {
  char *text = rn_arena_copy(&self->arena, section.data, section.size);
  if (!text) return rn_fail_memory();
  for (size_t i = 0; i < section.size; i++)
    if (!text[i]) text[i] = '\n';
  for (const char *end = text + section.size; text < end;) {
    char *version = strstr(text, ".version"),
         *next = version ? strstr(version, "\n.version") : NULL;
    size_t size = (size_t)((next ? next + 1 : end) - text);
    if (!RN_RESERVE(self->inputs, self->capacity, self->count + 1)) return rn_fail_memory();
    self->inputs[self->count++] = (rn_ptx_input){name, text, size};
    text += size;
  }
  return REIN_OK;
}

static rein_status join(const texts *self, rn_bytes *ptx) {
  if (self->count == 1) return rn_span_copy((rn_span){self->inputs->text, self->inputs->size}, ptx);
  RN_AT_EXIT(rn_text_free) rn_text linked = {0};
  REIN_TRY(rn_ptx_link(self->inputs, self->count, &linked));
  return linked.failed ? rn_fail_memory() : rn_span_copy((rn_span){linked.data, linked.size}, ptx);
}

rein_status rn_cubin_kept_ptx(rn_span cubin, const char *name, rn_bytes *ptx) {
  *ptx = (rn_bytes){0};
  rn_elf elf;
  REIN_TRY(rn_elf_open(cubin, name, &elf));
  RN_AT_EXIT(texts_free) texts found = {0};
  for (size_t i = 0; i < elf.section_count; i++) {
    rn_elf_section section = rn_elf_section_at(&elf, i);
    if (!section.bytes.size || !rn_span_starts(rn_span_of_string(section.name), SECTION_PREFIX))
      continue;
    if ((found.total_size += section.bytes.size) > cubin.size)
      return rn_fail_damaged(name, "its sections of PTX overlap");
    REIN_TRY(add_modules(&found, section.bytes, name));
  }
  if (!found.count) return REIN_OK;
  REIN_TRY(join(&found, ptx));
  rn_ptx_make_ascii(ptx);
  return REIN_OK;
}
