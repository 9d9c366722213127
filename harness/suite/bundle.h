/* Packs studies with their input files, for the reader of a ticket. bundled_inputs.h is the
 * reader's side. docs/safety.md says what goes in and what never does. */
#pragma once

#include "analysis/decide/ticket_context.h"
#include "analysis/pooled/evidence.h"

/* What a bundle holds and what it lacks, as lines for its author. Zero-initialised is empty. */
struct bundle_contents {
    struct strlist taken, left_out;
};

/* Writes the new file that @context names as its bundle. It holds the @tickets of the @count
 * @chosen packages, the studies of the @evidence that have those, and their inputs. Fails if an
 * input is gone or has changed since it was measured, and then leaves no file. */
bool bundle_write(struct bundle_contents *contents, const struct evidence *evidence,
                  const struct ticket_context *context, const struct decision *chosen, size_t count,
                  const struct strbuf *tickets, struct error *err);
void bundle_contents_release(struct bundle_contents *contents);
