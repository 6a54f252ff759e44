/* Each message is one of the two heads below and then the parts whose sizes it gives. */
#include "compile/worker/protocol.h"

#include <unistd.h>

#include "base/program.h"

#define MESSAGE_SIZE_LIMIT (4 * RN_GIB)

typedef struct job_head {
  uint64_t protocol;
  rn_code_form form;
  rn_pch_plan pch;
  uint64_t pairs_size;
} job_head;

typedef struct answer_head {
  uint64_t protocol;
  rn_answer answer;
  uint64_t sizes[RN_PART_COUNT];
} answer_head;

/* The lists of a job, each with its key among the pairs. */
#define JOB_LISTS(X, options, instances, overlay)                                                  \
  X("option", options)                                                                             \
  X("name", instances)                                                                             \
  X("header", &(overlay)->headers.names)                                                           \
  X("header's text", &(overlay)->headers.texts)                                                    \
  X("pre-include", &(overlay)->pre_includes)                                                       \
  X("folder", &(overlay)->folders)

static void add_list(rn_text *pairs, const char *key, const rn_strings *list) {
  for (size_t i = 0; i < list->count; i++)
    rn_pairs_add(pairs, key, list->items[i]);
}

bool rn_job_send(int channel, const rn_tool *nvrtc, const rn_request *request, rn_pch_plan pch) {
  RN_AT_EXIT(rn_text_free) rn_text pairs = {0};
  char here[PATH_MAX];
  rn_pairs_add(&pairs, "nvrtc", nvrtc->path);
  rn_pairs_add(&pairs, "here", getcwd(here, sizeof here) ? here : "/");
  rn_pairs_add(&pairs, "source", request->name);
  rn_pairs_add(&pairs, "text", rn_text_string(&request->overlay->source));
#define ADD(key, list) add_list(&pairs, key, list);
  JOB_LISTS(ADD, request->options, request->names, request->overlay)
#undef ADD
  const job_head head = {RN_PROTOCOL, request->form, pch, pairs.size};
  return !pairs.failed && rn_channel_send(channel, &head, sizeof head) &&
         rn_channel_send(channel, pairs.data, pairs.size);
}

static bool read_pairs(rn_received_job *job) {
  const char *key, *value;
  const char *nvrtc = rn_pairs_get(&job->pairs, "nvrtc"), *text = rn_pairs_get(&job->pairs, "text");
  job->folder = rn_pairs_get(&job->pairs, "here");
  job->request.name = rn_pairs_get(&job->pairs, "source");
  if (!nvrtc || !text || !job->folder || !job->request.name) return false;
  rn_format(job->nvrtc.path, sizeof job->nvrtc.path, "%s", nvrtc);
  rn_text_append(&job->overlay.source, text, strlen(text));

  bool failed = job->overlay.source.failed;
  for (size_t offset = 0; rn_pairs_next(&job->pairs, &offset, &key, &value);) {
#define TAKE(name, list)                                                                           \
  if (strcmp(key, name) == 0) rn_strings_add(list, "%s", value);                                   \
  failed |= (list)->failed;
    JOB_LISTS(TAKE, &job->options, &job->names, &job->overlay)
#undef TAKE
  }
  return !failed && job->overlay.headers.names.count == job->overlay.headers.texts.count &&
         job->pch.slot < RN_PCH_SLOTS && job->pch.prefix_size <= job->overlay.source.size;
}

bool rn_job_receive(int channel, rn_received_job *job) {
  job_head head;
  if (!rn_channel_receive(channel, &head.protocol, sizeof head.protocol) ||
      head.protocol != RN_PROTOCOL ||
      !rn_channel_receive(channel, &head.protocol + 1, sizeof head - sizeof head.protocol) ||
      head.pairs_size > MESSAGE_SIZE_LIMIT || !(job->pairs.data = rn_alloc(head.pairs_size)))
    return false;
  job->pairs.size = head.pairs_size;
  job->pch = head.pch;
  job->request = (rn_request){head.form, NULL, &job->options, &job->names, &job->overlay};
  return rn_channel_receive(channel, job->pairs.data, job->pairs.size) && read_pairs(job);
}

void rn_received_job_free(rn_received_job *job) {
  rn_text_free(&job->pairs);
  rn_strings_free(&job->options);
  rn_strings_free(&job->names);
  rn_overlay_free(&job->overlay);
}

/* A failure has no code, so its message takes that place. */
bool rn_answer_send(int channel, rn_answer answer, const rn_product *product) {
  answer_head head = {.protocol = RN_PROTOCOL, .answer = answer};
  rn_span parts[RN_PART_COUNT] = {{0}};
  for (size_t i = 0; product && answer.status == REIN_OK && i < RN_PART_COUNT; i++)
    parts[i] = rn_product_part(product, i);
  if (answer.status != REIN_OK) {
    parts[0] = rn_span_of_string(rein_last_error()->message);
    parts[1 + RN_NOTE_ERROR_LOG] = rn_span_of_string(rein_last_error_log());
  }
  for (size_t i = 0; i < RN_PART_COUNT; i++)
    head.sizes[i] = parts[i].size;
  bool sent = rn_channel_send(channel, &head, sizeof head);
  for (size_t i = 0; sent && i < RN_PART_COUNT; i++)
    sent = rn_channel_send(channel, parts[i].data, parts[i].size);
  return sent;
}

rn_answer rn_answer_receive(int channel, rn_product *product) {
  const rn_answer none = {.kind = RN_ANSWER_DIED};
  answer_head head;
  if (!rn_channel_receive(channel, &head, sizeof head) || head.protocol != RN_PROTOCOL) return none;
  if (head.answer.kind != RN_ANSWER_DONE) return head.answer;
  for (size_t i = 0; i < RN_PART_COUNT; i++) {
    if (head.sizes[i] > MESSAGE_SIZE_LIMIT) return none;
    char *part = rn_product_make_part(product, i, head.sizes[i]);
    if (!part) return (rn_answer){RN_ANSWER_DONE, rn_fail_memory(), .is_last = true};
    if (!rn_channel_receive(channel, part, head.sizes[i])) return none;
  }
  if (head.answer.status != REIN_OK) {
    rn_error_set(head.answer.status, "%s", product->code.data);
    rn_error_set_log(product->notes[RN_NOTE_ERROR_LOG].data);
  }
  return head.answer;
}
