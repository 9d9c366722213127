/* The part of a ticket that tells its reader how to repeat the measurement. The reader has another
 * machine, and none of the author's files. */

#include <stdlib.h>
#include <string.h>

#include "analysis/base/file.h"
#include "analysis/decide/ticket_parts.h"
#include "analysis/study/command_line.h"

enum { MAX_LISTED_FILES = 20 };

static void add_word(struct strbuf *out, const char *word, bool for_others)
{
    const char *home = getenv("HOME");
    const char *below = for_others && home && home[0] && home[1] ? path_below(word, home) : NULL;
    AUTO_FREE char *public = for_others ? secrets_hide(below ? below : word) : xstrdup(word);
    AUTO_FREE char *quoted = text_shell_word(public);
    strbuf_printf(out, " %s%s", below ? "~/" : "", quoted);
}

char *ticket_decide_command(const struct ticket_context *context, const struct strlist *more,
                            bool for_others)
{
    AUTO(strlist) words = {0};
    for (size_t i = 0; i < context->dirs->count; i++) {
        const char *dir = context->dirs->items[i];
        strlist_take(&words, xasprintf("%s%s", *dir == '-' ? "./" : "", dir));
    }
    if (context->policy_file)
        STRLIST_ADD(&words, "--policy", context->policy_file);
    if (context->distro)
        STRLIST_ADD(&words, "--distro", context->distro);
    strlist_extend(&words, more);
    struct strbuf out = {0};
    strbuf_puts(&out, "fpab decide");
    for (size_t i = 0; i < words.count; i++)
        add_word(&out, words.items[i], for_others);
    return strbuf_take(&out);
}

/* The author's files that repeating a package takes, as lines of the ticket. */
struct needs {
    struct strlist bundled;
    struct strlist lacking;
    bool unlisted; /* its commands may read more */
};

static void needs_release(struct needs *needs)
{
    strlist_release(&needs->bundled);
    strlist_release(&needs->lacking);
}

/* @place is where the reader must put a file that the bundle lacks. */
static void add_need(struct needs *needs, const char *what, const char *objection,
                     const char *inputs, const char *place)
{
    AUTO_FREE char *line =
        !objection ? xstrdup(what)
        : place    ? xasprintf("%s (%s)\n  belongs at %s/%s", what, objection, inputs, place)
                   : xasprintf("%s (%s)", what, objection);
    AUTO_FREE char *public = secrets_hide(line);
    strlist_add_unique(objection ? &needs->lacking : &needs->bundled, public);
}

static void add_inputs(struct needs *needs, const struct repeat_study *own,
                       const struct workload_record *workload, const char *inputs)
{
    const char *workdir = recipe_workdir(own->recipe);
    const struct input_list *list = workload->inputs;
    needs->unlisted |= list && (list->incomplete || list->unnamed);
    AUTO_FREE char *folder = !list && workdir ? input_bundled_path(workdir, "") : NULL;
    if (folder)
        add_need(needs, workdir, "the study does not list the files that it read there", inputs,
                 folder);
    for (size_t i = 0; list && i < list->count; i++) {
        const struct input_record *file = &list->files[i];
        const char *near = workdir ? path_below(file->path, workdir) : NULL;
        const char *name = near ? near : file->path, *objection = input_kind_objection(file->kind);
        AUTO_FREE char *what =
            objection ? xstrdup(name) : xasprintf("%s (%.0f bytes)", name, (double)file->bytes);
        AUTO_FREE char *place = input_bundled_path(file->path, own->target->name);
        if (file->kind != INPUT_FOLDER)
            add_need(needs, what, objection, inputs, file->kind == INPUT_SYSTEM ? NULL : place);
    }
}

static void add_source(struct needs *needs, const struct local_source *source, const char *inputs)
{
    AUTO_FREE char *what = xasprintf("%s, the source of %s", source->location, source->target);
    AUTO_FREE char *place = source_bundled_path(source->kind, source->location, source->target);
    add_need(needs, what, source_objection(source->kind, source->location), inputs, place);
}

static void find_needs(struct needs *needs, const struct repeat_study *own,
                       const struct ticket_context *context)
{
    AUTO_FREE char *study = bundle_study_path(context, own->dir);
    AUTO_FREE char *inputs = xasprintf("%s" BUNDLE_INPUTS_SUFFIX, study);
    for (size_t w = 0; w < own->workload_count; w++)
        add_inputs(needs, own, own->workloads[w], inputs);
    for (size_t i = 0; i < own->source_count; i++)
        add_source(needs, &own->sources[i], inputs);
    if (plan_origin(&own->study->plan) == ORIGIN_PREBUILT)
        add_need(needs, "the prebuilt programs", "they belong in the current folder", inputs, NULL);
    else if (plan_origin(&own->study->plan) == ORIGIN_BUILT && !own->recipe)
        add_need(needs, "the suite", "name it after the study in the command below", inputs, NULL);
}

static void add_list(struct strbuf *out, const char *caption, const struct strlist *lines)
{
    if (!lines->count)
        return;
    AUTO(strbuf) text = {0};
    for (size_t i = 0; i < lines->count && i < MAX_LISTED_FILES; i++)
        strbuf_printf(&text, "%s\n", lines->items[i]);
    if (lines->count > MAX_LISTED_FILES)
        strbuf_printf(&text, "and %zu more", lines->count - MAX_LISTED_FILES);
    ticket_say(out, xstrdup(caption));
    ticket_quote(out, strbuf_text(&text));
}

/* The policy and the CPUs are the author's own. */
static char *command_to_run(const struct repeat_study *own)
{
    struct study study = *own->study;
    study.plan.suites = (struct strlist){(char *[]){own->shipped, NULL}, 1};
    study.plan.policy_file = NULL;
    study.plan.total_time_s = NAN;
    return command_line_for_target(&study, own->target);
}

static char *command_to_replicate(const struct repeat_study *own,
                                  const struct ticket_context *context)
{
    struct strbuf out = {0};
    AUTO_FREE char *study = bundle_study_path(context, own->dir);
    strbuf_printf(&out, "fpab replicate %s", study);
    bool all = own->workload_count == own->target->workload_count;
    for (size_t w = 0; w < (all ? own->study->target_count > 1 : own->workload_count); w++) {
        const char *name =
            stored_workload_name(own->sitting, own->target->name, own->workloads[w]->name);
        AUTO_FREE char *glob = study_glob_of(own->target->name, all ? NULL : name);
        strbuf_puts(&out, " --only");
        add_word(&out, glob, false);
    }
    return strbuf_take(&out);
}

/* One line that leaves a study, or a folder of them, at @output. */
static char *command_to_repeat(const struct repeat_studies *studies, const char *output,
                               const struct ticket_context *context)
{
    AUTO(strlist) steps = {0};
    for (size_t i = 0; i < studies->count; i++) {
        const struct repeat_study *own = &studies->items[i];
        AUTO_FREE char *step =
            own->shipped ? command_to_run(own) : command_to_replicate(own, context);
        strlist_take(&steps, studies->count == 1 ? xasprintf("%s -o %s", step, output)
                                                 : xasprintf("%s -o %s/%zu", step, output, i + 1));
    }
    return strlist_join(&steps, " && ");
}

static void add_bundle(struct strbuf *out, const struct decision *decision, const char *file,
                       const struct repeat_studies *studies, const struct ticket_context *context)
{
    AUTO(needs) needs = {0};
    for (size_t i = 0; i < studies->count; i++)
        if (!studies->items[i].shipped)
            find_needs(&needs, &studies->items[i], context);
    AUTO(strlist) options = {0};
    if (context->decisions->count > 1) {
        strlist_add(&options, "--only");
        strlist_take(&options, text_literal_glob(decision->target->record->name));
    }
    STRLIST_ADD(&options, "--bundle", file);
    AUTO_FREE char *command = ticket_decide_command(context, &options, true);
    ticket_say(out,
               xstrdup("To repeat it, you need a bundle of the measurements and their input "
                       "files. If none is attached, ask this ticket's author to make it with:"));
    ticket_quote(out, command);
    add_list(out, "The bundle holds these files, which the commands read:", &needs.bundled);
    add_list(out, "It lacks these, so get them from the author, or use your own:", &needs.lacking);
    if (needs.unlisted)
        ticket_say(out, xstrdup("The commands may also read files of the author's that the study "
                                "does not list, and that no bundle holds."));
}

void ticket_add_repeat(struct strbuf *out, const struct decision *decision,
                       const struct repeat_studies *studies, const struct ticket_context *context)
{
    bool all_shipped = true, imported = false;
    for (size_t i = 0; i < studies->count; i++) {
        all_shipped &= studies->items[i].shipped != NULL;
        imported |= plan_origin(&studies->items[i].study->plan) == ORIGIN_IMPORTED;
    }
    if (!studies->count || imported) {
        ticket_say(out, xstrdup(imported ? "To repeat it, ask this ticket's author: the figures "
                                           "come from another tool, whose commands fpab lacks."
                                         : "There is nothing to repeat, because the studies hold "
                                           "no measurement of this package."));
        return;
    }
    AUTO_FREE char *name = bundle_plain_name(decision->target->record->name);
    AUTO_FREE char *output = xasprintf("%s-again", name);
    AUTO_FREE char *repeat = command_to_repeat(studies, output, context);
    AUTO(strbuf) lines = {0};
    if (all_shipped) {
        ticket_say(out, xstrdup("To repeat it, install fpab " FPAB_VERSION " or later, which comes "
                                "with these workloads. This builds, measures and decides anew:"));
        strbuf_printf(&lines, "%s\nfpab decide %s", repeat, output);
        ticket_quote(out, strbuf_text(&lines));
        return;
    }
    AUTO_FREE char *file =
        context->bundle ? xstrdup(context->bundle) : xasprintf("%s-fpab.tar.gz", name);
    AUTO_FREE char *folder = bundle_folder(context);
    add_bundle(out, decision, file, studies, context);
    ticket_say(out, xstrdup("Install fpab " FPAB_VERSION " or later, and run this in any folder. "
                            "It shows the author's commands and asks before it runs them, and the "
                            "last line decides by both your results and the author's:"));
    strbuf_puts(&lines, "tar -xzf");
    add_word(&lines, path_base(file), true);
    strbuf_printf(&lines, "\n%s\nfpab decide %s %s", repeat, folder, output);
    if (bundle_has_policy(context))
        strbuf_printf(&lines, " --policy %s/" BUNDLE_POLICY_FILE, folder);
    ticket_quote(out, strbuf_text(&lines));
}
