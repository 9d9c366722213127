/* The stable names of failures, reasons and notes. Studies store them and scripts test them, so
 * none may change. Each has its words in a table of analysis/wording/wordings.h. */
#pragma once

/* A stored sentence that no code fits. */
#define CODE_OTHER "other"

/* Why a target failed. */
#define CODE_SOURCE_FAILED "source-failed"
#define CODE_PACKAGING_UNUSABLE "packaging-unusable"
#define CODE_ROOT_FAILED "root-failed"
#define CODE_BUILD_FAILED "build-failed"
#define CODE_LIBRARY_FAILED "library-failed"
#define CODE_RELINK_FAILED "relink-failed"
#define CODE_NO_PRIVATE_HOME "no-private-home"
#define CODE_OUT_OF_TIME "out-of-time"
#define CODE_SHARD_MISSING "shard-missing"
#define CODE_FILE_DAMAGED "file-damaged"

/* Why a workload failed. */
#define CODE_SETUP_FAILED "setup-failed"
#define CODE_RUN_FAILED "run-failed"
#define CODE_RESULT_UNREADABLE "result-unreadable"
#define CODE_COUNTER_MISSING "counter-missing"
#define CODE_SAMPLING_FAILED "sampling-failed"

/* What went wrong in one run. */
#define CODE_NOT_STARTED "not-started"
#define CODE_BAD_EXIT "bad-exit"
#define CODE_TIMED_OUT "timed-out"
#define CODE_TOO_MUCH_OUTPUT "too-much-output"
#define CODE_OUTPUT_UNREADABLE "output-unreadable"
#define CODE_CLIENT_FAILED "client-failed"
#define CODE_SERVER_NOT_READY "server-not-ready"
#define CODE_SERVER_ENDED_EARLY "server-ended-early"
#define CODE_SERVER_DID_NOT_STOP "server-did-not-stop"
#define CODE_SERVER_KILLED "server-killed"
#define CODE_CRASHED "crashed"
#define CODE_ENDED_AT_FAULT "ended-at-fault"
#define CODE_PART_FAILED "part-failed"
#define CODE_HOME_NOT_COPIED "home-not-copied"
#define CODE_SANDBOX_REFUSED "sandbox-refused"

/* What the sandbox refused. */
#define CODE_SANDBOX_NETWORK "sandbox-network"
#define CODE_SANDBOX_PROCESS "sandbox-process"
#define CODE_SANDBOX_DEVICE "sandbox-device"
#define CODE_SANDBOX_DESCRIPTOR "sandbox-descriptor"
#define CODE_SANDBOX_READ_ONLY "sandbox-read-only"
#define CODE_SANDBOX_MOUNTED "sandbox-mounted"
#define CODE_SANDBOX_OWNER "sandbox-owner"
#define CODE_SANDBOX_RENAME "sandbox-rename"
#define CODE_SANDBOX_MOVE "sandbox-move"
#define CODE_SANDBOX_REMOVE "sandbox-remove"

/* Why a comparison is invalid. */
#define CODE_FLAG_HAD_NO_EFFECT "flag-had-no-effect"
#define CODE_NO_REBUILT_CODE "no-rebuilt-code"
#define CODE_SYSTEM_LIBRARY_LOADED "system-library-loaded"
#define CODE_BUILDS_NOT_REPEATABLE "builds-not-repeatable"
#define CODE_TRAINING_MISSED "training-missed"
#define CODE_SFRAME_MISSING "sframe-missing"
#define CODE_OUTPUTS_DIFFER "outputs-differ"
#define CODE_SIDES_SHARE_FILE "sides-share-file"
#define CODE_HOT_CODE_NOT_REBUILT "hot-code-not-rebuilt"
#define CODE_HOT_CODE_OVERRULED "hot-code-overruled"
#define CODE_HOT_CODE_REUSES_REGISTER "hot-code-reuses-register"
#define CODE_MAYBE_NOT_REBUILT "maybe-not-rebuilt"
#define CODE_OUTSIDE_FILE_CHANGED "outside-file-changed"
#define CODE_INPUTS_DIFFER "inputs-differ"
#define CODE_RUNS_BY_CLOCK "runs-by-clock"
#define CODE_BASELINE_HAS_FRAMES "baseline-has-frames"

/* Where the sides' work differs, if not in standard output. */
#define CODE_ERRORS_DIFFER "errors-differ"
#define CODE_SERVER_LOGS_DIFFER "server-logs-differ"
#define CODE_FILES_DIFFER "files-differ"
#define CODE_WRITES_DIFFER "writes-differ"
#define CODE_READS_DIFFER "reads-differ"

/* How it shows that a workload works by the clock. */
#define CODE_FOLLOWS_WALL_CLOCK "follows-wall-clock"
#define CODE_FOLLOWS_CPU_CLOCK "follows-cpu-clock"
#define CODE_ENDS_BY_TIMER "ends-by-timer"

/* How it shows that the flag had no effect. */
#define CODE_NO_MORE_FRAMES "no-more-frames"
#define CODE_REGISTER_STILL_REUSED "register-still-reused"
#define CODE_FRAMES_STILL_THERE "frames-still-there"

/* Why a comparison is unproven. */
#define CODE_NOT_BUILT "not-built"
#define CODE_IMPORTED "imported"
#define CODE_TRACING_REFUSED "tracing-refused"
#define CODE_FRAMES_UNKNOWN "frames-unknown"
#define CODE_LINK_UNSEEN "link-unseen"

/* Why a file's frames are unknown. */
#define CODE_OTHER_ARCHITECTURE "other-architecture"
#define CODE_NOT_LINKED "not-linked"
#define CODE_NO_UNWIND_TABLES "no-unwind-tables"
#define CODE_FILE_UNREADABLE "file-unreadable"
#define CODE_TOO_FEW_FUNCTIONS "too-few-functions"
#define CODE_FEW_UNWIND_TABLES "few-unwind-tables"
#define CODE_ASSEMBLY "assembly"

/* Why a file's SFrame is not read. */
#define CODE_SFRAME_VERSION "sframe-version"
#define CODE_SFRAME_DAMAGED "sframe-damaged"

/* Why else a metric has no figure. */
#define CODE_HAS_ZEROS "has-zeros"
#define CODE_NOT_MEASURED "not-measured"
#define CODE_ONLY_RATE_COUNTS "only-rate-counts"

/* Why a figure is not believed, or a cost that did not show may still be there. */
#define CODE_LITTLE_REBUILT "little-rebuilt"
#define CODE_TOTAL_DIFFERS "total-differs"
#define CODE_HIDDEN_BY_WAITING "hidden-by-waiting"
#define CODE_MAY_RUN_BY_CLOCK "may-run-by-clock"
#define CODE_WORK_CHANGED "work-changed"
#define CODE_LEFT_BUSY "left-busy"
#define CODE_CHILDREN_UNCOUNTED "children-uncounted"
#define CODE_WAITS_DIFFER "waits-differ"
#define CODE_NEVER_IDLE "never-idle"
#define CODE_TIME_UNSEEN "time-unseen"
#define CODE_GAIN_TOO_LARGE "gain-too-large"
#define CODE_COST_UNCHECKED "cost-unchecked"

/* What holds the time that is not in rebuilt code. */
#define CODE_TIME_ELSEWHERE "time-elsewhere"
#define CODE_TIME_IN_KERNEL "time-in-kernel"
#define CODE_TIME_IN_GENERATED "time-in-generated"
#define CODE_TIME_IN_EXEMPT "time-in-exempt"

/* Why a schedule was chosen. */
#define CODE_ASKED_FOR "asked-for"
#define CODE_IS_SERVER "is-server"
#define CODE_TIMES_ITSELF "times-itself"
#define CODE_LEAVES_GROUP "leaves-group"
#define CODE_SEVERAL_CPUS "several-cpus"
#define CODE_METRIC_DISTORTED "metric-distorted"
#define CODE_WAITS "waits"
#define CODE_TOO_LARGE_TOGETHER "too-large-together"
#define CODE_BREAKS_TOGETHER "breaks-together"
#define CODE_FAILED_IN_PILOT "failed-in-pilot" /* only released studies hold it */
#define CODE_TURNS_SOUND "turns-sound"
#define CODE_TURNS_PROJECTED "turns-projected"
#define CODE_EVICTS_CACHE "evicts-cache"
#define CODE_WORKS_BY_CLOCK "works-by-clock"

/* Why a workload has as many lanes as it has. */
#define CODE_LANES_SOUND "lanes-sound"
#define CODE_LANES_DISTURB "lanes-disturb"
#define CODE_LANES_CLASH "lanes-clash"
#define CODE_LANES_NO_CORES "lanes-no-cores"
#define CODE_LANES_NO_MEMORY "lanes-no-memory"
#define CODE_LANES_SHARE_FILE "lanes-share-file"
#define CODE_LANES_FAILED "lanes-failed"

/* Why there is a single layout, beside CODE_RELINK_FAILED. */
#define CODE_LAYOUTS_OFF "layouts-off"
#define CODE_NOTHING_TO_RELINK "nothing-to-relink"
#define CODE_PROGRAMS_UNKNOWN "programs-unknown"
#define CODE_LAYOUT_IMPORTED "layout-imported"
#define CODE_LAYOUT_PREBUILT "layout-prebuilt"

/* Why a counter is absent. */
#define CODE_COUNTER_UNSUPPORTED "counter-unsupported"
#define CODE_COUNTER_FORBIDDEN "counter-forbidden"
#define CODE_COUNTER_NEVER_SCHEDULED "counter-never-scheduled"
#define CODE_COUNTER_SHARED "counter-shared"
#define CODE_COUNTER_FAILED "counter-failed"

/* Why a profile has no instruction counts. */
#define CODE_COUNTS_NOT_ASKED_FOR "counts-not-asked-for"
#define CODE_VALGRIND_MISSING "valgrind-missing"
#define CODE_VALGRIND_FAILED "valgrind-failed"
#define CODE_VALGRIND_SILENT "valgrind-silent"

/* Warnings that a study stores. */
#define CODE_LOCKSTEP_FORCED "lockstep-forced"
#define CODE_OUTPUTS_UNCHECKED "outputs-unchecked"
#define CODE_RESUMED_AFTER_FAILURE "resumed-after-failure"
#define CODE_LIBRARY_NOT_LOADED "library-not-loaded"
#define CODE_RUST_LIBRARY_PREBUILT "rust-library-prebuilt"
#define CODE_TRAINED_ON_WORKLOAD "trained-on-workload"
#define CODE_INPUT_STAYS "input-stays"
#define CODE_ONLY_IN_ONE_FILE "only-in-one-file"
#define CODE_SAME_NAME "same-name"
#define CODE_COMMANDS_DIFFER "commands-differ"
#define CODE_CRASHES_ALIKE "crashes-alike"
#define CODE_CRASHES_UNSEEN "crashes-unseen"
#define CODE_FRAMED_ANYWAY "framed-anyway"
#define CODE_SANDBOX_ENDURED "sandbox-endured"
#define CODE_STAGE_FAILED "stage-failed"
#define CODE_LEFT_IDLE "left-idle"
#define CODE_UNWAITED_CHILDREN "unwaited-children"
#define CODE_CPU_SHARED "cpu-shared"
#define CODE_SIBLING_THREADS "sibling-threads"
#define CODE_START_STAYS "start-stays"
#define CODE_MEASURED_AGAIN "measured-again"
#define CODE_PREBUILT "prebuilt"
#define CODE_VERSIONS_DIFFER "versions-differ"
#define CODE_MEMORY_FIXED "memory-fixed"
#define CODE_START_UP_LEFT_OUT "start-up-left-out"
#define CODE_SOURCE_STALE "source-stale"
#define CODE_RESULTS_SKIPPED "results-skipped"

/* Why an input could not change sides, beside CODE_FILE_UNREADABLE. Only released studies hold
 * these, as the causes of CODE_INPUT_STAYS. */
#define CODE_COPIES_DIFFER "copies-differ"
#define CODE_HARD_LINKED "hard-linked"
#define CODE_WRITTEN_TO "written-to"
#define CODE_EXCHANGE_FAILED "exchange-failed"

/* Notes and threats that the findings add. */
#define CODE_UNFINISHED "unfinished"
#define CODE_UNPROVEN "unproven"
#define CODE_UNPAIRED "unpaired"
#define CODE_SINGLE_LAYOUT "single-layout"
#define CODE_ONE_HOT_LOOP "one-hot-loop"
#define CODE_SEQUENTIAL "sequential"
#define CODE_ONE_LANE "one-lane"
#define CODE_STOPPED_WHEN_DECIDED "stopped-when-decided"
#define CODE_DECISION_NOT_REACHED "decision-not-reached"
#define CODE_EXTENDED "extended"
#define CODE_TOO_FEW_RUNS "too-few-runs"
#define CODE_ROUNDED "rounded"
#define CODE_PAIRS_NOT_REACHED "pairs-not-reached"
#define CODE_PRECISION_NOT_REACHED "precision-not-reached"
#define CODE_MORE_PAIRS "more-pairs"
#define CODE_NOT_COUNTED "not-counted"
#define CODE_OWN_FRAME_FLAG "own-frame-flag"
#define CODE_PROFILED_FUNCTIONS "profiled-functions"
#define CODE_INTERVALS_WIDENED "intervals-widened"
#define CODE_COMPILERS_DIFFER "compilers-differ"
#define CODE_ONE_SETTING "one-setting"
#define CODE_VIRTUAL_MACHINE "virtual-machine"
#define CODE_NO_PMU "no-pmu"
#define CODE_MACHINE_NOT_IDEAL "machine-not-ideal"
#define CODE_SEVERAL_MACHINES "several-machines"
#define CODE_SEVERAL_PROCESSORS "several-processors"
#define CODE_LEFT_OUT "left-out"
#define CODE_SYSTEM_LIBC "system-libc"
#define CODE_UNPROFILED "unprofiled"
#define CODE_PROOF_WEAKER "proof-weaker"
#define CODE_COLD_CODE_NOT_REBUILT "cold-code-not-rebuilt"
#define CODE_EXEMPT_FILES "exempt-files"
#define CODE_PAIRS_LOST "pairs-lost"
#define CODE_DEPENDS_ON_HOST "depends-on-host"
#define CODE_IN_SOME_REPLICATES "in-some-replicates"
#define CODE_SEED_SHARED "seed-shared"
#define CODE_PROCESSORS_NO_SAMPLE "processors-no-sample"
#define CODE_MODEL_UNKNOWN "model-unknown"

/* Why a result is no replicate of others. */
#define CODE_OTHER_SIDES "other-sides"
#define CODE_OTHER_SOURCE "other-source"
#define CODE_OTHER_COMPILER "other-compiler"
#define CODE_OTHER_FLAGS "other-flags"
#define CODE_OTHER_BUILD "other-build"
#define CODE_OTHER_DEFINITION "other-definition"
#define CODE_OTHER_METRIC "other-metric"
#define CODE_OTHER_LAYOUTS "other-layouts"
#define CODE_OTHER_SPAN "other-span"
#define CODE_BEFORE_CHANGE "before-change"
#define CODE_RECHECK "recheck"

/* Why a difference has no verdict, or no figure. */
#define CODE_OTHER_PROCESSOR "other-processor"
#define CODE_NO_COUNTERPART "no-counterpart"
#define CODE_COST_IN_DOUBT "cost-in-doubt"
#define CODE_WITHIN_SITTINGS "within-sittings"
#define CODE_LUCK_INCLUDED "luck-included"

/* Why a package got its decision, beside some of the above. */
#define CODE_WITHIN_BUDGET "within-budget"
#define CODE_OVER_BUDGET "over-budget"
#define CODE_NEAR_BUDGET "near-budget"
#define CODE_TOO_FEW_PAIRS "too-few-pairs"
#define CODE_FAILED "failed"
#define CODE_INVALID "invalid"
#define CODE_NOT_FRAMES_ALONE "not-frames-alone"
#define CODE_LIBRARIES_INCLUDED "libraries-included"
#define CODE_PROCESSOR_MISSING "processor-missing"
#define CODE_PARTLY_MEASURED "partly-measured"
#define CODE_REPLICATE_FAILED "replicate-failed"
#define CODE_OVER_BUDGET_APART "over-budget-apart"
