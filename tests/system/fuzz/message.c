/* What passes between the library and a compile worker, and the pairs that it is made of. */
#include <sys/socket.h>
#include <unistd.h>

#include "base/program.h"
#include "compile/source/dependencies.h"
#include "compile/worker/protocol.h"
#include "target.h"

/* What a socket holds without a reader. */
#define MOST_BYTES (32 * RN_KIB)

/* Gives a channel that has `first` and then `input`, and then ends. */
static int channel_with(rn_span first, rn_span input) {
  int ends[2];
  FUZZ_REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
  FUZZ_REQUIRE(rn_channel_send(ends[1], first.data, first.size) &&
               rn_channel_send(ends[1], input.data, input.size));
  close(ends[1]);
  return ends[0];
}

void fuzz_message(rn_span input) {
  input.size = RN_MIN(input.size, MOST_BYTES);
  const struct {
    uint64_t protocol;
    rn_code_form form;
    rn_pch_plan pch;
    uint64_t pairs_size;
  } job_head = {.protocol = RN_PROTOCOL, .pairs_size = input.size};
  RN_AT_EXIT(rn_received_job_free) rn_received_job job = {0};
  int channel = channel_with((rn_span){(const char *)&job_head, sizeof job_head}, input);
  FUZZ_REQUIRE(!rn_job_receive(channel, &job) || (job.request.name && job.overlay.source.data));
  close(channel);

  struct {
    uint64_t protocol;
    rn_answer answer;
    uint64_t sizes[RN_PART_COUNT];
  } answer_head = {.protocol = RN_PROTOCOL,
                   .answer = {.kind = RN_ANSWER_DONE, .status = (rein_status)(input.size % 2)}};
  for (size_t i = 0; i < RN_MIN(RN_PART_COUNT, input.size); i++)
    answer_head.sizes[i] = (unsigned char)input.data[i] / 8;
  RN_AT_EXIT(rn_product_free) rn_product product = {0};
  channel = channel_with((rn_span){(const char *)&answer_head, sizeof answer_head}, input);
  rn_answer_receive(channel, &product);
  close(channel);

  /* A record names files, and must not name this machine's. */
  for (size_t i = 0; i < job.pairs.size; i++)
    if (job.pairs.data[i] == '/' || job.pairs.data[i] == '.') job.pairs.data[i] = '_';
  rn_dependencies_hold(&job.pairs, 0);
}
