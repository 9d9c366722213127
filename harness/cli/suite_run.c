#include "harness/cli/suite_run.h"

#include "harness/cli/recheck.h"
#include "harness/suite/policy_file.h"

static int outline(struct session *session, const struct measuring *options,
                   const struct strlist *paths)
{
    struct error err;
    AUTO(strbuf) out = {0};
    return suite_study_outline(&out, session, options, paths, &err)
               ? terminal_print(&out)
               : terminal_fail(&err, EXIT_USAGE);
}

int suite_run(struct platform *platform, const struct measuring *options,
              const struct strlist *paths)
{
    struct error err = {.text = "--recheck needs --into DIR, the nights to compare with"};
    AUTO(policy) policy = POLICY_INIT;
    if (options->recheck && (!options->into || !policy_file_load(&policy, options->policy, &err)))
        return terminal_fail(&err, EXIT_USAGE);
    struct progress progress;
    progress_init(&progress);
    AUTO(session) session = session_for(platform, &progress.observer);
    if (options->dry_run)
        return outline(&session, options, paths);
    AUTO_CLOSE int series = -1;
    bool ok = suite_study_make(&session, options, paths, &series, &err);
    progress_release(&progress);
    if (!ok || !options->recheck)
        return measuring_finish(&session, ok, &err);
    int status = measuring_conclude(&session, ok, &err);
    ok = recheck_night(&session, options, paths, &policy, &err);
    progress_release(&progress);
    return ok ? status : terminal_fail(&err, EXIT_FAILED);
}

const struct option suite_run_options[] = {
    {"output", 'o', OPTION_TEXT, offsetof(struct measuring, output), "DIR",
     "the study's folder (default: results/run-DATE-TIME)"},
    {"into", 0, OPTION_TEXT, offsetof(struct measuring, into), "DIR",
     "or a new folder in DIR, unless an earlier run into it is still going"},
    {"recheck", 0, OPTION_FLAG, offsetof(struct measuring, recheck), NULL,
     "then measure again each workload that stands out from the nights before"},
    {"precision-of", 0, OPTION_TEXT, offsetof(struct measuring, precision_of), "WHAT",
     "workloads (default), or packages: their means, with the time going where it narrows them"},
    {"until-decided", 0, OPTION_FLAG, offsetof(struct measuring, until_decided), NULL,
     "measure each package until it is clear whether it keeps frame pointers"},
    {"policy", 0, OPTION_TEXT, offsetof(struct measuring, policy), "FILE",
     "the budgets for that (default: 2% a package, 5% a workload), or what --recheck may let pass"},
    {"total-time", 0, OPTION_SECONDS, offsetof(struct measuring, total_time_s), "SECONDS",
     "fit the whole run into this, sharing it among the workloads"},
    {"shard", 0, OPTION_TEXT, offsetof(struct measuring, shard), "I/N",
     "only every Nth target, from the Ith on; 'fpab merge' joins the shards"},
    {"ref", 0, OPTION_TEXT, offsetof(struct measuring, ref), "REF",
     "measure this branch, tag or commit of the suite's git source"},
    {"only", 0, OPTION_LIST, offsetof(struct measuring, only), "GLOB",
     "only what matches, as TARGET, WORKLOAD or TARGET/WORKLOAD"},
    {"extend", 0, OPTION_COUNT, offsetof(struct measuring, extend), "FACTOR",
     "bring the targets of the study in -o DIR to 2, 4, 8... times their first pairs"},
    {"dry-run", 0, OPTION_FLAG, offsetof(struct measuring, dry_run), NULL,
     "check the suites and print the plan, but do nothing"},
    {0},
};
