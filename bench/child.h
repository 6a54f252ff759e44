/* Timing a task in a new process, which is this program again: the driver reads its cache's
 * settings only once, and a user's first build pays for loading the compiler. */
#ifndef BENCH_CHILD_H
#define BENCH_CHILD_H

#include <limits.h>

#include "bench.h"

typedef struct bench_folder {
  char path[PATH_MAX / 2];
} bench_folder;

bench_folder bench_folder_make(void);
void bench_folder_remove(const bench_folder *folder);

typedef struct bench_task {
  const char *group; /* whose function the child runs */
  const bench_folder *folder;
  size_t number;
  bool caches; /* rein's and the driver's, both in the folder; otherwise they are off */
} bench_task;

/* The seconds that the child reports. */
double bench_time_in_child(const bench *on, bench_task task);

/* The median of three children, for parallel builds, whose times vary more than serial ones. */
double bench_time_in_children(const bench *on, bench_task task);

/* In a group's function: if this process is such a child, it does the task and returns true. */
bool bench_serve_parent(const bench *on,
                        double (*run)(const bench *on, const char *folder, size_t number));

/* Reports a row of two single times. */
void bench_report_speedup(const char *name, const char *against, double target, double ours,
                          double theirs);

#endif
