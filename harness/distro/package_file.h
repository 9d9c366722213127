/* A .deb or .rpm file. */
#pragma once

#include "analysis/base/error.h"

bool package_file_is_one(const char *path);
bool package_file_is_deb(const char *path);
/* Adds its files to @dir, which it creates if need be. Its scripts are not run. */
bool package_file_unpack(const char *path, const char *dir, struct error *err);
/* The version of the program in it, without the distribution's own count; NULL if unknown. */
char *package_file_version(const char *path);
