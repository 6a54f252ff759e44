/* A trace is begun once in a process, so each test runs its own program again, for one scene. */
#ifndef TEST_TRACED_H
#define TEST_TRACED_H

#include <jansson.h>

#include "support/command.h"
#include "support/suite.h"

typedef struct scene {
  const char *name;
  void (*play)(const test_device *on);
} scene;

/* If the program was started for one of `scenes`, which end with a zero, it plays that and exits.
 */
void play_if_asked(int argc, char **argv, const scene *scenes);

/* Runs the scene with that setting, such as "REIN_TRACE=t.json", and one more if it is not NULL. */
const test_result *run_scene(const char *name, const char *setting, const char *another);

/* The events of a trace, which must be whole JSON. */
json_t *read_trace(const char *path);

/* Both, for a scene that succeeds. */
json_t *trace_of(const char *name, const char *setting);

/* How many events have that category and a name that contains `words`, and the last of them. */
size_t count_events(const json_t *events, const char *category, const char *words);
const json_t *find_event(const json_t *events, const char *category, const char *words);

double number_at(const json_t *event, const char *key);

/* The event's "args" as compact JSON, until the next call. */
const char *arguments_of(const json_t *event);

/* The name that the event's row was last given. */
const char *row_of(const json_t *events, const json_t *event);

/* Two launches, two in a graph and 200 on a batched stream, all of "store", with copies around
 * them.
 */
void play_work(const test_device *on);

#endif
