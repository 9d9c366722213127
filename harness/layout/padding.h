/* Writes the object files that make a linker leave gaps between functions.
 *
 * Every function is compiled into a section of its own. In a private copy of its object, that
 * section is moved to the end and made longer. Any linker then leaves a gap after the function, and
 * keeps the order. The gaps are never executed. */
#pragma once

#include "harness/inspect/object_code.h"

/* What the gaps hold: the instruction that traps on x86-64. */
enum { GAP_BYTE = 0xcc };

/* Copies the object or archive at @from, whose sections @code lists, to the new file @to. Each
 * section grows by its entry in @gaps. */
bool padding_copy(const char *from, const struct object_code *code, const uint32_t *gaps,
                  const char *to, struct error *err);
/* Writes an x86-64 object whose only code is a gap of @size bytes in a section with that @name.
 * It defines the hidden @symbol there, by which a linker can be told to keep the section. */
bool padding_make_filler(const char *path, const char *name, const char *symbol, uint32_t size,
                         uint32_t alignment, struct error *err);
