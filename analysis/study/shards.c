#include "analysis/study/shards.h"

#include <inttypes.h>
#include <string.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "analysis/study/codes.h"
#include "analysis/study/load.h"

struct target_record shards_stand_in(const struct plan *plan, size_t index)
{
    struct note *failure =
        note_with(NOTE(CODE_SHARD_MISSING), "shard", "%zu", index % plan->shards + 1);
    return target_stand_in(plan->all_targets.items[index],
                           note_with(failure, "shards", "%" PRIu64, plan->shards), plan);
}

/* A study without recipes is taken to have asked for the defaults. */
static char *asked_by(const struct target_record *target, const char *dir)
{
    AUTO_FREE char *path = study_target_path(dir, target->name, RECIPE_FILE);
    AUTO(strbuf) text = {0};
    AUTO_JSON json *recipe = NULL;
    struct error absent;
    if (path_is_file(path) && file_read_limited(path, RECORD_FILE_MIB, &text, &absent))
        json_parse(strbuf_text(&text), &recipe, &absent);
    const json *own = json_first(json_get(recipe, "targets"));
    return xasprintf("%s\n%s", text_or_unknown(json_as_string(json_get(own, "compiler"))),
                     text_or_unknown(target->later_root ? target->later_root
                                                        : json_as_string(json_get(own, "root"))));
}

/* A build in Rust names "RUSTC with COMPILER", and shares the second with the other builds. */
static char *got_by(const struct target_record *target)
{
    const char *compiler = target->builds[0].compiler, *joint = strstr(compiler, " with ");
    return xasprintf("%s%s%s", joint ? joint + strlen(" with ") : compiler,
                     target->root ? " in the root " : "",
                     target->root ? target->root->release : "");
}

bool shard_tools_add(struct shard_tools *tools, const struct study *study, const char *dir,
                     struct error *err)
{
    for (const struct target_record *target = study->targets;
         target < study->targets + study->target_count; target++) {
        if (!target->build_count)
            continue;
        AUTO_FREE char *asked = asked_by(target, dir);
        AUTO_FREE char *got = got_by(target);
        size_t place = index_get(&tools->places, asked);
        if (place >= tools->got.count) {
            index_set(&tools->places, asked, tools->got.count);
            strlist_add(&tools->got, got);
            strlist_add(&tools->dirs, dir);
        } else if (!text_equal(got, tools->got.items[place]) &&
                   !text_equal(dir, tools->dirs.items[place])) {
            return error_set(err,
                             "%s is incompatible with %s: it was built by %.200s, not by %.200s "
                             "(run the shards on one kind of system, or give each the same --root "
                             "RELEASE)",
                             dir, tools->dirs.items[place], got, tools->got.items[place]);
        }
    }
    return true;
}

void shard_tools_release(struct shard_tools *tools)
{
    index_release(&tools->places);
    strlist_release(&tools->got);
    strlist_release(&tools->dirs);
}
