/* No program is ever started here, so there is no channel and no scratch folder either. */
#include "base/program.h"

#include "base/error.h"

rein_status rn_program_start(const rn_program_desc *desc, rn_program *program) {
  *program = (rn_program)RN_PROGRAM_INIT;
  return RN_FAIL(REIN_ERROR_NOT_SUPPORTED, "rein starts programs such as \"%s\" only on Linux",
                 desc->words[0]);
}

bool rn_program_is_open(const rn_program *program) {
  (void)program;
  return false;
}

void rn_program_close(rn_program *program) {
  (void)program;
}

bool rn_channel_send(int channel, const void *data, size_t size) {
  (void)channel, (void)data, (void)size;
  return false;
}

bool rn_channel_receive(int channel, void *data, size_t size) {
  (void)channel, (void)data, (void)size;
  return false;
}

void rn_channel_drain(int channel, size_t limit, rn_text *text) {
  (void)channel, (void)limit, (void)text;
}

bool rn_program_own_file(char path[PATH_MAX]) {
  *path = '\0';
  return false;
}

bool rn_program_is_trusted(const char *path, const char *peer) {
  (void)path, (void)peer;
  return false;
}

void rn_scratch_name(char path[PATH_MAX]) {
  *path = '\0';
}

bool rn_scratch_link(const char *target, const char *path) {
  (void)target, (void)path;
  return false;
}

void rn_scratch_remove(const char *path) {
  (void)path;
}
