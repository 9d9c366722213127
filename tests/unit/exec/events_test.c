/* The attributes that we build, against those that `perf stat -vv` prints. */
#include <stdlib.h>
#include <string.h>

#include "analysis/base/text.h"
#include "harness/exec/events.h"
#include "harness/tool/command.h"
#include "tests/unit/support.h"

/* perf leaves out the fields that are zero. */
static uint64_t perf_field(const char *dump, const char *name)
{
    AUTO_FREE char *key = xasprintf("\n  %s  ", name);
    const char *line = strstr(dump, key);
    return line ? strtoull(line + strlen(key), NULL, 0) : 0;
}

/* The first attributes that perf tries for @event in user space, or NULL. */
static char *perf_dump(const char *event)
{
    AUTO_FREE char *script = xasprintf("perf stat -vv -e %s:u true 2>&1 || true", event);
    AUTO_FREE char *output = command_output(ARGV("sh", "-c", script));
    const char *start = output ? strstr(output, "perf_event_attr:") : NULL;
    const char *end = start ? strstr(start, "-----") : NULL;
    return end ? xstrndup(start, (size_t)(end - start)) : NULL;
}

static void expect_same(const char *event, const char *dump)
{
    AUTO_FREE char *metric = NULL;
    struct error err;
    struct perf_event_attr attr;
    assert_true(events_resolve(&metric, event, &err));
    assert_true(events_attr(&attr, metric, 0));
    assert_int_equal(attr.type, perf_field(dump, "type"));
    /* On a hybrid, perf puts a PMU in the upper half. */
    assert_int_equal(attr.config, (uint32_t)perf_field(dump, "config"));
    assert_int_equal(attr.disabled, perf_field(dump, "disabled"));
    assert_int_equal(attr.inherit, perf_field(dump, "inherit"));
    assert_int_equal(attr.enable_on_exec, perf_field(dump, "enable_on_exec"));
    assert_int_equal(attr.exclude_user, perf_field(dump, "exclude_user"));
    assert_int_equal(attr.exclude_kernel, perf_field(dump, "exclude_kernel"));
    assert_int_equal(attr.exclude_hv, perf_field(dump, "exclude_hv"));
    assert_contains(dump, "TOTAL_TIME_ENABLED|TOTAL_TIME_RUNNING\n");
    assert_int_equal(attr.read_format,
                     PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING);
}

TEST(every_event_is_built_as_perf_builds_it)
{
    AUTO(strlist) events = {0};
    strlist_split(&events,
                  "cycles instructions branches branch-misses cache-references cache-misses "
                  "L1-dcache-load-misses L1-icache-load-misses dTLB-load-misses iTLB-load-misses "
                  "stalled-cycles-frontend stalled-cycles-backend task-clock page-faults r1c2",
                  " ");
    size_t checked = 0;
    for (size_t i = 0; i < events.count; i++) {
        AUTO_FREE char *dump = perf_dump(events.items[i]);
        if (dump)
            expect_same(events.items[i], dump);
        else
            print_message("not checked: perf gives no attributes for %s\n", events.items[i]);
        checked += dump != NULL;
    }
    strlist_release(&events);
    if (!checked)
        skip();
}

TEST(a_misspelt_event_gets_a_suggestion)
{
    AUTO_FREE char *metric = NULL;
    struct error err;
    assert_false(events_resolve(&metric, "cycels", &err));
    assert_contains(err.text, "did you mean 'cycles'");
    assert_false(events_resolve(&metric, "r12345678901234567", &err));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_event_is_built_as_perf_builds_it),
        cmocka_unit_test(a_misspelt_event_gets_a_suggestion),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
