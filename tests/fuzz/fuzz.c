#include "tests/fuzz/fuzz.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/decide/decision_output.h"
#include "analysis/decide/ticket.h"
#include "analysis/pooled/pooled.h"
#include "analysis/report/report.h"
#include "analysis/stopping/replay.h"
#include "analysis/trend/difference_output.h"
#include "analysis/trend/summary.h"
#include "harness/files/tree.h"

static char folder[] = "/dev/shm/fpab-fuzz-XXXXXX";

void fuzz_fail(const char *condition, const char *file, int line)
{
    fprintf(stderr, "%s:%d: not true: %s\n", file, line, condition);
    abort();
}

static void remove_folder(void)
{
    struct error ignored;
    tree_remove(folder, &ignored);
}

const char *fuzz_folder(void)
{
    static bool made;
    require(made || (mkdtemp(folder) && atexit(remove_folder) == 0));
    made = true;
    return folder;
}

char *fuzz_write(const char *name, const uint8_t *bytes, size_t size)
{
    char *path = path_join(fuzz_folder(), name);
    AUTO_FREE char *dir = path_dir(path);
    struct error err;
    require(dir_create(dir, &err));
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    require(fd_write_all(fd, bytes, size));
    return path;
}

void fuzz_write_parts(const char *const *names, const uint8_t *bytes, size_t size)
{
    for (size_t at = 0; *names; names++) {
        size_t end = at;
        while (end < size && bytes[end] != '\f')
            end++;
        AUTO_FREE char *path = fuzz_write(*names, bytes + at, end - at);
        if (end == at)
            unlink(path);
        at = end + (end < size);
    }
}

bool fuzz_accepted(bool ok, const struct error *err)
{
    require(ok || err->text[0]);
    return ok;
}

static void check_figure(const struct figure *figure)
{
    const struct interval *interval = &figure->interval;
    require(
        !(interval->low_pct > interval->change_pct || interval->change_pct > interval->high_pct));
    require(figure->verdict != VERDICT_SLOWER || interval->low_pct > 0);
}

static void check_figures(const struct findings *findings, const struct decisions *decisions)
{
    for (size_t w = 0; w < findings->workload_count; w++)
        for (size_t side = 1; side < findings->side_count; side++)
            for (size_t i = 0; i < findings->workloads[w].sides[side].metric_count; i++)
                check_figure(&findings->workloads[w].sides[side].metrics[i].figure);
    for (const struct decision *at = decisions->items; at < decisions->items + decisions->count;
         at++) {
        require(at->reason);
        for (size_t i = 0; at->kind == DECISION_OPT_OUT && i < at->target->workload_count; i++)
            require(at->target->workloads[i].proof.status == PROOF_PROVEN &&
                    !at->target->workloads[i].record->single_layout);
    }
}

static void render_all(const struct findings *findings)
{
    AUTO(policy) policy = POLICY_INIT;
    AUTO(decisions) decisions = decisions_of(findings, &policy);
    check_figures(findings, &decisions);
    for (const struct report_format *format = report_formats; format->name; format++) {
        AUTO(strbuf) out = {0};
        AUTO_JSON json *parsed = NULL;
        struct error err;
        format->render(&out, findings, &(struct report_options){80, true, &policy, NULL});
        require((format->render != report_json && format->render != report_bencher) ||
                json_parse(strbuf_text(&out), &parsed, &err));
        /* No name may reach the terminal as a control sequence. */
        require(!strchr(strbuf_text(&out), '\033'));
    }
    AUTO(strbuf) out = {0};
    const struct ticket_context call = {.decisions = &decisions,
                                        .dirs = &(struct strlist){(char *[]){"study", NULL}, 1},
                                        .study_dir = "study"};
    decision_output_text(&out, &call, &(struct saved_audits){0}, NULL, 80);
    decision_output_json(&out, &call, &(struct saved_audits){0}, NULL);
    AUTO(difference) difference = difference_of(findings, findings, 1);
    difference_text(&out, &difference, (const char *const[]){"A", "B"}, 80);
    difference_json(&out, &difference);
    require(!strchr(strbuf_text(&out), '\033'));
}

/* The study beside itself on another processor. */
static void render_pooled(const struct study *study, const struct findings *findings)
{
    AUTO_FREE bool *copied = xcalloc(study->target_count, sizeof(bool));
    struct study other = *study;
    other.machine.cpu_model = "Other family 1 model 1";
    AUTO(findings) others = findings_of(&other, findings->margin_pct);
    const struct sitting sittings[] = {{.dir = "a",
                                        .name = "a",
                                        .study = *study,
                                        .findings = *findings,
                                        .whole = true,
                                        .copied = copied},
                                       {.dir = "b",
                                        .name = "b",
                                        .study = other,
                                        .findings = others,
                                        .whole = true,
                                        .copied = copied}};
    AUTO(replicates)
    replicates = replicates_of(sittings, COUNT_OF(sittings), &(struct recent_nights_list){0});
    AUTO(findings) pooled = pooled_findings(&replicates);
    render_all(&pooled);
}

void fuzz_report(const struct study *study)
{
    AUTO(findings) findings = findings_of(study, study->plan.margin_pct);
    render_all(&findings);
    render_pooled(study, &findings);
    AUTO(strlist) problems = {0};
    replay_study(&problems, study);
    AUTO(summary) summary = summarise(&findings);
    require(summary.target_count == study->target_count);
}
