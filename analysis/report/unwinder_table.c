#include "analysis/report/unwinder_table.h"

#include "analysis/base/file.h"
#include "analysis/report/phrases.h"
#include "analysis/wording/sentences.h"

enum { NAMED_STOPS = 3 };

static void add_side(struct table *table, const struct workload_findings *workload,
                     const struct plan *plan, size_t side)
{
    for (size_t kind = 0; kind < UNWINDER_KINDS; kind++) {
        const struct unwinder_figures *figures = &workload->profile->unwinders[side][kind];
        table_add(table, "%s", kind ? "" : plan->variants.items[side]);
        strlist_take(&table->cells,
                     kind    ? xstrdup("")
                     : !side ? xstrdup("baseline")
                             : phrase_reach(&findings_primary(workload, side)->figure.interval));
        table_add(table, "%s", unwinder_names[kind].title);
        strlist_take(&table->cells, phrase_share(&figures->whole));
        strlist_take(&table->cells, phrase_share(&figures->exact));
        table_add_number(table, "%.1f", figures->unwind_us);
        table_add_number(table, "%.0f", figures->disk_bytes / 1024);
        table_add_number(table, "%.0f", figures->mapped_bytes / 1024);
        table_add_number(table, "%.0f", figures->heap_bytes / 1024);
    }
}

static void describe_stops(struct strbuf *out, const struct benefit *benefit, const char *variant)
{
    AUTO(strlist) places = {0};
    for (size_t i = 0; i < benefit->stop_count; i++)
        strlist_take(&places, xasprintf("%s (%.1f%%)", path_base(benefit->stops[i].object),
                                        benefit->stops[i].breaks_pct));
    AUTO_FREE char *list = strlist_join_some(&places, NAMED_STOPS);
    if (places.count)
        strbuf_printf(out, "Under '%s', SFrame's walk ends early in %s. ", variant, list);
}

static void add_remarks(struct sections *sections, const struct profile_findings *findings,
                        const struct plan *plan)
{
    const struct profile *profile = findings->record;
    AUTO(strbuf) text = {0};
    bool any = false;
    for (size_t side = 0; side < profile->side_count; side++)
        if (profile->sides[side].by[UNWINDER_SFRAME].table_bytes) {
            any = true;
            describe_stops(&text, &findings->benefits[side], plan->variants.items[side]);
        }
    sections_say(
        sections, "%s%s", strbuf_text(&text),
        any ? "SFrame is walked in user space, on a copy of the stack. A kernel that walked it "
              "would copy no stack, but would unwind in the workload's own time."
            : "No file has SFrame. To compare it, run the study with --variants "
              "omit,fp,omit+sframe.");
    for (size_t i = 0; i < profile->refusals.count; i++) {
        const char *path = note_detail(&profile->refusals.items[i], "path");
        AUTO_FREE char *why = sentence_of(&profile->refusals.items[i]);
        sections_say(sections, "Warning: %s was not walked by SFrame, as %s.",
                     path ? path : "a file", why);
    }
}

void unwinder_table_add(struct sections *sections, const struct workload_findings *workload,
                        const struct plan *plan)
{
    const struct profile *profile = workload->profile->record;
    bool walked = false;
    for (size_t side = 0; side < profile->side_count; side++)
        walked |= profile->sides[side].by[UNWINDER_SFRAME].walks > 0;
    if (!walked)
        return;
    struct table *table =
        &sections_add(sections, "lrlrrrrrr",
                      xstrdup("The three unwinders on the same samples. Stacks are in percent, and "
                              "sizes in KiB: on disk in the rebuilt files, mapped by a run, and on "
                              "the unwinder's heap. For frame pointers, that is the added code."))
             ->table;
    STRLIST_ADD(&table->cells, "variant", "run time, %", "unwinder", "whole", "exact", "us a walk",
                "disk", "mapped", "heap");
    for (size_t side = 0; side < profile->side_count; side++)
        add_side(table, workload, plan, side);
    add_remarks(sections, workload->profile, plan);
}
