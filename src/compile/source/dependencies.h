/* Files that a compilation read but that its key could not cover, since they are known only
 * afterwards. A record of them goes into the cache's entry, which counts only while it holds. */
#ifndef RN_COMPILE_SOURCE_DEPENDENCIES_H
#define RN_COMPILE_SOURCE_DEPENDENCIES_H

#include "base/string_list.h"
#include "toolkit/toolkit.h"

typedef struct rn_dependencies {
  rn_strings files;
  rn_strings folders; /* where a new file would be found before one of those */
  bool by_nvcc;       /* then nvcc and its host compiler must stay the same too */
} rn_dependencies;

/* Adds the files that a rule of Make depends on, as a compiler writes one. */
void rn_dependencies_read_rule(const char *rule, rn_strings *files);

/* Adds the folder of each file, for when rein has not seen their #include lines. */
void rn_dependencies_watch_neighbours(rn_dependencies *dependencies);

/* Appends the record. It forbids caching if a file has changed since `began_ns`, because
 * the compiler may have read either version.  */
void rn_dependencies_record(const rn_dependencies *dependencies, uint64_t began_ns,
                            const rn_tool_criteria *nvcc_criteria, rn_text *records);

/* Appends a record that is never valid, which keeps a product out of the cache. */
void rn_dependencies_forbid_caching(rn_text *records);
bool rn_dependencies_are_uncacheable(const rn_text *records);

/* Whether each of the records would be the same if it were made now. */
bool rn_dependencies_hold(const rn_text *records, const rn_tool_criteria *nvcc_criteria);

void rn_dependencies_free(rn_dependencies *dependencies);

#endif
