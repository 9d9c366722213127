/* A distribution's own packaging as a target's build. */
#pragma once

#include "harness/suite/suite.h"

/* In a build's tree: a folder for each binary package of an installed target of Debian's. */
#define PACKAGES_FOLDER "_packages"
/* Holds the flags that the distribution gives every package. */
#define DISTRO_FLAGS_VARIABLE "FPAB_DISTRO_FLAGS"

/* The program that does it. */
const char *packaging_tool(const struct target *target);
/* Builds the binary packages, and unpacks them. Empty without a packaging, like the next. */
char *packaging_script(const struct target *target);
/* Settings for it that change no code, and so are no part of a build's key. */
const char *packaging_settings(const struct target *target);
/* Debian's build profiles, with commas. */
char *packaging_profiles(const struct target *target);
/* Adds the packages that a clean root needs for it. */
void packaging_add_tools(struct strlist *packages, const struct target *target);

/* The kind whose file lies in @tree, if any. */
enum packaging packaging_detect(const char *tree);
/* Fails if this system lacks its program. */
bool packaging_check_tool(const struct target *target, struct error *err);
/* Fails if the source in @tree has no such packaging; and, with the command that installs them, if
 * it is built on this system and lacks Debian's build dependencies. */
bool packaging_check(const struct target *target, const char *tree, struct error *err);
