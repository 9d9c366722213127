/* The hardware path, against a stand-in for a PMU with a few counters. */
#include <errno.h>
#include <string.h>

#include "harness/exec/counters.h"
#include "harness/exec/events.h"
#include "harness/host/cpus.h"
#include "tests/unit/support.h"

struct fake_pmu {
    int slots;   /* hardware events that fit at once */
    int refusal; /* the errno of every open, or 0 */
    bool knows_guests;
    int open_hardware;
    int opened;
    int closed;
    struct perf_event_attr attrs[512];
};

static struct fake_pmu *current;

static int fake_open(const struct perf_event_attr *attr, pid_t pid)
{
    (void)pid;
    struct fake_pmu *pmu = current;
    bool missing =
        attr->type == PERF_TYPE_HARDWARE && attr->config == PERF_COUNT_HW_STALLED_CYCLES_FRONTEND;
    errno = pmu->refusal                                ? pmu->refusal
            : missing                                   ? ENOENT
            : attr->exclude_guest && !pmu->knows_guests ? EINVAL
                                                        : 0;
    if (errno)
        return -1;
    pmu->open_hardware += attr->type != PERF_TYPE_SOFTWARE;
    pmu->attrs[pmu->opened] = *attr;
    return pmu->opened++;
}

static ssize_t fake_read(int fd, void *bytes, size_t length)
{
    const struct fake_pmu *pmu = current;
    bool crowded = pmu->attrs[fd].type != PERF_TYPE_SOFTWARE && pmu->open_hardware > pmu->slots;
    uint64_t data[] = {1000 + pmu->attrs[fd].config, 50, crowded ? (pmu->slots ? 25 : 0) : 50};
    assert_int_equal(length, sizeof(data));
    memcpy(bytes, data, sizeof(data));
    return sizeof(data);
}

static int fake_close(int fd)
{
    struct fake_pmu *pmu = current;
    pmu->open_hardware -= pmu->attrs[fd].type != PERF_TYPE_SOFTWARE;
    pmu->closed++;
    return 0;
}

static const struct perf_calls *calls_of(struct fake_pmu *fake)
{
    static const struct perf_calls calls = {fake_open, fake_read, fake_close};
    current = fake;
    return &calls;
}

static struct counter count_first(struct fake_pmu *fake, uint32_t hybrid_type, const char *list)
{
    AUTO(strlist) metrics = {0};
    strlist_split(&metrics, list, ",");
    struct pmu pmu = {calls_of(fake), hybrid_type};
    struct counters counters;
    counters_open(&counters, &pmu, &metrics, 42);
    counters_read(&counters);
    struct counter first = counters.items[0];
    counters_release(&counters);
    assert_int_equal(fake->closed, fake->opened);
    return first;
}

TEST(a_counter_starts_at_exec_and_follows_children)
{
    struct fake_pmu fake = {.slots = 2, .knows_guests = true};
    struct counter counter = count_first(&fake, 0, "instructions");
    assert_int_equal(counter.state, READING_COUNTED);
    assert_int_equal(counter.value, 1000 + PERF_COUNT_HW_INSTRUCTIONS);
    assert_true(fake.attrs[0].disabled && fake.attrs[0].enable_on_exec && fake.attrs[0].inherit);
}

TEST(each_way_to_lack_a_value_is_a_state_of_its_own)
{
    assert_int_equal(count_first(&(struct fake_pmu){.slots = 2}, 0, "frontend_stalls").state,
                     READING_UNSUPPORTED);
    assert_int_equal(count_first(&(struct fake_pmu){.refusal = EACCES}, 0, "cycles").state,
                     READING_FORBIDDEN);
    assert_int_equal(count_first(&(struct fake_pmu){.refusal = EMFILE}, 0, "cycles").state,
                     READING_FAILED);
    assert_int_equal(count_first(&(struct fake_pmu){.slots = 0}, 0, "cycles").state,
                     READING_NEVER_SCHEDULED);
    assert_int_equal(count_first(&(struct fake_pmu){.slots = 1}, 0, "cycles,branches").state,
                     READING_MULTIPLEXED);
}

TEST(a_pmu_that_cannot_exclude_guests_still_counts)
{
    assert_int_equal(count_first(&(struct fake_pmu){.slots = 1}, 0, "cycles").state,
                     READING_COUNTED);
}

TEST(a_hybrid_counts_on_the_pmu_that_owns_the_cpu)
{
    AUTO(scratch) devices = scratch_make();
    scratch_write(&devices, "cpu_core/cpus", "0-7\n");
    scratch_write(&devices, "cpu_core/type", "4\n");
    scratch_write(&devices, "cpu_atom/cpus", "8-15\n");
    scratch_write(&devices, "cpu_atom/type", "10\n");
    cpu_set_t cpus;
    assert_true(cpus_parse(&cpus, "9"));
    struct fake_pmu fake = {.slots = 4};
    count_first(&fake, pmu_for(&cpus, devices.dir).hybrid_type, "instructions,r1c2,task_clock");
    assert_true(fake.attrs[0].config == (10ULL << 32 | PERF_COUNT_HW_INSTRUCTIONS));
    assert_true(fake.attrs[1].type == 10 && fake.attrs[1].config == 0x1c2);
    assert_true(fake.attrs[2].type == PERF_TYPE_SOFTWARE &&
                fake.attrs[2].config == PERF_COUNT_SW_TASK_CLOCK);
}

TEST(each_of_arms_clusters_has_its_pmu_and_cores_of_one_kind_need_none_named)
{
    AUTO(scratch) devices = scratch_make();
    scratch_write(&devices, "arm_dsu_0/cpumask", "0\n");
    scratch_write(&devices, "arm_dsu_0/type", "12\n");
    scratch_write(&devices, "armv8_cortex_a55/cpus", "0-3\n");
    scratch_write(&devices, "armv8_cortex_a55/type", "8\n");
    cpu_set_t little, big;
    assert_true(cpus_parse(&little, "0") && cpus_parse(&big, "5"));
    assert_int_equal(pmu_for(&little, devices.dir).hybrid_type, 0);
    scratch_write(&devices, "armv8_cortex_a76/cpus", "4-7\n");
    scratch_write(&devices, "armv8_cortex_a76/type", "9\n");
    assert_int_equal(pmu_for(&little, devices.dir).hybrid_type, 8);
    assert_int_equal(pmu_for(&big, devices.dir).hybrid_type, 9);
}

TEST(too_many_events_take_several_passes_that_all_hold_the_primary)
{
    struct fake_pmu fake = {.slots = 3};
    struct pmu pmu = {calls_of(&fake), 0};
    AUTO(strlist) events = {0};
    events_default(&events);
    AUTO(passes) passes = {0};
    passes_plan(&passes, &pmu, &events, "instructions");
    const char *const expected[] = {"instructions,cycles,branches,task_clock,page_faults",
                                    "instructions,branch_misses,cache_misses",
                                    "instructions,l1d_misses,l1i_misses"};
    assert_int_equal(passes.count, COUNT_OF(expected));
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        AUTO_FREE char *set = strlist_join(&passes.sets[i], ",");
        assert_string_equal(set, expected[i]);
    }
    assert_int_equal(passes.absent_count, 1);
    assert_string_equal(passes.absent[0].metric, "frontend_stalls");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_counter_starts_at_exec_and_follows_children),
        cmocka_unit_test(each_way_to_lack_a_value_is_a_state_of_its_own),
        cmocka_unit_test(a_pmu_that_cannot_exclude_guests_still_counts),
        cmocka_unit_test(a_hybrid_counts_on_the_pmu_that_owns_the_cpu),
        cmocka_unit_test(each_of_arms_clusters_has_its_pmu_and_cores_of_one_kind_need_none_named),
        cmocka_unit_test(too_many_events_take_several_passes_that_all_hold_the_primary),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
