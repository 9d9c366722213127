/* Judges from the traced runs whether copies of a workload in several lanes could disturb each
 * other. exec/sharing.h says what each run has noted. */
#include "analysis/base/file.h"
#include "analysis/base/index.h"
#include "analysis/study/codes.h"
#include "harness/probe/probe.h"

#include <stdlib.h>

/* Each lane has its own copy of a side's libraries. But ready commands have one private home for
 * all lanes, and the user knows its files by their usual names. */
static struct note *find_file(const struct probes *probes, size_t side, const struct strlist *files)
{
    for (size_t i = 0; i < files->count; i++) {
        bool own;
        AUTO_FREE char *name = trial_name_file(probes->trial, side, files->items[i], &own);
        if (own)
            continue;
        AUTO_FREE char *usual =
            home_original(&probes->runner->setup->launches[side].home, files->items[i]);
        return NOTE(CODE_LANES_SHARE_PATH, "path", usual ? usual : name);
    }
    return NULL;
}

/* A name only looked unique if another side has used it too, or if its file has stayed. */
static struct note *find_fixed_name(const struct strlist *names, size_t side, struct index *users)
{
    for (size_t i = 0; i < names->count; i++) {
        const char *name = names->items[i];
        bool is_file = *name == '/';
        if (index_get_or_set(users, name, side) != side || (is_file && path_exists(name)))
            return is_file ? NOTE(CODE_LANES_SHARE_PATH, "path", name)
                           : NOTE(CODE_LANES_SHARE_OBJECT, "name", name);
    }
    return NULL;
}

void probe_shares(struct probes *probes, const struct reply *reply)
{
    struct traced *traced = &probes->traced;
    AUTO(index) users = {0};
    struct note *found = NULL;
    for (size_t side = 0; side < reply->count; side++) {
        const struct sharing *sharing = &reply->outcomes[side].sharing;
        const struct view *view = &probes->runner->setup->launches[side].view;
        bool is_unseen = reply->outcomes[side].ptrace_refused;
        traced->leaves_files |= sharing->changes_files || (is_unseen && !view->protects);
        if (!found && is_unseen && !view_has_own_network(view))
            found = NOTE(CODE_LANES_UNTRACED);
        if (!found)
            found = find_file(probes, side, &sharing->files);
        if (!found)
            found = note_copy(sharing->other);
        if (!found)
            found = find_fixed_name(&sharing->unique, side, &users);
    }
    note_replace(&traced->shares, session_redact_note(probes->trial->session, found));
}
