/* Sides that are ready commands, and run in the current folder. */
#include <stdlib.h>

#include "analysis/base/file.h"
#include "analysis/study/codes.h"
#include "harness/files/tree.h"
#include "harness/sides/origin.h"

static bool check(struct builder *builder, const struct strlist *labels, struct side_facts *facts,
                  struct error *err)
{
    (void)builder, (void)err;
    for (size_t side = 0; side < labels->count; side++)
        facts[side].origin = ORIGIN_COMMAND;
    return true;
}

static struct note *vary_layout(struct sides *sides, struct workload_record *record,
                                size_t workload)
{
    (void)sides, (void)record, (void)workload;
    return NOTE(CODE_NOTHING_TO_RELINK);
}

/* The sides share one private home, so that they read the very same files. Its folder is their
 * state. */
static struct note *open_sides(struct sides *sides, size_t target)
{
    (void)target;
    const char *temporary = getenv("TMPDIR");
    AUTO_FREE char *dir = path_join(temporary && *temporary ? temporary : "/tmp", "fpab-XXXXXX");
    struct error err;
    if (!mkdtemp(dir) || !(sides->state = realpath(dir, NULL))) {
        error_format_errno(&err, "cannot create the folder %s", dir);
        return NOTE(CODE_NO_PRIVATE_HOME, "message", err.text);
    }
    AUTO(home) home = home_in(sides->state);
    return home_create(&home, &err) ? NULL : NOTE(CODE_NO_PRIVATE_HOME, "message", err.text);
}

static void surround(const struct sides *sides, size_t side, struct launch *launch)
{
    (void)side;
    launch->home = home_in(sides->state);
    home_export(&launch->home, &launch->env);
}

static void close_sides(struct sides *sides)
{
    struct error ignored;
    if (sides->state)
        tree_remove(sides->state, &ignored);
    free(sides->state);
}

const struct origin origin_command = {.check = check,
                                      .open = open_sides,
                                      .close = close_sides,
                                      .surround = surround,
                                      .vary_layout = vary_layout};
