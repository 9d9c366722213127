#include "analysis/findings/proof.h"

#include "tests/unit/support.h"

static struct object_record rebuilt(char *path, uint64_t framed, uint64_t frameless,
                                    uint64_t reused)
{
    return (struct object_record){
        .path = path,
        .rebuilt = true,
        .census = {.framed = framed, .frameless = frameless, .reused = reused, .code_bytes = 1000}};
}

static void expect(struct object_record *omit, struct object_record *fp, size_t count,
                   enum proof_status status, const char *part)
{
    struct side_record records[] = {{.objects = omit, .object_count = count},
                                    {.objects = fp, .object_count = count}};
    struct proof_side sides[] = {{"omit", FRAMES_OMITTED, &records[0], FRAMES_OMITTED},
                                 {"fp", FRAMES_KEPT, &records[1], FRAMES_KEPT}};
    /* Which is the baseline must not matter. */
    for (int swapped = 0; swapped < 2; swapped++) {
        AUTO_FREE char *reason = NULL;
        assert_int_equal(
            proof_judge((struct proof_side[]){sides[swapped], sides[!swapped]}, 2, &reason),
            status);
        if (part)
            assert_contains(reason, part);
    }
}

TEST(assembly_and_variable_arrays_do_not_spoil_a_proof)
{
    struct object_record omit = rebuilt("lib", 30, 400, 570), fp = rebuilt("lib", 750, 190, 60);
    expect(&omit, &fp, 1, PROOF_PROVEN, NULL);
}

TEST(one_library_that_missed_the_flag_is_found_beside_a_good_program)
{
    struct object_record omit[] = {rebuilt("prog", 0, 50, 50), rebuilt("lib", 0, 20, 20)};
    struct object_record fp[] = {rebuilt("prog", 80, 20, 0), rebuilt("lib", 0, 20, 20)};
    expect(omit, fp, 2, PROOF_INVALID, "in lib");
    omit[1] = fp[1] = rebuilt("lib", 30, 10, 0);
    expect(omit, fp, 2, PROOF_INVALID, "in lib");
}

TEST(an_unknown_architecture_is_unproven_and_not_invalid)
{
    struct object_record object = {
        .path = "prog", .rebuilt = true, .census = {.unknown = "it is for riscv"}};
    expect(&object, &object, 1, PROOF_UNPROVEN, "riscv");
}

TEST(a_library_of_data_alone_hides_nothing)
{
    struct object_record data = {
        .path = "libdata", .rebuilt = true, .census = {.unknown = "no tables", .code_bytes = 20}};
    struct object_record omit[] = {rebuilt("prog", 0, 50, 50), data},
                         fp[] = {rebuilt("prog", 80, 20, 0), data};
    expect(omit, fp, 2, PROOF_PROVEN, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(assembly_and_variable_arrays_do_not_spoil_a_proof),
        cmocka_unit_test(one_library_that_missed_the_flag_is_found_beside_a_good_program),
        cmocka_unit_test(an_unknown_architecture_is_unproven_and_not_invalid),
        cmocka_unit_test(a_library_of_data_alone_hides_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
