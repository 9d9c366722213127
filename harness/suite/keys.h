/* Fills a struct from a YAML map, by a table of its keys. The table also makes the help. */
#pragma once

#include "analysis/base/strlist.h"
#include "harness/suite/yaml.h"

/* A node that is being read, with the file and the key that error messages name. */
struct value {
    const struct document *document;
    const char *key;
    const struct yaml_node *node;
};

/* Checks @value and stores it at @into. Its errors start with the file and the line. */
typedef bool value_reader(void *into, const struct value *value, struct error *err);

struct key {
    const char *name;   /* NULL ends the table */
    value_reader *read; /* NULL if the caller of keys_read() reads this key itself */
    size_t offset; /* of the member that @read fills; with 0, @read may fill the whole struct */
    const char *example; /* a value to suggest; only a required key has one */
    const char *help;
};

/* A table of keys, under its title in the help. */
struct key_table {
    const char *title; /* NULL ends a list of tables */
    const struct key *keys;
};

/* The tables of a suite file, which load.c lists, and of a policy file. */
extern const struct key_table suite_key_tables[], policy_key_tables[];

/* Sets an error about @value, with its file and line, and yields false. */
#define value_error(value, err, ...)                                                               \
    document_error((value)->document, (value)->node->line, (err), __VA_ARGS__)

/* Reads each key of @map into @object. Fails on an unknown key, or if a required one is missing.
 * @what names the object in messages, as in "a workload". Keys that start with "x-" are skipped, so
 * that they can hold anchors. */
bool keys_read(void *object, const struct key *keys, const char *what, const struct value *map,
               struct error *err);

/* The comments give the type that each reader fills. */
value_reader value_text;      /* char *, not empty */
value_reader value_name;      /* char *, fit to name a folder */
value_reader value_bool;      /* bool */
value_reader value_count;     /* uint64_t, at least 1 */
value_reader value_seconds;   /* double */
value_reader value_percent;   /* double */
value_reader value_any_flags; /* struct strlist of compiler flags, from a line or a list */
value_reader value_flags;     /* as value_any_flags, but it refuses the frame-pointer flags */
value_reader value_flag_set;  /* enum flag_set */
value_reader value_words;     /* struct strlist, from a line or a list */
value_reader value_env;       /* struct strlist of NAME=VALUE, from a map */
/* Calls @read on each item of a list, or once on anything else. */
bool value_each(void *into, value_reader *read, const struct value *value, struct error *err);
/* Calls @read on each item of @list. Fails if that is no list, or is empty. */
bool value_list(void *into, value_reader *read, const struct value *list, struct error *err);
/* Finds @value among the NULL-terminated @names, in any case, and stores its index. */
bool value_choice(int *index, const char *const *names, const struct value *value,
                  struct error *err);
