/* Fills a struct from a YAML map, by a table of its keys. */
#pragma once

#include "analysis/base/strlist.h"
#include "harness/suite/yaml.h"

/* A value being read. */
struct value {
    const struct document *document;
    const char *key;
    const struct node *node;
};

typedef bool value_reader(void *into, const struct value *value, struct error *err);

struct key {
    const char *name; /* NULL ends the table */
    value_reader *read;
    size_t offset;
    const char *example; /* set if the key is required */
    const char *help;
};

/* Each lies beside the struct that it fills. */
extern const struct key header_keys[], target_keys[], source_keys[], needs_keys[], training_keys[],
    workload_keys[], report_keys[], definition_keys[], policy_keys[], exception_keys[],
    acknowledgement_keys[];

#define value_error(value, err, ...)                                                               \
    document_error((value)->document, (value)->node->line, (err), __VA_ARGS__)

/* @what names the thing in messages: "a workload". Keys that start with "x-" are skipped, which
 * gives anchors a place to live. */
bool keys_read(void *object, const struct key *keys, const char *what, const struct value *map,
               struct error *err);

value_reader value_text;      /* char *, not empty */
value_reader value_name;      /* char *, fit to name a folder */
value_reader value_bool;      /* bool */
value_reader value_count;     /* uint64_t, at least 1 */
value_reader value_seconds;   /* double */
value_reader value_percent;   /* double */
value_reader value_flags;     /* struct strlist, from a line or a list */
value_reader value_any_flags; /* the same, and they may set the frame pointers */
value_reader value_flag_set;  /* enum flag_set */
value_reader value_words;     /* struct strlist, from a line or a list */
value_reader value_env;       /* struct strlist of NAME=VALUE, from a map */
/* Calls @read on each item of a list, or once on anything else. */
bool value_each(void *into, value_reader *read, const struct value *value, struct error *err);
/* Calls @read on each item of what must be a list, and not an empty one. */
bool value_list(void *into, value_reader *read, const struct value *list, struct error *err);
/* Stores the index of one of the NULL-terminated @names. */
bool value_choice(int *index, const char *const *names, const struct value *value,
                  struct error *err);
