/* cmocka, and assertions on rein's statuses that print the error's message when they fail. */
#ifndef TEST_CHECK_H
#define TEST_CHECK_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#ifdef _WIN32
#include <stdlib.h>
#define setenv(name, value, replaces) ((replaces) || !getenv(name) ? _putenv_s(name, value) : 0)
#define unsetenv(name) _putenv_s(name, "")
#endif

#include <rein/error.h>

/* The exit status of a test program that cannot run on this machine. */
#define TEST_SKIPPED 77

#define assert_ok(call) check_status((call), REIN_OK, "", __FILE__, __LINE__)

/* `call` fails with `status`, and the message contains `words`. */
#define assert_fails(call, status, words) check_status((call), status, words, __FILE__, __LINE__)

#define assert_contains(text, words) check_contains(text, words, __FILE__, __LINE__)

void check_status(rein_status got, rein_status want, const char *words, const char *file, int line);
void check_contains(const char *text, const char *words, const char *file, int line);

/* A whole file with a NUL after it, for free(). `size` may be NULL. */
char *test_read_file(const char *path, size_t *size);

/* The next number of the sequence seeded by `*state` (SplitMix64). */
uint64_t test_random(uint64_t *state);

#endif
