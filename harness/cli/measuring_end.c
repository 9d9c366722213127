/* How the commands that measure end. */
#include <stdio.h>

#include "analysis/decide/decision_output.h"
#include "analysis/trend/summarise.h"
#include "harness/cli/measuring.h"

static int print_decisions(const struct findings *findings, const char *dir)
{
    AUTO(decisions) decisions = decisions_of(findings, findings->study->plan.policy);
    AUTO(strbuf) out = {0};
    strbuf_putc(&out, '\n');
    decision_output_text(&out, &decisions, &(struct saved_audits){0}, dir, terminal_width());
    return terminal_print(&out);
}

int measuring_finish(struct session *session, bool ok, const struct error *err)
{
    runner_release(&session->platform->runner);
    return measuring_conclude(session, ok, err);
}

int measuring_conclude(struct session *session, bool ok, const struct error *err)
{
    if (session->refused)
        return terminal_fail(err, EXIT_USAGE);
    const char *dir = session->store.dir;
    AUTO(findings) findings = findings_of(&session->study, session->study.plan.margin_pct);
    struct error unsealed;
    if (!summarise_and_seal(&session->store, &findings, &unsealed) && ok) {
        ok = false;
        err = &unsealed;
    }
    if (!ok) {
        int status = terminal_fail(err, EXIT_FAILED);
        if (dir)
            fprintf(stderr,
                    "Every finished pair is stored. To go on, repeat the command with: -o %s "
                    "--resume\n",
                    dir);
        return status;
    }
    observer_note(session->observer, "%s",
                  session->study.target_count ? "" : "This shard has no targets.");
    int status = terminal_report(&findings);
    if (session->study.plan.policy && status == EXIT_DONE)
        status = print_decisions(&findings, dir);
    if (dir)
        fprintf(stderr, "\nStored. For the proof and every metric: fpab report %s --details\n",
                dir);
    return findings.has_failures ? EXIT_FAILED : status;
}
