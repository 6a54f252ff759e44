/* Reference-counted objects: what handles point to. */
#ifndef RN_OBJECT_OBJECT_H
#define RN_OBJECT_OBJECT_H

#include <stdatomic.h>

#include <rein/handle.h>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"

#define RN_KIND_CONSTANT(kind) RN_KIND_##kind,
typedef enum rn_kind { RN_KIND_NONE, REIN_HANDLE_KINDS(RN_KIND_CONSTANT) RN_KIND_COUNT } rn_kind;
#undef RN_KIND_CONSTANT

typedef struct rn_object rn_object;

typedef struct rn_class {
  rn_kind kind;
  /* Set if nothing calls rn_object_try_retain() on it, which makes the last release cheaper. */
  bool never_revived;
  bool runs_user_code; /* as it ends */
  /* Frees the object, even if it returns a failure. Runs with no lock held. */
  rein_status (*destroy)(rn_object *object);
  /* Optional. Runs when a host callback postpones `destroy`, and lets go at once of what belongs to
   * someone else. It may neither call the driver nor wait for a lock. */
  void (*disown)(rn_object *object);
  /* Appends what follows "kind "label": " in the description. */
  void (*describe)(rn_object *object, rn_text *text);
  /* Optional, for try_release: waits for the object's work and reports its failure. */
  rein_status (*settle)(rn_object *object);
  /* Optional. The driver's handle that a profiler knows the object by, or NULL. */
  void *(*profiled_handle)(rn_object *object);
  /* Optional. Gives its track in the trace a label. */
  void (*label_track)(rn_object *object, const char *label);
} rn_class;

/* The first member, named `object`, of every kind's struct. */
struct rn_object {
  const rn_class *type;
  atomic_size_t references;
  char *label;
  rn_object *next_postponed;
};

const char *rn_kind_name(rn_kind kind);

/* Starts with one reference. */
static inline void rn_object_init(rn_object *object, const rn_class *type) {
  object->type = type;
  object->label = NULL;
  atomic_init(&object->references, 1);
}

static inline void rn_object_retain(rn_object *object) {
  atomic_fetch_add_explicit(&object->references, 1, memory_order_relaxed);
}

/* For a pointer that holds no reference: false if the object is already being destroyed. */
bool rn_object_try_retain(rn_object *object);

/* Both give up a reference and accept NULL; call them with no lock held. If destruction fails,
 * `release` records and returns that, while `drop` only logs it. */
rein_status rn_object_release(rn_object *object);
void rn_object_drop(rn_object *object);

/* The same for a typed pointer, whose first member is the object. */
#define RN_RETAIN(pointer) (rn_object_retain(&(pointer)->object), (pointer))
#define RN_RELEASE(pointer) rn_object_release((rn_object *)(pointer))
#define RN_DROP(pointer) rn_object_drop((rn_object *)(pointer))

/* Declares a pointer that owns a reference until the end of the scope. */
#define RN_OWNED RN_AT_EXIT(rn_object_drop_at_exit)
void rn_object_drop_at_exit(void *pointer_address);

rein_status rn_object_set_label(rn_object *object, const char *label);
void rn_object_append_label(const rn_object *object, rn_text *text);

/* Appends `kind "label": ` and what the class has to say. */
void rn_object_describe(rn_object *object, rn_text *text);

/* How messages name an object: `buffer "weights"`, or `the buffer`. RN_NAME's string lasts to the
 * end of the full expression. */
typedef struct rn_name {
  char text[128];
} rn_name;
RN_COLD rn_name rn_object_name(const rn_object *object);
#define RN_NAME(pointer) (rn_object_name(&(pointer)->object).text)

/* True while the thread runs a host callback. There, destruction is postponed until some thread
 * calls rn_destroy_postponed(), as every release and every wait does. */
extern _Thread_local bool rn_in_callback;
void rn_destroy_postponed(void);

/* The same, and waits for those that other threads have begun to destroy. */
void rn_finish_postponed(void);

#endif
