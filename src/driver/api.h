/* Macros for taking apart the rows of api.def. */
#ifndef RN_DRIVER_API_H
#define RN_DRIVER_API_H

/* From the pairs (int *, value), (int, device), these make the list (int *value, int device) that
 * declares a function, and the list (value, device) that passes its arguments on. */
#define RN_API_PARAMETERS(...) (RN_WITHOUT_FIRST_(RN_API_EACH(RN_PAIR_, RN_DECLARE_, __VA_ARGS__)))
#define RN_API_ARGUMENTS(...) (RN_WITHOUT_FIRST_(RN_API_EACH(RN_PAIR_, RN_PASS_, __VA_ARGS__)))

/* Each pair brings a comma before it, so the list starts with an empty item to drop. */
#define RN_PAIR_(how, pair) , how pair
#define RN_DECLARE_(type, name) type name
#define RN_PASS_(type, name) name
#define RN_WITHOUT_FIRST_(...) RN_REST_(__VA_ARGS__)
#define RN_REST_(first, ...) __VA_ARGS__

/* Expands to X(extra, item) for each of 1 to 15 items. */
#define RN_API_EACH(X, extra, ...)                                                                 \
  RN_PICK_(__VA_ARGS__, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)(X, extra, __VA_ARGS__)
#define RN_PICK_(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, count, ...) RN_EACH_##count##_
#define RN_EACH_1_(X, extra, first) X(extra, first)
#define RN_EACH_2_(X, extra, first, ...) X(extra, first) RN_EACH_1_(X, extra, __VA_ARGS__)
#define RN_EACH_3_(X, extra, first, ...) X(extra, first) RN_EACH_2_(X, extra, __VA_ARGS__)
#define RN_EACH_4_(X, extra, first, ...) X(extra, first) RN_EACH_3_(X, extra, __VA_ARGS__)
#define RN_EACH_5_(X, extra, first, ...) X(extra, first) RN_EACH_4_(X, extra, __VA_ARGS__)
#define RN_EACH_6_(X, extra, first, ...) X(extra, first) RN_EACH_5_(X, extra, __VA_ARGS__)
#define RN_EACH_7_(X, extra, first, ...) X(extra, first) RN_EACH_6_(X, extra, __VA_ARGS__)
#define RN_EACH_8_(X, extra, first, ...) X(extra, first) RN_EACH_7_(X, extra, __VA_ARGS__)
#define RN_EACH_9_(X, extra, first, ...) X(extra, first) RN_EACH_8_(X, extra, __VA_ARGS__)
#define RN_EACH_10_(X, extra, first, ...) X(extra, first) RN_EACH_9_(X, extra, __VA_ARGS__)
#define RN_EACH_11_(X, extra, first, ...) X(extra, first) RN_EACH_10_(X, extra, __VA_ARGS__)
#define RN_EACH_12_(X, extra, first, ...) X(extra, first) RN_EACH_11_(X, extra, __VA_ARGS__)
#define RN_EACH_13_(X, extra, first, ...) X(extra, first) RN_EACH_12_(X, extra, __VA_ARGS__)
#define RN_EACH_14_(X, extra, first, ...) X(extra, first) RN_EACH_13_(X, extra, __VA_ARGS__)
#define RN_EACH_15_(X, extra, first, ...) X(extra, first) RN_EACH_14_(X, extra, __VA_ARGS__)

#endif
