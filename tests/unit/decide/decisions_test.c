/* Whole studies of many packages, decided by the default policy through the same code as
 * `fpab decide`. Their noise is that of recorded lockstep pairs. Every package lies just outside
 * the zone, where a wrong decision is likeliest. */
#include "analysis/decide/decisions.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/base/text.h"
#include "analysis/pooled/pooled.h"
#include "tests/unit/support.h"

enum { MOST_PACKAGES = 52, MOST_PROCESSORS = 5, MOST_WORKLOADS = 2, MOST_STUDIES = 40 };
enum { MOST_DOUBLINGS = 5, MOST_ROUNDS = 4, TICKS = 1000 };

/* What the user does about an undecided package, for up to MOST_ROUNDS rounds. */
enum user { GIVES_UP, EXTENDS, REPLICATES };

struct world {
    const char *name;
    size_t packages, processors;
    size_t repeats; /* studies on each processor at first */
    enum user user;
    size_t diluted; /* how many of the packages are */
    size_t pairs;   /* that each study has at first */
};

struct package {
    size_t workloads;
    double rebuilt_pct;
    double logs[MOST_PROCESSORS][MOST_WORKLOADS]; /* the true log ratios */
    enum decision_kind wrong;
};

struct trial {
    const struct world *world;
    struct rng *rng;
    const struct numbers *noise;
    struct package packages[MOST_PACKAGES];
    struct sitting sittings[MOST_STUDIES];
    size_t processors[MOST_STUDIES];
    double shifts[MOST_STUDIES][MOST_PACKAGES][MOST_WORKLOADS]; /* what each study adds */
    size_t count;
};

static void trial_release(struct trial *trial)
{
    for (size_t i = 0; i < trial->count; i++) {
        findings_release(&trial->sittings[i].findings);
        study_release(&trial->sittings[i].study);
        free(trial->sittings[i].copied);
    }
}

/* How much of a cost, and of its differences between studies, shows through the dilution. */
static double shown_part(const struct package *package)
{
    return fmin(1, package->rebuilt_pct / 50);
}

/* The mean is just below the zone or just above it, or the same holds for one workload. A diluted
 * package is just above it when scaled, so that keeping it counts as wrong. */
static struct package draw_package(const struct trial *trial, size_t number)
{
    static const double costs_pct[][MOST_WORKLOADS] = {{2.51},       {1.49},     {2.51, 2.51},
                                                       {1.49, 1.49}, {5.51, -3}, {4.49, -3}};
    static const double rebuilt_pcts[] = {38, 9, 20, 30, 13};
    bool diluted = number < trial->world->diluted;
    size_t kind = diluted ? 0 : number % COUNT_OF(costs_pct), count = trial->world->processors;
    struct package package = {.workloads = kind < 2 ? 1 : 2,
                              .rebuilt_pct =
                                  diluted ? rebuilt_pcts[number % COUNT_OF(rebuilt_pcts)] : 90,
                              .wrong = kind % 2 ? DECISION_OPT_OUT : DECISION_KEEP};
    for (size_t w = 0; w < package.workloads; w++) {
        double part = shown_part(&package), mean = 0;
        for (size_t p = 0; p < count; p++) {
            package.logs[p][w] = part * PUBLISHED_PROCESSOR_SPREAD * draw_normal(trial->rng);
            mean += package.logs[p][w] / (double)count;
        }
        for (size_t p = 0; p < count; p++)
            package.logs[p][w] += log1p(part * costs_pct[kind][w] / 100) - mean;
    }
    return package;
}

static size_t number_of(const struct target_record *target)
{
    return strtoul(target->name, NULL, 10);
}

/* Gives each workload of @target, in study number @study, as many @pairs in all. */
static void measure(struct trial *trial, size_t study, struct target_record *target, size_t pairs)
{
    size_t number = number_of(target), half = trial->noise->count / 2;
    for (size_t w = 0; w < target->workload_count; w++)
        for (struct series *series = &target->workloads[w].series; series->count < pairs;) {
            uint8_t first = series->count % 2;
            double logs[2] = {0, trial->packages[number].logs[trial->processors[study]][w] +
                                     trial->shifts[study][number][w]};
            /* Which side gets a recorded pair's luck is a toss-up. */
            logs[rng_below(trial->rng, 2)] +=
                trial->noise->items[half + rng_below(trial->rng, half)];
            series_add_pair(series, &(struct pair){.layout = (uint32_t)series->count + 1,
                                                   .order = {first, !first}});
            for (size_t side = 0; side < 2; side++)
                series_set(series, series->count - 1, "cpu_time", side, 1e8 * exp(logs[side]));
        }
}

static struct workload_record workload_of(const struct package *package, size_t number)
{
    struct workload_record workload = {.name = xasprintf("w%zu", number),
                                       .state = WORKLOAD_DONE,
                                       .stated_proof = xcalloc(1, sizeof(struct proof)),
                                       .sides = xcalloc(2, sizeof(struct side_record)),
                                       .side_count = 2,
                                       .primary = xstrdup("cpu_time"),
                                       .pairs_per_layout = 1,
                                       .series.sides = 2};
    workload.stated_proof->status = PROOF_PROVEN;
    for (size_t side = 0; side < 2; side++) {
        struct time_split *time = &workload.sides[side].time;
        *time = (struct time_split){.frequency = 10 * TICKS, .cpu_s = 0.1};
        *ARRAY_PUSH(time->holders, time->count) =
            (struct time_holder){.path = xstrdup("program"),
                                 .provenance = MADE_REBUILT,
                                 .samples = (uint64_t)(TICKS * package->rebuilt_pct / 100)};
    }
    return workload;
}

/* A first study on its own says nothing of how studies differ, so its truth is the one that counts.
 * Otherwise studies differ as much as the published ones do. */
static void add_target(struct trial *trial, size_t study, size_t number, size_t pairs)
{
    struct study *own = &trial->sittings[study].study;
    struct target_record *target = ARRAY_PUSH(own->targets, own->target_count);
    target->name = xasprintf("%zu", number);
    bool alone = !study && trial->world->processors * trial->world->repeats == 1;
    for (size_t w = 0; w < trial->packages[number].workloads; w++) {
        *ARRAY_PUSH(target->workloads, target->workload_count) =
            workload_of(&trial->packages[number], w);
        trial->shifts[study][number][w] = alone ? 0
                                                : shown_part(&trial->packages[number]) *
                                                      PUBLISHED_STUDY_SPREAD *
                                                      draw_normal(trial->rng);
    }
    measure(trial, study, target, pairs);
}

static size_t add_study(struct trial *trial, size_t processor)
{
    assert_true(trial->count < MOST_STUDIES);
    struct sitting *sitting = &trial->sittings[trial->count];
    struct plan *plan = &sitting->study.plan;
    trial->processors[trial->count] = processor;
    sitting->name = sitting->dir = "study";
    sitting->copied = xcalloc(MOST_PACKAGES, sizeof(bool));
    sitting->study.machine = (struct machine){
        .arch = xstrdup("x86_64"), .cpu_model = xasprintf("Acme family 1 model %zu", processor)};
    *plan = (struct plan){.seed = trial->count, .margin_pct = 1, .pairs = trial->world->pairs};
    STRLIST_ADD(&plan->variants, "omit", "fp");
    for (size_t side = 0; side < 2; side++)
        *ARRAY_PUSH(plan->sides, plan->side_count) =
            (struct side_facts){.origin = ORIGIN_BUILT, .frames = side ? FRAMES_ON : FRAMES_OFF};
    return trial->count++;
}

/* As many pairs as the command that fpab prints, or as this user has patience for. */
static unsigned doublings_for(const struct decision *decision)
{
    return decision->extend ? MIN((unsigned)log2((double)decision->extend) + 1, MOST_DOUBLINGS) : 0;
}

static bool extend(struct trial *trial, const struct decision *decision)
{
    bool any = false;
    unsigned doublings = doublings_for(decision);
    for (size_t i = 0; i < trial->count; i++) {
        struct study *study = &trial->sittings[i].study;
        for (struct target_record *own = study->targets; own < study->targets + study->target_count;
             own++) {
            if (number_of(own) != number_of(decision->target->record) ||
                own->workloads->series.count >= trial->world->pairs << doublings)
                continue;
            measure(trial, i, own, trial->world->pairs << doublings);
            for (size_t w = 0; w < own->workload_count; w++)
                own->workloads[w].doublings = doublings;
            trial->sittings[i].whole = false;
            any = true;
        }
    }
    return any;
}

/* Does what each decision asks for, with one new study for each processor. */
static bool follow(struct trial *trial, const struct decisions *decisions)
{
    size_t studies[MOST_PROCESSORS] = {0}, any = rng_below(trial->rng, trial->world->processors);
    bool followed = false;
    for (const struct decision *own = decisions->items; own < decisions->items + decisions->count;
         own++) {
        if (!own->remedy)
            continue;
        followed = true;
        if (trial->world->user == EXTENDS && extend(trial, own))
            continue;
        size_t processor = own->wanted ? strtoul(strrchr(own->wanted, ' '), NULL, 10) : any;
        if (!studies[processor])
            studies[processor] = add_study(trial, processor);
        add_target(trial, studies[processor], number_of(own->target->record),
                   trial->world->pairs << doublings_for(own));
    }
    return followed;
}

struct outcome {
    size_t wrong, wrong_as_measured, undecided;
};

/* Returns whether the user went on to measure more. */
static bool decide(struct trial *trial, struct outcome *outcome, bool may_go_on)
{
    for (struct sitting *own = trial->sittings; own < trial->sittings + trial->count; own++)
        if (!own->whole) {
            findings_release(&own->findings);
            own->findings = findings_of(&own->study, 1);
            own->whole = true;
        }
    AUTO(replicates)
    replicates = replicates_of(trial->sittings, trial->count, &(struct recent_nights_list){0});
    AUTO(findings) pooled = trial->count > 1 ? pooled_findings(&replicates) : (struct findings){0};
    const struct policy policy = POLICY_INIT;
    AUTO(decisions)
    decisions = decisions_of(trial->count > 1 ? &pooled : &trial->sittings->findings, &policy);
    assert_int_equal(decisions.count, trial->world->packages);
    outcome->undecided = decisions.tally[DECISION_UNDECIDED];
    /* A wrong decision counts in whichever round it was printed. */
    for (size_t i = 0; i < decisions.count; i++) {
        size_t number = number_of(decisions.items[i].target->record);
        bool wrong = decisions.items[i].kind == trial->packages[number].wrong;
        outcome->wrong |= wrong;
        outcome->wrong_as_measured |= wrong && number >= trial->world->diluted;
    }
    return may_go_on && follow(trial, &decisions);
}

static struct outcome try_once(const struct world *world, struct rng *rng,
                               const struct numbers *noise)
{
    AUTO(trial) trial = {.world = world, .rng = rng, .noise = noise};
    for (size_t number = 0; number < world->packages; number++)
        trial.packages[number] = draw_package(&trial, number);
    for (size_t i = 0; i < world->processors * world->repeats; i++) {
        size_t study = add_study(&trial, i % world->processors);
        for (size_t number = 0; number < world->packages; number++)
            add_target(&trial, study, number, world->pairs);
    }
    struct outcome outcome = {0};
    for (int round = 0; decide(&trial, &outcome, world->user && round < MOST_ROUNDS);)
        round++;
    return outcome;
}

static struct outcome simulate(const struct world *world, uint64_t seed, size_t studies)
{
    AUTO(numbers) noise = recorded_noise();
    struct rng rng = {seed};
    struct outcome sum = {0};
    for (size_t i = 0; i < studies; i++) {
        struct outcome own = try_once(world, &rng, &noise);
        sum.wrong += own.wrong;
        sum.wrong_as_measured += own.wrong_as_measured;
        sum.undecided += own.undecided;
    }
    print_message("%s: a wrong decision in %.1f%% of %zu studies (%.1f%% as measured); %.0f%% of "
                  "%zu packages undecided\n",
                  world->name, 100 * (double)sum.wrong / (double)studies, studies,
                  100 * (double)sum.wrong_as_measured / (double)studies,
                  100 * (double)sum.undecided / (double)(studies * world->packages),
                  world->packages);
    return sum;
}

TEST(few_studies_hold_a_decision_that_is_wrong_beyond_the_zone)
{
    enum { STUDIES = 1000 };
    static const struct world worlds[] = {
        {"one study", 13, 1, 1, GIVES_UP, 0, 24},
        {"one study of many pairs", 13, 1, 1, GIVES_UP, 0, 200},
        {"one study of many packages", 52, 1, 1, GIVES_UP, 0, 24},
        {"three studies on one processor", 13, 1, 3, GIVES_UP, 0, 24},
        {"five processors", 13, 5, 1, GIVES_UP, 0, 24},
        {"three processors, twice each", 13, 3, 2, GIVES_UP, 0, 24},
        {"a third diluted", 13, 1, 1, GIVES_UP, 4, 24},
        {"a third diluted, many pairs", 13, 1, 1, GIVES_UP, 4, 200},
        {"a third of many diluted", 52, 1, 1, GIVES_UP, 18, 24},
        {"all diluted", 13, 1, 1, GIVES_UP, 13, 24},
        {"one package, extended", 1, 1, 1, EXTENDS, 0, 24},
        {"one package, replicated", 1, 1, 1, REPLICATES, 0, 24},
        {"extended", 13, 1, 1, EXTENDS, 0, 24},
        {"replicated", 13, 1, 1, REPLICATES, 0, 24},
        {"three processors, extended", 13, 3, 1, EXTENDS, 0, 24},
        {"three processors, replicated", 13, 3, 1, REPLICATES, 0, 24},
        {"a third diluted, extended", 13, 1, 1, EXTENDS, 4, 24},
        {"a third diluted, three processors, replicated", 13, 3, 1, REPLICATES, 4, 24},
    };
    bool few = true;
    for (size_t i = 0; i < COUNT_OF(worlds); i++) {
        /* These come nearest to the limit, and are quick, so their rate is taken more precisely. */
        bool is_near = worlds[i].diluted == 4 && !worlds[i].user && worlds[i].pairs < 100;
        size_t studies = is_near ? 10 * STUDIES : STUDIES;
        few &= simulate(&worlds[i], i + 1, studies).wrong <= studies / 20;
    }
    assert_true(few);
}

TEST(following_the_remedies_decides_most_packages)
{
    struct world world = {"left alone", 12, 1, 1, GIVES_UP, 0, 24};
    size_t before = simulate(&world, 1, 2).undecided;
    world = (struct world){"extended", 12, 1, 1, EXTENDS, 0, 24};
    assert_true(before >= 8);
    assert_true(simulate(&world, 1, 2).undecided <= 2);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(following_the_remedies_decides_most_packages),
    };
    const struct CMUnitTest simulations[] = {
        cmocka_unit_test(few_studies_hold_a_decision_that_is_wrong_beyond_the_zone),
    };
    if (wants_simulations(argc, argv))
        return cmocka_run_group_tests(simulations, NULL, NULL);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
