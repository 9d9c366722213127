#include "analysis/import/extract.h"
#include "analysis/import/readers.h"
#include "tests/unit/support.h"

static struct benchmarks parse(const char *format, const char *text)
{
    struct benchmarks benchmarks = {0};
    struct error err;
    if (!readers_parse(&benchmarks, format, text, &err))
        fail_msg("%s", err.text);
    return benchmarks;
}

TEST(google_benchmark_keeps_iterations_in_their_own_units)
{
    AUTO(benchmarks)
    read = parse("gbench",
                 "{\"benchmarks\": [{\"run_name\": \"NaN \\\" NaN\", \"run_type\": \"iteration\", "
                 "\"real_time\": 2, \"time_unit\": \"us\", \"rate\": -Infinity},"
                 "{\"run_name\": \"NaN \\\" NaN\", \"run_type\": \"iteration\", \"real_time\": 3, "
                 "\"time_unit\": \"ms\"},"
                 "{\"run_name\": \"other\", \"run_type\": \"aggregate\", \"real_time\": NaN, "
                 "\"time_unit\": \"us\"}]}");
    assert_int_equal(read.count, 1);
    assert_string_equal(read.items[0].name, "NaN \" NaN");
    assert_near(read.items[0].values.items[0], 2e3, 0);
    assert_near(read.items[0].values.items[1], 3e6, 0);
}

TEST(a_pyperf_run_is_one_sample_and_calibration_is_none)
{
    AUTO(benchmarks)
    read = parse(
        "pyperf",
        "{\"metadata\": {\"name\": \"sort\", \"unit\": \"second\"}, \"benchmarks\": [{\"runs\": "
        "[{\"warmups\": [[1, 9]]}, {\"values\": [1, 2]}, {\"values\": [4]}]}]}");
    assert_string_equal(read.items[0].name, "sort");
    assert_int_equal(read.items[0].values.count, 2);
    assert_near(read.items[0].values.items[0], 1.5e9, 0);
}

TEST(go_results_are_found_among_other_lines)
{
    AUTO(benchmarks)
    read = parse(
        "go", "goos: linux\nBenchmarking is 1 fun ns/op\nBenchmarkSum\n"
              "BenchmarkSum-8 \t100\t 9 MB/s \t12.5 ns/op\r\nBenchmarkSum-8 100 13 ns/op\nPASS\n");
    assert_int_equal(read.count, 1);
    assert_string_equal(read.items[0].name, "Sum-8");
    assert_near(read.items[0].values.items[0] + read.items[0].values.items[1], 25.5, 0);
}

TEST(what_holds_no_time_is_an_error)
{
    const char *const cases[][3] = {
        {"gbench", "Benchmark Time CPU", "--benchmark_format=json"},
        {"gbench", "{\"benchmarks\": [{\"name\": \"x\", \"error_occurred\": true}]}",
         "'x' reports an error"},
        {"pyperf", "{\"metadata\": {\"unit\": \"byte\"}, \"benchmarks\": [{}]}", "not times"},
        {"go", "PASS\n", "no result"},
        {"go", "BenchmarkX 1 0 ns/op\n", "no positive time"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(benchmarks) read = {0};
        struct error err;
        assert_false(readers_parse(&read, cases[i][0], cases[i][1], &err));
        assert_contains(err.text, cases[i][2]);
    }
}

TEST(a_pattern_takes_its_last_match_and_never_half_a_number)
{
    double number;
    struct error err;
    assert_true(
        extract_by_regex(&number, "^rate ([0-9.]+)", "rate 1\rrate 2\nxrate 9\nrate 3.5\n", &err));
    assert_near(number, 3.5, 0);
    assert_false(extract_by_regex(&number, "rate ([0-9,]+)", "rate 1,234", &err));
    assert_contains(err.text, "not a plain number");
    assert_false(extract_by_regex(&number, "rate [0-9]+", NULL, &err));
    assert_false(extract_by_regex(&number, "(", NULL, &err));
}

TEST(a_json_path_goes_through_objects_and_lists)
{
    const char *text = "{\"runs\": [{\"rate\": 1}, {\"rate\": \"2.5\"}]}";
    double number;
    struct error err;
    assert_true(extract_by_path(&number, "$.runs[1].rate", text, &err));
    assert_near(number, 2.5, 0);
    assert_false(extract_by_path(&number, "runs.2.rate", text, &err));
    assert_contains(err.text, "no '2'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(google_benchmark_keeps_iterations_in_their_own_units),
        cmocka_unit_test(a_pyperf_run_is_one_sample_and_calibration_is_none),
        cmocka_unit_test(go_results_are_found_among_other_lines),
        cmocka_unit_test(what_holds_no_time_is_an_error),
        cmocka_unit_test(a_pattern_takes_its_last_match_and_never_half_a_number),
        cmocka_unit_test(a_json_path_goes_through_objects_and_lists),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
