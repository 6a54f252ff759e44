/* A circular, doubly linked list whose links are embedded in its items. */
#ifndef RN_BASE_LIST_H
#define RN_BASE_LIST_H

#include <stdbool.h>

#include "base/macros.h"

typedef struct rn_link {
  struct rn_link *previous, *next;
} rn_link;

/* Visits each `item` of `type`, linked by `member`. The body may remove the item in hand. */
#define RN_LIST_EACH(type, item, list, member)                                                     \
  for (type *item = rn_list_item(list, (list)->next, offsetof(type, member)), *item##_after;       \
       item && (item##_after = rn_list_item(list, item->member.next, offsetof(type, member)), 1);  \
       item = item##_after)

/* NULL if the list is empty. */
#define RN_LIST_FIRST(type, list, member)                                                          \
  ((type *)rn_list_item(list, (list)->next, offsetof(type, member)))

static inline void *rn_list_item(const rn_link *list, rn_link *link, size_t offset) {
  return link == list ? NULL : (char *)link - offset;
}

static inline void rn_list_init(rn_link *list) {
  list->previous = list->next = list;
}

static inline bool rn_list_empty(const rn_link *list) {
  return list->next == list;
}

/* Inserts `link` before `position`, which appends it if `position` is the list itself. */
static inline void rn_list_append(rn_link *position, rn_link *link) {
  link->previous = position->previous;
  link->next = position;
  position->previous->next = link;
  position->previous = link;
}

/* Moves every item of `from` to the end of `list`. */
static inline void rn_list_splice(rn_link *list, rn_link *from) {
  if (rn_list_empty(from)) return;
  from->next->previous = list->previous;
  list->previous->next = from->next;
  from->previous->next = list;
  list->previous = from->previous;
  rn_list_init(from);
}

static inline void rn_list_remove(rn_link *link) {
  link->previous->next = link->next;
  link->next->previous = link->previous;
  rn_list_init(link);
}

#endif
