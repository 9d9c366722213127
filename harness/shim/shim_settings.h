/* What the shim of one build is told. Private to the shim's files. */
#pragma once

#include "harness/shim/provenance.h"

/* Holds the build's LD_PRELOAD while the shim runs. */
#define SHIM_PRELOAD_VARIABLE "FPAB_PRELOAD"

struct shim_settings {
    struct strlist before; /* the package's flags may override these */
    struct strlist after;  /* ...but not these */
    struct strlist keep_own_flags;
    char *path; /* without the shim, for compilers that are wrappers themselves */
    char *tree;
    struct link_setting link;
};

bool shim_settings_save(const struct shim_settings *settings, const char *dir, struct error *err);
bool shim_settings_load(struct shim_settings *settings, const char *dir, struct error *err);
void shim_settings_release(struct shim_settings *settings);
