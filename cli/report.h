/* Exit statuses, and messages on stderr. A function that returns a failure has printed its cause.
 */
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include <rein/error.h>

typedef enum cli_status {
  CLI_DONE = 0,
  CLI_FAILED = 1,
  CLI_BAD_USAGE = 2,
  CLI_CANNOT_EXECUTE = 126, /* these two as a shell has them */
  CLI_NO_SUCH_PROGRAM = 127,
} cli_status;

#ifdef __MINGW32__
#define CLI_PRINTF __attribute__((format(gnu_printf, 1, 2)))
#else
#define CLI_PRINTF __attribute__((format(printf, 1, 2)))
#endif

/* Each prints "rein: " and a line. */
CLI_PRINTF void cli_note(const char *format, ...);
#define cli_fail(...) (cli_note(__VA_ARGS__), CLI_FAILED)
#define cli_usage(...) (cli_note(__VA_ARGS__), CLI_BAD_USAGE)
#define cli_fail_memory() cli_fail("out of memory")

/* Prints rein_last_error(), with its compiler log. */
void cli_print_last_error(void);
#define cli_fail_rein() (cli_print_last_error(), CLI_FAILED)

/* Prints a value of json.h as the command's output, and takes it over. */
#define cli_report_json(value) (cli_json_print(value, "\n") ? CLI_DONE : cli_fail_memory())

/* Passes up a cli_status. */
#define CLI_TRY(call)                                                                              \
  do {                                                                                             \
    cli_status cli_tried_ = (call);                                                                \
    if (cli_tried_ != CLI_DONE) return cli_tried_;                                                 \
  } while (0)

/* Prints and passes up a failed rein_status. */
#define CLI_TRY_REIN(call)                                                                         \
  do {                                                                                             \
    if ((call) != REIN_OK) return cli_fail_rein();                                                 \
  } while (0)

#endif
