#include "ptx/overlap.h"

#include "base/text.h"

#define PROLOGUE " griddepcontrol.launch_dependents; griddepcontrol.wait;"
#define OLDEST_VERSION 78 /* that has griddepcontrol */
#define OLDEST_REWRITTEN_TARGET 70
#define OLDEST_REWRITTEN_VERSION 64

static bool is_last(const rn_token *token) {
  return token->kind == RN_TOKEN_END || token->kind == RN_TOKEN_INVALID;
}

/* Code for an older target may count on its warps running in step, and an older version may have
 * forms that were dropped. A texture fetch, like ld.global.nc, may be moved in front of the wait.
 */
const char *rn_ptx_overlap_obstacle(rn_ptx_source source, const rn_interface *interface) {
  if (interface->target < OLDEST_REWRITTEN_TARGET) return "its target is older than sm_70";
  if (interface->ptx_version < OLDEST_REWRITTEN_VERSION) return "it is older than PTX 6.4";
  rn_lexer lexer;
  rn_lexer_start(&lexer, &source, source.text, 1);
  while (!is_last(&lexer.token)) {
    rn_token token = rn_lexer_take(&lexer);
    bool is_fetch = rn_token_is(&token, "tex") || rn_token_is(&token, "tld4");
    if (is_fetch && lexer.token.kind == RN_TOKEN_DOTTED) return "it fetches from a texture";
  }
  return lexer.token.kind == RN_TOKEN_END ? NULL : "it has a stray character";
}

static bool has_mark(const rn_interface *interface, const char *kernel, size_t size) {
  RN_AT_EXIT(rn_text_free) rn_text mark = {0};
  rn_text_printf(&mark, RN_OVERLAP_MARK "%.*s", (int)size, kernel);
  return rn_interface_find(interface, rn_text_string(&mark));
}

bool rn_kernel_overlaps_start(const rn_interface *interface, const char *kernel) {
  return has_mark(interface, kernel, strlen(kernel));
}

typedef struct rewriter {
  rn_lexer lexer;
  const char *copied; /* the source up to here is in `text` */
  rn_text text, marks;
} rewriter;

static void rewriter_free(rewriter *self) {
  rn_text_free(&self->text);
  rn_text_free(&self->marks);
}

static void replace(rewriter *self, rn_token token, const char *with) {
  rn_text_append(&self->text, self->copied, (size_t)(token.text - self->copied));
  rn_text_append(&self->text, with, strlen(with));
  self->copied = token.text + token.size;
}

/* After `.entry`. One that is only declared ends before it has a body. */
static void rewrite_entry(rewriter *self, const rn_interface *interface,
                          const rn_interface *rivals) {
  rn_lexer *lexer = &self->lexer;
  rn_token name = rn_lexer_take(lexer);
  while (!is_last(&lexer->token) && !rn_lexer_at(lexer, "{")) {
    if (rn_lexer_at(lexer, ".entry") || rn_lexer_at(lexer, ".func") || rn_lexer_at(lexer, ";"))
      return;
    bool is_pragma = rn_lexer_at(lexer, ".pragma");
    rn_lexer_take(lexer);
    while (is_pragma && !is_last(&lexer->token) && !rn_lexer_accept(lexer, ";"))
      rn_lexer_take(lexer);
  }
  if (is_last(&lexer->token) || has_mark(interface, name.text, name.size)) return;
  if (rivals && rn_map_get(&rivals->positions, name.text, name.size)) return;
  replace(self, rn_lexer_take(lexer), "{" PROLOGUE);
  rn_text_printf(&self->marks, "\n.weak .global .u8 " RN_OVERLAP_MARK "%.*s;", (int)name.size,
                 name.text);
}

/* ld.global.nc and ldu promise that nothing writes the memory while the kernel runs, which would
 * let the assembler move them in front of the wait. So they become ordinary loads. */
rein_status rn_ptx_overlap_starts(rn_ptx_source source, const rn_interface *interface,
                                  const rn_interface *rivals, rn_bytes *rewritten) {
  RN_AT_EXIT(rewriter_free) rewriter self = {.copied = source.text};
  rn_lexer *lexer = &self.lexer;
  rn_lexer_start(lexer, &source, source.text, 1);
  while (!is_last(&lexer->token)) {
    rn_token token = rn_lexer_take(lexer);
    if (rn_token_is(&token, ".version") && interface->ptx_version < OLDEST_VERSION)
      replace(&self, rn_lexer_take(lexer), "7.8");
    else if (rn_token_is(&token, ".target") && interface->target < RN_OVERLAP_TARGET)
      replace(&self, rn_lexer_take(lexer), "sm_90");
    else if (rn_token_is(&token, ".entry"))
      rewrite_entry(&self, interface, rivals);
    else if (rn_token_is(&token, ".nc"))
      replace(&self, token, "");
    else if (rn_token_is(&token, "ldu") && lexer->token.kind == RN_TOKEN_DOTTED)
      replace(&self, token, "ld");
  }
  replace(&self, (rn_token){.text = source.text + source.size}, rn_text_string(&self.marks));
  rn_text_append(&self.text, "\n", 1);
  if (self.text.failed || self.marks.failed) return rn_fail_memory();
  *rewritten = (rn_bytes){self.text.data, self.text.size};
  self.text = (rn_text){0};
  return REIN_OK;
}
