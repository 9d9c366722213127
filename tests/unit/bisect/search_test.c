/* The search for a commit, on made-up histories. */
#include "analysis/bisect/search.h"
#include "analysis/stats/sequential.h"
#include "tests/unit/support.h"

enum { MOST = 256, MOST_PAIRS = 600 };

struct world {
    struct commits commits;
    double levels[MOST];
    bool broken[MOST];
    struct rng rng;
    const struct numbers *noise; /* of single pairs; without it, a study's error is normal */
    double scatter, wild;        /* between sittings; and the chance of one that is 3 points off */
    size_t pairs;
};

static void world_release(struct world *world)
{
    commits_release(&world->commits);
}

/* Commits go by their places. A @second parent of 0 is none. */
static void add_commit(struct world *world, size_t first, size_t second)
{
    AUTO(strlist) parents = {0};
    AUTO_FREE char *hash = xasprintf("%zu", world->commits.count);
    if (world->commits.count)
        strlist_take(&parents, xasprintf("%zu", first));
    if (second)
        strlist_take(&parents, xasprintf("%zu", second));
    commits_add(&world->commits, hash, &parents, parents.count ? "work" : NULL);
}

static struct world line_of(size_t count, uint64_t seed)
{
    struct world world = {.rng = {seed}};
    for (size_t i = 0; i <= count; i++)
        add_commit(&world, i - 1, 0);
    return world;
}

static void plant(struct world *world, size_t commit, double step)
{
    for (size_t c = 0; c < world->commits.count; c++)
        world->levels[c] += step * commits_hold(&world->commits, c, commit);
}

/* A stretch of the recording, under the stopping rule. */
static struct estimate take_pairs(struct world *world, double precision_pct)
{
    struct pair_ratio pairs[MOST_PAIRS];
    size_t half = world->noise->count / 2, start = rng_below(&world->rng, half),
           schedule = half * rng_below(&world->rng, 2);
    for (size_t count = 1;; count++) {
        pairs[count - 1] =
            (struct pair_ratio){world->noise->items[schedule + (start + count) % half] +
                                    0.01 * draw_normal(&world->rng),
                                (uint32_t)count, .variant_first = count % 2};
        if (count < MOST_PAIRS && (count < MIN_UNITS_TO_STOP || !sequential_is_due(count, 1)))
            continue;
        struct estimate estimate = estimate_pairs(pairs, count);
        sequential_compensate(&estimate);
        estimate_release(&estimate);
        if (count == MOST_PAIRS ||
            sequential_pairs_needed(&estimate, precision_pct) <= (double)count) {
            world->pairs += count;
            return estimate;
        }
    }
}

static struct search run(struct world *world)
{
    struct search search = search_start(&world->commits);
    while (!search_is_over(&search)) {
        assert_in_range(search.count, 0, 100 + world->commits.count);
        double error = search.precision_pct / 196;
        struct estimate noise =
            world->noise
                ? take_pairs(world, search.precision_pct)
                : (struct estimate){.value = error * draw_normal(&world->rng), .error = error};
        double value =
            world->levels[search.next] + noise.value + world->scatter * draw_normal(&world->rng) +
            (rng_unit(&world->rng) < world->wild ? copysign(0.03, draw_normal(&world->rng)) : 0);
        search_add(&search,
                   (struct measurement){search.next, world->broken[search.next] ? NAN : value,
                                        .error = noise.error});
    }
    return search;
}

static bool is_candidate(const struct search *search, size_t commit)
{
    AUTO(candidates) candidates = search_candidates(search);
    for (size_t i = 0; i < candidates.count; i++)
        if (candidates.items[i] == commit)
            return true;
    return false;
}

static void find_among_200(int trials, double scatter, double wild)
{
    AUTO(numbers) noise = recorded_noise();
    int found = 0, wrong = 0;
    size_t studies = 0, pairs = 0;
    for (int trial = 0; trial < trials; trial++) {
        AUTO(world) world = line_of(200, rng_derive(1, "bisect", (uint64_t)trial));
        world.noise = &noise, world.scatter = scatter, world.wild = wild;
        for (size_t c = 0; c <= 200; c++)
            world.levels[c] = 0.01 + scatter * draw_normal(&world.rng);
        size_t culprit = 1 + rng_below(&world.rng, 200);
        plant(&world, culprit, 0.015);
        AUTO(search) search = run(&world);
        found += search.state == SEARCH_FOUND && search.best == culprit;
        wrong += search.state == SEARCH_FOUND && search.best != culprit;
        studies += search.count, pairs += world.pairs;
    }
    print_message("of %d, %d found and %d wrong, in %.1f studies and %zu pairs\n", trials, found,
                  wrong, (double)studies / trials, pairs / (size_t)trials);
    assert_in_range(found, trials * 19 / 20, trials);
    assert_true(wrong * 20 < trials);
}

TEST(a_step_of_one_and_a_half_points_is_found_on_recorded_noise)
{
    find_among_200(20, 0, 0);
}

TEST(and_so_it_is_in_many_trials)
{
    find_among_200(1000, 0, 0);
}

TEST(and_when_commits_and_sittings_scatter_and_some_are_wild)
{
    find_among_200(1000, 0.0015, 0.02);
}

TEST(in_any_graph_a_rise_or_a_fall_is_found_or_among_the_candidates)
{
    int named = 0;
    for (uint64_t seed = 1; seed <= 40; seed++) {
        AUTO(world) world = line_of(2, seed);
        for (size_t tips[] = {1, 2}; world.commits.count < 30;) {
            size_t branch = rng_below(&world.rng, 2);
            bool merges = world.commits.count == 29 || !rng_below(&world.rng, 5);
            add_commit(&world, tips[branch], merges ? tips[!branch] : 0);
            tips[branch] = world.commits.count - 1;
            world.broken[tips[branch]] = tips[branch] < 29 && !rng_below(&world.rng, 8);
        }
        size_t culprit = 1 + rng_below(&world.rng, 29);
        plant(&world, culprit, seed % 2 ? 0.03 : -0.3);
        AUTO(search) search = run(&world);
        assert_true(is_candidate(&search, culprit));
        assert_false(search_is_partial(&search) && seed % 2);
        named += search.state == SEARCH_FOUND;
    }
    assert_in_range(named, 25, 39);
}

TEST(commits_that_do_not_build_are_candidates_with_the_first_after_them)
{
    AUTO(world) world = line_of(40, 1);
    world.broken[20] = world.broken[21] = world.broken[22] = world.broken[10] = true;
    plant(&world, 21, 0.03);
    AUTO(search) search = run(&world);
    AUTO(candidates) candidates = search_candidates(&search);
    assert_int_equal(search.state, SEARCH_SEVERAL);
    assert_int_equal(candidates.count, 4);
    for (size_t i = 0; i < candidates.count; i++)
        assert_in_range(candidates.items[i], 20, 23);
}

TEST(without_a_step_hardly_a_commit_is_named_even_if_an_end_is_wild)
{
    enum { TRIALS = 1000 };
    int named = 0;
    for (uint64_t seed = 1; seed <= TRIALS; seed++) {
        AUTO(world) world = line_of(20, seed);
        world.wild = 0.02;
        world.scatter = 0.0015;
        AUTO(search) search = run(&world);
        named += search.state == SEARCH_FOUND;
    }
    print_message("without a step, %d of %d named a commit\n", named, TRIALS);
    assert_in_range(named, 0, TRIALS / 100);
}

TEST(a_slow_drift_is_laid_at_no_commit)
{
    for (uint64_t seed = 1; seed <= 10; seed++) {
        AUTO(world) world = line_of(60, seed);
        for (size_t c = 1; c <= 60; c++)
            plant(&world, c, 0.0005);
        AUTO(search) search = run(&world);
        assert_int_not_equal(search.state, SEARCH_FOUND);
    }
}

TEST(of_two_steps_the_larger_is_found_and_called_a_part)
{
    AUTO(world) world = line_of(60, 1);
    plant(&world, 15, 0.07);
    plant(&world, 45, 0.05);
    AUTO(search) search = run(&world);
    assert_int_equal(search.state, SEARCH_FOUND);
    assert_int_equal(search.best, 15);
    assert_true(search_is_partial(&search));
}

TEST(two_steps_are_never_taken_for_one_whichever_commits_do_not_build)
{
    for (uint64_t seed = 0; seed < 100; seed++) {
        AUTO(world) world = line_of(24, seed);
        size_t first = 1 + rng_below(&world.rng, 10),
               second = first + 2 + rng_below(&world.rng, 10);
        plant(&world, first, 0.06);
        plant(&world, second, 0.04 + 0.04 * rng_unit(&world.rng));
        size_t seen = first + rng_below(&world.rng, second - first);
        for (size_t c = 1; seed % 2 && c < 24; c++)
            world.broken[c] = c != seen && !rng_below(&world.rng, 3);
        AUTO(search) search = run(&world);
        assert_true(search_is_partial(&search));
        assert_true(is_candidate(&search, first) || is_candidate(&search, second));
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_step_of_one_and_a_half_points_is_found_on_recorded_noise),
        cmocka_unit_test(in_any_graph_a_rise_or_a_fall_is_found_or_among_the_candidates),
        cmocka_unit_test(commits_that_do_not_build_are_candidates_with_the_first_after_them),
        cmocka_unit_test(without_a_step_hardly_a_commit_is_named_even_if_an_end_is_wild),
        cmocka_unit_test(a_slow_drift_is_laid_at_no_commit),
        cmocka_unit_test(of_two_steps_the_larger_is_found_and_called_a_part),
        cmocka_unit_test(two_steps_are_never_taken_for_one_whichever_commits_do_not_build),
    };
    const struct CMUnitTest simulations[] = {
        cmocka_unit_test(and_so_it_is_in_many_trials),
        cmocka_unit_test(and_when_commits_and_sittings_scatter_and_some_are_wild),
    };
    if (wants_simulations(argc, argv))
        return cmocka_run_group_tests(simulations, NULL, NULL);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
