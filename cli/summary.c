#include "summary.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A median is exact up to this many calls, and beyond that is of a random sample of them. */
#define MOST_SAMPLES 16384

/* Events come roughly in order. Once there are this many, the earlier half is counted for good. */
#define MOST_INTERVALS ((size_t)1 << 20)

/* Makes room for one more of `count` items, by doubling whenever that is a power of two. */
static bool grow(void *items_address, size_t count, size_t item_size) {
  void *items;
  memcpy(&items, items_address, sizeof items);
  if (count & (count - 1)) return true;
  if (!(items = realloc(items, (count ? 2 * count : 1) * item_size))) return false;
  memcpy(items_address, &items, sizeof items);
  return true;
}

/* The object under `key`, which is made if it is missing. NULL if memory runs out. */
static json_t *member_object(json_t **object, const char *key) {
  if (!*object) *object = json_object();
  if (!json_object_get(*object, key)) json_object_set_new(*object, key, json_object());
  return json_object_get(*object, key);
}

static cli_summary_row *find_row(cli_summary *self, const char *category, const char *name) {
  json_t *places = member_object(&self->places, category), *place = json_object_get(places, name);
  if (place) return &self->rows[json_integer_value(place)];
  if (!grow(&self->rows, self->row_count, sizeof *self->rows) ||
      json_object_set_new(places, name, json_integer((json_int_t)self->row_count)) != 0)
    return NULL;
  cli_summary_row *row = &self->rows[self->row_count++];
  *row = (cli_summary_row){.category = strdup(category), .name = strdup(name)};
  return row->category && row->name ? row : NULL;
}

static bool add_duration(cli_summary_row *row, double duration) {
  uint64_t place = row->calls++;
  row->total += duration;
  if (place >= MOST_SAMPLES)
    place = (place * UINT64_C(0x9e3779b97f4a7c15) >> 16) % row->calls;
  else if (!grow(&row->samples, place, sizeof *row->samples))
    return false;
  if (place < MOST_SAMPLES) row->samples[place] = duration;
  return true;
}

/* It orders intervals too, by their first member. */
static int compare_doubles(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void count_earliest(cli_summary_device *device, size_t count) {
  qsort(device->intervals, device->count, sizeof(cli_interval), compare_doubles);
  for (const cli_interval *each = device->intervals; each < device->intervals + count; each++) {
    device->busy += fmax(each->end - fmax(each->start, device->counted), 0);
    device->counted = fmax(device->counted, each->end);
  }
  device->count -= count;
  memmove(device->intervals, device->intervals + count, device->count * sizeof(cli_interval));
}

static cli_summary_device *find_device(cli_summary *self, const char *name) {
  for (size_t i = 0; i < self->device_count; i++)
    if (strcmp(self->devices[i].name, name) == 0) return &self->devices[i];
  if (!grow(&self->devices, self->device_count, sizeof *self->devices)) return NULL;
  cli_summary_device *device = &self->devices[self->device_count];
  *device = (cli_summary_device){.name = strdup(name), .first = INFINITY};
  self->device_count += device->name != NULL;
  return device->name ? device : NULL;
}

static bool add_interval(cli_summary_device *device, cli_interval interval) {
  if (device->count == MOST_INTERVALS) count_earliest(device, MOST_INTERVALS / 2);
  if (!grow(&device->intervals, device->count, sizeof interval)) return false;
  device->intervals[device->count++] = interval;
  device->first = fmin(device->first, interval.start);
  device->last = fmax(device->last, interval.end);
  return true;
}

static const char *text_at(const json_t *object, const char *key) {
  return json_string_value(json_object_get(object, key));
}

cli_status cli_summary_add(cli_summary *summary, const json_t *event) {
  const char *category = text_at(event, "cat"), *name = text_at(event, "name");
  const char *device_name = text_at(json_object_get(event, "args"), "device");
  const json_t *duration = json_object_get(event, "dur");
  if (!category || !name) return CLI_DONE;
  if (strcmp(category, "note") == 0)
    return member_object(&summary->notes, name) ? CLI_DONE : cli_fail_memory();
  if (!json_is_number(duration)) return CLI_DONE;
  cli_summary_row *row = find_row(summary, category, name);
  if (!row || !add_duration(row, json_number_value(duration))) return cli_fail_memory();
  if (!(row->is_on_device = device_name)) return CLI_DONE;
  cli_summary_device *device = find_device(summary, device_name);
  double start = json_number_value(json_object_get(event, "ts"));
  return device && add_interval(device, (cli_interval){start, start + json_number_value(duration)})
             ? CLI_DONE
             : cli_fail_memory();
}

static int compare_rows(const void *first, const void *second) {
  const cli_summary_row *a = first, *b = second;
  return a->total != b->total ? compare_doubles(&b->total, &a->total) : strcmp(a->name, b->name);
}

void cli_summary_finish(cli_summary *summary) {
  for (cli_summary_row *row = summary->rows; row < summary->rows + summary->row_count; row++) {
    size_t count = row->calls < MOST_SAMPLES ? row->calls : MOST_SAMPLES;
    qsort(row->samples, count, sizeof *row->samples, compare_doubles);
    row->median = (row->samples[(count - 1) / 2] + row->samples[count / 2]) / 2;
  }
  if (summary->rows) qsort(summary->rows, summary->row_count, sizeof *summary->rows, compare_rows);
  for (size_t i = 0; i < summary->device_count; i++)
    count_earliest(&summary->devices[i], summary->devices[i].count);
}

void cli_summary_free(cli_summary *summary) {
  for (size_t i = 0; i < summary->row_count; i++) {
    free(summary->rows[i].category);
    free(summary->rows[i].name);
    free(summary->rows[i].samples);
  }
  for (size_t i = 0; i < summary->device_count; i++) {
    free(summary->devices[i].name);
    free(summary->devices[i].intervals);
  }
  free(summary->rows);
  free(summary->devices);
  json_decref(summary->places);
  json_decref(summary->notes);
}
