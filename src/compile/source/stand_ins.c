#include "compile/source/stand_ins.h"

#include "base/text.h"

const rn_stand_in *rn_stand_in_at(const char *folder, const char *name) {
  size_t size = strlen(folder);
  for (const rn_stand_in *each = rn_stand_ins; each->path; each++)
    if (strncmp(each->path, folder, size) == 0 && strcmp(each->path + size, name) == 0) return each;
  return NULL;
}

const rn_stand_in *rn_stand_in_for_c(const char *name) {
  char c_name[32];
  if (*name != 'c' || strchr(name, '.')) return rn_stand_in_at("c/", name);
  rn_format(c_name, sizeof c_name, "%s.h", name + 1);
  return rn_stand_in_at("c/", c_name);
}

rn_key rn_stand_ins_key(void) {
  rn_key key = {0};
  for (const rn_stand_in *each = rn_stand_ins; each->path; each++)
    rn_key_add_string(&key, each->text);
  return key;
}
