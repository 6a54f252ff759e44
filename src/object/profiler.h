/* Telling an attached profiler what objects are called. Call these with no lock held. */
#ifndef RN_OBJECT_PROFILER_H
#define RN_OBJECT_PROFILER_H

#include "object/object.h"

/* For an object that is complete and has just been given `label`, which may be NULL. */
void rn_profiler_note_label(rn_object *object, const char *label);

#endif
