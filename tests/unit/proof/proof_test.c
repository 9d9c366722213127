#include "analysis/proof/proof.h"

#include "analysis/study/codes.h"
#include "analysis/wording/sentences.h"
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
    const struct side_facts facts[] = {{.frames = FRAMES_OFF}, {.frames = FRAMES_ON}};
    const struct side_record records[] = {
        {.output_sha256 = "", .objects = omit, .object_count = count},
        {.output_sha256 = "", .objects = fp, .object_count = count}};
    /* Neither which is the baseline nor what they are called may matter. */
    for (size_t first = 0; first < 2; first++) {
        struct plan plan = {.variants = {(char *[]){"fp", "omit"}, 2},
                            .sides = (struct side_facts[]){facts[first], facts[!first]},
                            .side_count = 2};
        struct workload_record workload = {
            .sides = (struct side_record[]){records[first], records[!first]}, .side_count = 2};
        struct build_record builds[2] = {0};
        AUTO(proof)
        proof = proof_from_traces(
            &plan, &(struct target_record){.builds = builds, .build_count = 2}, &workload);
        AUTO_FREE char *sentence = sentence_of(proof.reason);
        assert_int_equal(proof.status, status);
        if (status == PROOF_INVALID)
            assert_string_equal(proof.reason->code, CODE_FLAG_HAD_NO_EFFECT);
        if (part)
            assert_contains(sentence, part);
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
    AUTO_NOTE struct note *why = NOTE(CODE_OTHER_ARCHITECTURE, "arch", "riscv");
    struct object_record object = {.path = "prog", .rebuilt = true, .census = {.unknown = why}};
    expect(&object, &object, 1, PROOF_UNPROVEN, "riscv");
}

TEST(a_library_of_data_alone_hides_nothing)
{
    AUTO_NOTE struct note *why = NOTE(CODE_NO_UNWIND_TABLES);
    struct object_record data = {
        .path = "libdata", .rebuilt = true, .census = {.unknown = why, .code_bytes = 20}};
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
