/* Sides that are ready commands, and run in the current folder. */
#include <stdlib.h>

#include "analysis/base/file.h"
#include "analysis/study/codes.h"
#include "harness/files/tree.h"
#include "harness/sides/origin.h"

static bool check(struct supply *supply, const struct strlist *labels, struct side_facts *facts,
                  struct error *err)
{
    (void)supply, (void)err;
    for (size_t side = 0; side < labels->count; side++)
        facts[side].origin = ORIGIN_COMMAND;
    return true;
}

/* The sides share one private home, so that they read the very same files. Its folder is their
 * state. */
static bool open_sides(struct sides *sides, size_t target, struct error *err)
{
    (void)target;
    const char *temporary = getenv("TMPDIR");
    AUTO_FREE char *dir = path_join(temporary && *temporary ? temporary : "/tmp", "fpab-XXXXXX");
    if (mkdtemp(dir) && (sides->state = realpath(dir, NULL))) {
        AUTO(home) home = home_in(sides->state);
        if (home_create(&home, err))
            return true;
    } else {
        error_format_errno(err, "cannot create the folder %s", dir);
    }
    return note_fail(err, NOTE(CODE_NO_PRIVATE_HOME, "message", err->text));
}

static void set_launch(const struct sides *sides, size_t side, struct launch *launch)
{
    (void)side;
    launch->home = home_in(sides->state);
    home_export(&launch->home, &launch->env);
}

static void close_sides(struct sides *sides)
{
    struct error ignored; /* at worst, a temporary folder stays behind */
    if (sides->state)
        tree_remove(sides->state, &ignored);
    free(sides->state);
}

const struct origin origin_command = {
    .supply = {.check = check, .open = open_sides, .close = close_sides},
    .files.set_launch = set_launch,
    .single_layout_code = CODE_NOTHING_TO_RELINK,
};
