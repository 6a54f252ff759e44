#ifndef CLI_DURATION_H
#define CLI_DURATION_H

/* A time for people to read, such as "12.35 us". Its text lasts to the end of the expression. */
typedef struct cli_duration {
  char text[32];
} cli_duration;
cli_duration cli_duration_of(double us);
#define CLI_DURATION(us) (cli_duration_of(us).text)

#endif
