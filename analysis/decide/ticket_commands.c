/* The part of a ticket that lists the commands that were measured. */

#include <string.h>

#include "analysis/decide/ticket_parts.h"
#include "analysis/pooled/replicates.h"
#include "analysis/study/load.h"

static void add_line(struct strbuf *out, const char *role, const char *command)
{
    if (!command)
        return;
    AUTO_FREE char *public = text_chomp(secrets_conceal(command));
    AUTO_FREE char *indented = text_replace(public, "\n", "\n          ");
    strbuf_printf(out, "  %-7s %s\n", role, indented);
}

static const json *find_workload(const json *recipe, const struct sitting *sitting,
                                 const char *target, const char *pooled_name)
{
    const char *name = stored_workload_name(sitting, target, pooled_name);
    JSON_EACH (workload, json_get(recipe_target(recipe), "workloads"))
        if (text_equal(json_as_string(json_get(workload, "name")), name))
            return workload;
    return NULL;
}

static void add_from_recipe(struct strbuf *out, const json *workload)
{
    JSON_EACH (variable, json_get(workload, "env")) {
        AUTO_FREE char *value = text_shell_word(text_or_unknown(json_as_string(variable)));
        AUTO_FREE char *setting = xasprintf("%s=%s", text_or_unknown(json_key(variable)), value);
        add_line(out, "env:", setting);
    }
    const char *server = json_as_string(json_get(workload, "server"));
    add_line(out, "setup:", json_as_string(json_get(workload, "setup")));
    add_line(out, "server:", server);
    add_line(out, server ? "client:" : "run:", json_as_string(json_get(workload, "run")));
    add_line(out, "stdin:", json_as_string(json_get(workload, "stdin")));
}

/* Without that @workload of a recipe, the study still has the command that each side ran. */
static char *commands_of(const struct workload_record *record, const json *workload)
{
    struct strbuf out = {0};
    AUTO(strlist) ran = {0};
    for (size_t side = 0; !workload && side < record->side_count; side++)
        if (record->sides[side].command)
            strlist_add_unique(&ran, record->sides[side].command);
    for (size_t i = 0; i < ran.count; i++)
        add_line(&out, record->serving_only ? "server:" : "run:", ran.items[i]);
    add_from_recipe(&out, workload);
    if (!out.length)
        strbuf_puts(&out, "  (the study does not hold its command)\n");
    return strbuf_take(&out);
}

/* The text of the workloads so far, and the commands of each. */
struct listing {
    struct strbuf text;
    struct strlist commands;
};

static void listing_release(struct listing *listing)
{
    strbuf_release(&listing->text);
    strlist_release(&listing->commands);
}

static void add_workload(struct listing *listing, const struct workload_record *record,
                         const json *workload, bool counts)
{
    AUTO_FREE char *commands = commands_of(record, workload);
    if (!counts && (strlist_has(&listing->commands, commands) || !workload))
        return;
    strlist_add(&listing->commands, commands);
    AUTO_FREE char *about = secrets_hide(record->about);
    AUTO_FREE char *heading =
        xasprintf("%s%s%s%s", record->name, counts ? "" : " (set aside, and in no figure here)",
                  about ? ": " : "", about ? about : "");
    paragraph_render(&listing->text, "", heading, TICKET_WIDTH - 4);
    strbuf_puts(&listing->text, commands);
}

static void add_set_apart(struct listing *listing, const struct decision *decision,
                          const struct findings *findings)
{
    const struct replicates *all = findings->replicates;
    if (!all || decision->target->recent_nights)
        return;
    const struct package_replicates *package = &all->packages[decision->target - findings->targets];
    for (size_t i = 0; i < package->apart_count; i++) {
        const struct apart *apart = &all->apart[package->first_apart + i];
        AUTO_JSON json *recipe = NULL;
        struct error damaged; /* without a recipe, nothing shows that its commands differ */
        study_load_recipe(&recipe, apart->sitting->dir, apart->workload->target->name, &damaged);
        const struct workload_record *record = apart->workload->record;
        add_workload(
            listing, record,
            find_workload(recipe, apart->sitting, apart->workload->target->name, record->name),
            false);
    }
}

void ticket_add_commands(struct strbuf *out, const struct decision *decision,
                         const struct repeat_studies *studies, const struct findings *findings)
{
    AUTO(listing) listing = {0};
    for (const struct repeat_study *own = studies->items;
         own && own < studies->items + studies->count; own++)
        for (size_t w = 0; w < own->workload_count; w++)
            add_workload(&listing, own->workloads[w],
                         find_workload(own->recipe, own->sitting, own->target->name,
                                       own->workloads[w]->name),
                         true);
    add_set_apart(&listing, decision, findings);
    const char *text = strbuf_text(&listing.text);
    if (!*text)
        return;
    ticket_say(out, xasprintf("Workloads: these are the commands that were measured.%s%s%s",
                              strstr(text, "\n  server: ")
                                  ? " A server is measured while its client runs."
                                  : "",
                              strstr(text, "$SUITE") ? " $SUITE is the folder of the benchmark's "
                                                       "definition, which fpab calls a suite."
                                                     : "",
                              strstr(text, "?hidden}") ? " Each ${NAME?hidden} stands for a secret "
                                                         "or a home folder that is not shown."
                                                       : ""));
    ticket_quote(out, text);
}
