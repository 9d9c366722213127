/* What dpkg and rpm say about packages. */
#pragma once

#include "analysis/audit/inventory.h"

/* Called for each file and folder of the package that was added last. */
typedef void listing_visitor(void *context, const char *path);

/* Adds all installed packages, without files. Fails on a system that has neither tool. */
bool listing_installed(struct inventory *inventory, listing_visitor *visit, void *context,
                       struct error *err);
/* The same from the tools' answer, @text, which it cuts up. */
void listing_parse(struct inventory *inventory, char *text, listing_visitor *visit, void *context);
/* Names the zeroed @package after the .deb or .rpm at @path, if it can. */
void listing_name_file(struct audited_package *package, const char *path);
