#include "cpu/sanitize/account.h"

#include <inttypes.h>

#include "trace/json_string.h"

#define EACH_WITNESS(w, account)                                                                   \
  for (const rn_witness *w = (account)->witnesses;                                                 \
       w < (account)->witnesses + RN_COUNT((account)->witnesses); w++)                             \
    if (*w->action)

static void write_witness(const rn_witness *w, rn_text *text) {
  rn_text_printf(text, "  %s", w->action);
  if (w->size) rn_text_printf(text, " of %u byte%s", w->size, w->size == 1 ? "" : "s");
  if (*w->kernel) rn_text_printf(text, " by kernel `%s`", w->kernel);
  if (*w->work) rn_text_printf(text, " by %s", w->work);
  if (w->stream) rn_text_printf(text, " in stream %" PRIu64, w->stream);
  if (w->ptx_line)
    rn_text_printf(text, ", block (%u,%u,%u), thread (%u,%u,%u)", w->block[0], w->block[1],
                   w->block[2], w->thread[0], w->thread[1], w->thread[2]);
  if (w->ptx_line && !w->line_count) rn_text_printf(text, ", at PTX line %u", w->ptx_line);
  rn_text_printf(text, "\n");
  for (const rn_source_line *at = w->lines; at < w->lines + w->line_count; at++) {
    rn_text_printf(text, "    %s %s", at == w->lines ? "at" : "from", at->file);
    if (at->line) rn_text_printf(text, ":%u", at->line);
    rn_text_printf(text, "%s%s\n", *at->function ? ", in " : "", at->function);
  }
}

void rn_account_write(const rn_account *account, rn_text *text) {
  rn_text_printf(text, "[%s] %s\n", account->check, account->problem);
  if (*account->place.text)
    rn_text_printf(text, "  at %s%s%s\n", account->place.text, *account->buffer ? ": " : "",
                   account->buffer);
  EACH_WITNESS(w, account) write_witness(w, text);
  if (account->remedy) rn_text_printf(text, "  %s\n", account->remedy);
}

/* A member that follows another, unless it would be empty. */
static void put(rn_text *json, const char *key, const char *value) {
  if (!value || !*value) return;
  rn_text_printf(json, ",\"%s\":", key);
  rn_json_append_string(json, value);
}

static void write_witness_json(const rn_witness *w, rn_text *json) {
  rn_text_printf(json, "{\"source\":[");
  for (const rn_source_line *at = w->lines; at < w->lines + w->line_count; at++) {
    rn_text_printf(json, "%s{\"line\":%u", at == w->lines ? "" : ",", at->line);
    put(json, "file", at->file);
    put(json, "function", at->function);
    rn_text_printf(json, "}");
  }
  rn_text_printf(json, "]");
  put(json, "action", w->action);
  put(json, "kernel", w->kernel);
  put(json, "work", w->work);
  if (w->size) rn_text_printf(json, ",\"bytes\":%u", w->size);
  if (w->stream) rn_text_printf(json, ",\"stream\":%" PRIu64, w->stream);
  if (w->ptx_line)
    rn_text_printf(json, ",\"block\":[%u,%u,%u],\"thread\":[%u,%u,%u],\"ptx_line\":%u", w->block[0],
                   w->block[1], w->block[2], w->thread[0], w->thread[1], w->thread[2], w->ptx_line);
  rn_text_printf(json, "}");
}

void rn_account_write_json(const rn_account *account, rn_text *json) {
  const rn_place *place = &account->place;
  rn_text_printf(json, "\"check\":\"%s\"", account->check);
  put(json, "problem", account->problem);
  put(json, "remedy", account->remedy);
  put(json, "place", place->text);
  put(json, "name", place->name);
  put(json, "buffer", account->buffer);
  if (place->size)
    rn_text_printf(json, ",\"offset\":%" PRId64 ",\"size\":%" PRIu64, place->offset, place->size);
  rn_text_printf(json, ",\"accesses\":[");
  const char *comma = "";
  EACH_WITNESS(w, account) {
    rn_text_printf(json, "%s", comma);
    write_witness_json(w, json);
    comma = ",";
  }
  rn_text_printf(json, "]");
  RN_AT_EXIT(rn_text_free) rn_text text = {0};
  rn_account_write(account, &text);
  put(json, "text", rn_text_string(&text));
}
