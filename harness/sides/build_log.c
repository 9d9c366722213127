#include "harness/sides/build_log.h"

#include <ctype.h>
#include <string.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "analysis/study/load.h"

enum { END_BYTES = 16384 };

/* The log of a large build would outweigh the rest of its study. It is cut between words, so that
 * the filter still knows a secret at either cut. */
static void keep_ends(char **log)
{
    size_t length = strlen(*log), head = END_BYTES;
    if (length <= 3 * END_BYTES)
        return;
    while (head && !isspace((unsigned char)(*log)[head]))
        head--;
    const char *tail = *log + length - END_BYTES;
    tail += strcspn(tail, "\n");
    string_replace(log, xasprintf("%.*s\n[%td bytes are left out; the cache has the whole log]%s",
                                  (int)head, *log, tail - (*log + head), tail));
}

char *build_log_keep(const struct builder *builder, const struct stack *stack, size_t side,
                     bool whole)
{
    const struct target *target = stack->layers[0]->recipe.target;
    AUTO_FREE char *file = xasprintf("build-%zu-%s.log", side, stack->variant->name);
    AUTO_FREE char *log = file_peek(stack->build->log);
    AUTO_FREE char *folder = path_join(target->dir, "");
    if (log && !whole)
        keep_ends(&log);
    if (log && !path_below(builder->cache->root, target->dir))
        string_replace(&log, text_replace(log, folder, "$SUITE/"));
    AUTO_FREE char *text = cache_redact(builder->cache, log ? log : "");
    struct error ignored;
    return builder->store->dir && store_log(builder->store, target->name, file, text, &ignored)
               ? study_target_path(builder->store->dir, target->name, file)
               : xstrdup(stack->build->log);
}
