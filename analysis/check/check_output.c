#include "analysis/check/check_output.h"

#include <string.h>

#include "analysis/base/text.h"
#include "analysis/check/check_words.h"
#include "analysis/render/junit.h"
#include "analysis/render/sections.h"
#include "analysis/study/codes.h"
#include "analysis/wording/figures.h"
#include "analysis/wording/sentences.h"

/* A forge refuses a comment of over 65,536 characters, and escaping can make text longer. */
enum { MOST_ROWS = 20, MOST_ITEMS = 12, MOST_TEXT_BYTES = 5000 };
enum {
    LABEL_WIDTH = 48,
    SENTENCE_WIDTH = 1000,
    LOG_LINES = 12,
    LOG_WIDTH = 200,
    MOST_SUBJECTS = 3
};

static const char *const test_keys[GATE_TESTS] = {"time", "overhead"};

/* The worst first, and otherwise in the suite's order. */
static int by_result(const void *left, const void *right)
{
    const struct workload_check *const *a = left, *const *b = right;
    return (*a)->result != (*b)->result ? COMPARE((*b)->result, (*a)->result) : COMPARE(*a, *b);
}

static void add_table(struct sections *sections, const struct workload_check *const *sorted,
                      size_t count)
{
    struct table *table = sections_table(sections, "lrrrl");
    TABLE_ADD(table, "workload", "time", "cost of frames", "pairs", "result");
    for (size_t w = 0; w < count && w < MOST_ROWS; w++) {
        const struct workload_check *own = sorted[w];
        AUTO_FREE char *summary = workload_check_summary(own);
        table_add_short(table, own->findings->label, LABEL_WIDTH);
        for (enum gate_test test = 0; test < GATE_TESTS; test++)
            table_add(table, "%s",
                      own->gate.standings[test] == STANDING_UNKNOWN
                          ? "-"
                          : format_interval(own->gate.intervals[test]).text);
        table_add(table, "%zu", own->gate.pairs);
        TABLE_ADD(table, summary);
    }
    if (count > MOST_ROWS)
        sections_say(sections, "These are the worst %d of %zu workloads. The JSON has all.",
                     MOST_ROWS, count);
}

static void group_each(struct sentence_groups *groups, const struct strlist *sentences,
                       const struct workload_check *own)
{
    AUTO_FREE char *label = text_shorten(own->findings->label, LABEL_WIDTH);
    for (size_t i = 0; i < sentences->count; i++)
        sentence_groups_add(groups, xstrdup(sentences->items[i]), label);
}

static char *last_lines(const char *log)
{
    AUTO(strlist) all = {0};
    AUTO(strlist) kept = {0};
    strlist_split(&all, log, "\r\n");
    for (size_t i = all.count > LOG_LINES ? all.count - LOG_LINES : 0; i < all.count; i++)
        strlist_take(&kept, text_shorten(all.items[i] + strspn(all.items[i], " "), LOG_WIDTH));
    return strlist_join(&kept, "\n");
}

/* Returns how many bytes of text it has added. */
static size_t add_item(struct sections *sections, const struct sentence_group *group)
{
    const char *log = group->sentence + strcspn(group->sentence, "\n");
    AUTO_FREE char *first = xstrndup(group->sentence, (size_t)(log - group->sentence));
    AUTO_FREE char *brief = text_shorten(first, SENTENCE_WIDTH);
    AUTO_FREE char *subjects = strlist_join_some(&group->subjects, MOST_SUBJECTS);
    AUTO_FREE char *tail = last_lines(log);
    size_t bytes = sections_item(sections, "%s: %s", subjects, brief)->text.length;
    /* Within an item, Markdown takes only what is two steps deep for code. */
    if (*tail)
        sections_code(sections, "%s", tail)->depth = 2;
    return bytes + strlen(tail);
}

static void add_items(struct sections *sections, const struct workload_check *const *sorted,
                      const struct check *check)
{
    AUTO(sentence_groups) groups = {0};
    for (size_t w = 0; w < check->count; w++) {
        AUTO(strlist) reasons = workload_check_reasons(sorted[w], check);
        group_each(&groups, &reasons, sorted[w]);
    }
    for (size_t w = 0; w < check->count; w++) {
        AUTO(strlist) notes = workload_check_notes(sorted[w]);
        group_each(&groups, &notes, sorted[w]);
    }
    size_t shown = 0;
    for (size_t bytes = 0; shown < groups.count && shown < MOST_ITEMS && bytes < MOST_TEXT_BYTES;)
        bytes += add_item(sections, &groups.items[shown++]);
    if (shown < groups.count)
        sections_item(sections, "The JSON has %zu more of these.", groups.count - shown);
}

static struct sections sections_of(const struct check *check)
{
    AUTO_FREE const struct workload_check **sorted = xcalloc(check->count, sizeof(*sorted));
    bool has_figures = false;
    for (size_t w = 0; w < check->count; w++) {
        sorted[w] = &check->workloads[w];
        has_figures |= sorted[w]->gate.worst != STANDING_UNKNOWN;
    }
    array_sort(sorted, check->count, sizeof(*sorted), by_result);
    struct sections sections = {0};
    AUTO_FREE char *verdict = check_verdict(check);
    AUTO(strlist) about = check_commit_sentences(check->change);
    AUTO_FREE char *commits = strlist_join(&about, " ");
    sections_bold(&sections, "%s", verdict);
    sections_say(&sections, "%s", commits);
    if (has_figures)
        add_table(&sections, sorted, check->count);
    add_items(&sections, sorted, check);
    if (has_figures)
        sections_say(&sections,
                     "Each figure is the head against the base, with its 95%% interval. The limit "
                     "is %g%%. Measuring took %.0f s.",
                     check->change->max_slowdown_pct, ceil(check->measuring_s));
    return sections;
}

void check_text(struct strbuf *out, const struct check *check, size_t width)
{
    AUTO(sections) sections = sections_of(check);
    sections_text(out, &sections, width);
}

void check_markdown(struct strbuf *out, const struct check *check)
{
    AUTO(sections) sections = sections_of(check);
    sections_markdown(out, &sections, NULL);
}

void check_html(struct strbuf *out, const struct check *check)
{
    AUTO(sections) sections = sections_of(check);
    sections_page(out, &sections, "fpab check");
}

static json *strings_json(const struct strlist *strings)
{
    json *array = json_array();
    for (size_t i = 0; i < strings->count; i++)
        json_push(array, json_string(strings->items[i]));
    return array;
}

static struct strlist reason_codes(const struct workload_check *own)
{
    static const char *const over[GATE_TESTS] = {"slower", "frames-cost-more"};
    struct strlist codes = {0};
    for (enum loss_kind kind = 0; kind < LOSS_KINDS; kind++)
        if (own->lost.by_kind[kind].found)
            strlist_add(&codes, loss_kind_names[kind]);
    for (enum gate_test test = 0; test < GATE_TESTS; test++)
        if (standing_fails(own->gate.standings[test]))
            strlist_add(&codes, over[test]);
    if (own->obstacle)
        strlist_add(&codes, own->obstacle->code);
    else if (own->result == CHECK_ERROR)
        strlist_add(&codes, own->findings->record->state == WORKLOAD_DONE ? CODE_TOO_FEW_PAIRS
                                                                          : CODE_UNFINISHED);
    return codes;
}

/* A loss whose functions have no names is listed by its files, or else by its code. */
static json *lost_json(const struct lost_frames *lost)
{
    AUTO(strlist) names = {0};
    for (enum loss_kind kind = 0; kind < LOSS_KINDS; kind++) {
        const struct loss *loss = &lost->by_kind[kind];
        strlist_extend(&names, loss->functions.count ? &loss->functions : &loss->files);
        if (loss->found && !loss->functions.count && !loss->files.count)
            strlist_take(&names, xasprintf("[%s]", loss_kind_names[kind]));
    }
    return strings_json(&names);
}

static json *suspects_json(const struct workload_check *own)
{
    json *array = json_array();
    for (enum gate_test test = 0; test < GATE_TESTS; test++)
        for (size_t i = 0; i < own->suspects[test].count; i++) {
            const struct suspect *suspect = &own->suspects[test].items[i];
            json *entry = json_push(array, json_object());
            json_set(entry, "name", json_string(suspect->function->name));
            json_set(entry, "figure", json_string(test_keys[test]));
            json_set(entry, "growth", interval_put(json_object(), suspect->growth));
            json_set(entry, "code_changed", json_bool(suspect->changed));
        }
    return array;
}

static json *workload_json(const struct workload_check *own, const struct check *check)
{
    const struct workload_record *record = own->findings->record;
    AUTO(strlist) codes = reason_codes(own);
    AUTO(strlist) reasons = workload_check_reasons(own, check);
    AUTO(strlist) notes = workload_check_notes(own);
    json *object = json_object();
    json_set(object, "target", json_string(own->findings->target->name));
    json_set(object, "workload", json_string(record->name));
    json_set(object, "passed", json_bool(check_result_passes(own->result)));
    json_set(object, "result", json_string(check_result_names[own->result]));
    for (enum gate_test test = 0; test < GATE_TESTS; test++)
        json_set(object, test_keys[test], interval_put(json_object(), own->gate.intervals[test]));
    json_set(object, "frames_lost", lost_json(&own->lost));
    json_set(object, "functions", suspects_json(own));
    json_set(object, "output_changed", json_bool(own->output_changed));
    json_set(object, "pairs", json_number((double)own->gate.pairs));
    json_set(object, "stopped_by", json_string(stop_reason_names[record->stopped_by]));
    json_set(object, "reason_codes", strings_json(&codes));
    json_set(object, "reasons", strings_json(&reasons));
    json_set(object, "notes", strings_json(&notes));
    return object;
}

void check_json(struct strbuf *out, const struct check *check)
{
    AUTO_JSON json *root = json_object();
    AUTO_FREE char *verdict = check_verdict(check);
    json_set(root, "passed", json_bool(check_result_passes(check->result)));
    json_set(root, "result", json_string(check_result_names[check->result]));
    json_set(root, "verdict", json_string(verdict));
    json_set(root, "change", record_to_json(&code_change_type, check->change));
    json_set(root, "measuring_s", json_number(round(10 * check->measuring_s) / 10));
    json *checks = json_set(root, "checks", json_array());
    for (size_t w = 0; w < check->count; w++)
        json_push(checks, workload_json(&check->workloads[w], check));
    json_render(out, root);
}

void check_junit(struct strbuf *out, const struct check *check)
{
    static const enum junit_outcome outcomes[] = {[CHECK_SKIPPED] = JUNIT_SKIPPED,
                                                  [CHECK_PASSED] = JUNIT_PASSED,
                                                  [CHECK_UNSETTLED] = JUNIT_PASSED,
                                                  [CHECK_ERROR] = JUNIT_ERROR,
                                                  [CHECK_FAILED] = JUNIT_FAILED};
    AUTO(junit) junit = {0};
    for (const struct workload_check *own = check->workloads; own < check->workloads + check->count;
         own++) {
        const struct workload_record *record = own->findings->record;
        AUTO(strlist) codes = reason_codes(own);
        AUTO(strlist) sentences = workload_check_reasons(own, check);
        AUTO(strlist) notes = workload_check_notes(own);
        if (own->result == CHECK_PASSED)
            strlist_take(&sentences,
                         xasprintf("The time changes by %s, and the cost of frame pointers by %s.",
                                   format_interval(own->gate.intervals[GATE_TIME]).text,
                                   format_interval(own->gate.intervals[GATE_OVERHEAD]).text));
        strlist_extend(&sentences, &notes);
        AUTO_FREE char *message = strlist_join(&sentences, " ");
        /* A check in which every workload is skipped must not look like one that passed. */
        bool nothing_left = own->result == CHECK_SKIPPED && check->result == CHECK_ERROR;
        junit_add(&junit, &(struct junit_case){own->findings->target->name, record->name,
                                               record->series.spent_s,
                                               nothing_left ? JUNIT_ERROR : outcomes[own->result],
                                               codes.count ? codes.items[0] : NULL, message});
    }
    junit_render(&junit, out, "fpab check");
}
