/* What textures, surfaces and tensor maps have in common: each is a value that a kernel takes in
 * order to reach some memory. Work that uses one uses both it and its `memory`. */
#ifndef RN_MEMORY_TEXTURE_ACCESSOR_H
#define RN_MEMORY_TEXTURE_ACCESSOR_H

#include "runtime/tracking/resource.h"

typedef struct rn_accessor {
  union {
    rn_object object;
    rn_resource resource;
  };
  rn_resource *memory; /* an array, or a buffer's owner */
  bool made;           /* the driver has filled in the value */
  union {
    rn_cu_texture id; /* of a texture or a surface */
    rn_cu_tensor_map map;
  };
} rn_accessor;

typedef rn_accessor rn_texture, rn_surface, rn_tensor_map;

/* Sets `*accessor`, for the caller to release, even if the label then fails. */
rein_status rn_accessor_new(const rn_class *type, rn_resource *memory, const char *label,
                            rn_accessor **accessor);

/* For rn_class.destroy. `dispose` frees the accessor, and must not use its `memory`. */
rein_status rn_accessor_defer_free(rn_object *object, rn_dispose *dispose);
void rn_accessor_describe(rn_object *object, rn_text *text);

/* Before the value is handed to the caller, whose uses rein cannot see. */
rein_status rn_accessor_expose(rn_accessor *accessor);

#endif
