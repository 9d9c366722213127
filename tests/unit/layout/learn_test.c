/* Learns real links. The compiler calls this same program as its linker, to capture them. */
#include "harness/layout/learn.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "analysis/study/codes.h"
#include "harness/host/cpus.h"
#include "harness/tool/command.h"
#include "tests/unit/support.h"

enum { FUNCTIONS = 48, SEEDS = 3 };

/* Each function calls the next, by a jump table and from a cold part, and some are aligned more
 * strictly than usual. The program also refers to code from data, and unwinds its stack. */
static char *make_work(void)
{
    struct strbuf text = {0};
    strbuf_puts(
        &text, "#include <execinfo.h>\n__thread int depth;\nint stub(int);\n"
               "__attribute__((cold, noinline)) int rare(int x) { return x + depth; }\n"
               "int f0(int x) { void *calls[99]; return stub(x) + (backtrace(calls, 99) > 3); }\n");
    for (int i = 1; i < FUNCTIONS; i++)
        strbuf_printf(&text,
                      "__attribute__((noinline, aligned(%d)%s)) int f%d(int x) { depth++;\n"
                      "  switch (x %% 7) { case 0: x += %d; break; case 1: x *= 3; break;\n"
                      "  case 2: x = rare(x) + rare(%d); break; case 3: x ^= 77; break;\n"
                      "  case 4: x -= depth; break; case 5: x >>= 1; }\n"
                      "  return f%d(x & 0xffff) + 1; }\n",
                      i % 11 ? 16 : 32 << i % 3, i % 9 ? "" : ", hot", i, i, i, i - 1);
    strbuf_puts(&text, "int (*table[])(int) = {f1, f7, f20, f33, f47};\n"
                       "int (*pick(int x))(int) { return x % 2 ? f40 : table[x % 5]; }\n"
                       "__attribute__((constructor)) static void start(void) { depth = 5; }\n");
    return strbuf_take(&text);
}

static const char main_c[] =
    "#include <stdio.h>\n#include <stdlib.h>\nint (*pick(int))(int);\nstatic int sum;\n"
    "static void show(void) { printf(\"%d\\n\", sum); }\n"
    "int main(void) { atexit(show); for (int i = 0; i < 99; i++) sum += pick(i)(i); }\n";
static const char main_cc[] =
    "#include <cstdio>\nextern \"C\" int (*pick(int))(int);\n"
    "struct Base { virtual int get() = 0; virtual ~Base() {} };\n"
    "namespace a { namespace { __attribute__((noinline)) int f(int n) { return pick(n)(n); } } }\n"
    "template <int N> struct Thrower : Base { int get() override { throw a::f(N); } };\n"
    "int main() { int sum = 0; Base *all[] = {new Thrower<1>, new Thrower<2>, new Thrower<4>};\n"
    "  for (Base *each : all) try { each->get(); } catch (int x) { sum += x; delete each; }\n"
    "  std::printf(\"%d\\n\", sum); }\n";
static const char stub_s[] = ".text\n.balign 64\n.globl stub\n.type stub,@function\n"
                             "stub: mov %edi,%eax\njmp rest\n.size stub,.-stub\n"
                             ".section .text.empty,\"ax\"\n.balign 32\n.globl mark\nmark:\n"
                             ".section .text.rest,\"ax\"\nrest: inc %eax\nret\n"
                             ".section .note.GNU-stack,\"\"\n";
static const char main_rs[] =
    "fn main() { std::panic::set_hook(Box::new(|_| {}));\n"
    "  let all: Vec<String> = (0..9).map(|i| format!(\"{i}\")).collect();\n"
    "  println!(\"{} {}\", all.concat(), std::panic::catch_unwind(|| all[9].len()).is_err()); }\n";

/* The first link of a build, whose program is called prog. */
struct built {
    struct scratch scratch;
    struct links links;
    char *tree;
    char *printed; /* by the program as it was built */
};

static void built_release(struct built *built)
{
    for (size_t i = 0; i < built->links.count; i++)
        record_release(&link_type, &built->links.items[i]);
    free(built->links.items);
    free(built->tree);
    free(built->printed);
    scratch_release(&built->scratch);
}

static char *run_in(const char *dir, const char *script)
{
    char *output = NULL;
    struct error err;
    if (!command_run(&(struct command){ARGV("sh", "-ec", script), .dir = dir, .output = &output},
                     &err))
        fail_msg("%s", err.text);
    return output;
}

static void need_x86_64_and(const char *program)
{
    AUTO_FREE char *found = command_output(ARGV("which", program));
    AUTO_FREE char *machine = command_output(ARGV("uname", "-m"));
    if (!found || !text_equal(machine, "x86_64")) {
        mem_free_at(&found);
        mem_free_at(&machine);
        skip();
    }
}

/* In the @script, $CC compiles and $LINK makes a compiler use the @linker through our capture. */
static struct built build_with(const char *linker, const char *script)
{
    struct built built = {.scratch = scratch_make()};
    AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
    AUTO_FREE char *work = make_work();
    AUTO_FREE char *capture = xasprintf("#!/bin/sh\nexec %s %s \"$(which %s)\" \"$@\"\n", self,
                                        built.scratch.dir, linker);
    const char *files[][2] = {{"src/work.c", work},     {"src/main.c", main_c},
                              {"src/main.cc", main_cc}, {"src/stub.s", stub_s},
                              {"src/main.rs", main_rs}, {"bin/ld", capture}};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        scratch_write(&built.scratch, files[i][0], files[i][1]);
    built.tree = path_join(built.scratch.dir, "src");
    AUTO_FREE char *all = xasprintf("chmod +x ../bin/ld; ln -s ld ../bin/ld.bfd; mkdir ../links\n"
                                    "LINK=-B$PWD/../bin\n"
                                    "CC='gcc -O2 -ffunction-sections -frecord-gcc-switches'\n"
                                    "%s\n./prog",
                                    script);
    built.printed = run_in(built.tree, all);
    AUTO(strlist) build_ids = {0};
    struct error err;
    assert_true(links_collect(&built.links, &build_ids, built.scratch.dir, built.tree, &err));
    assert_int_equal(built.links.count, 1);
    return built;
}

static struct learning learn(const struct built *built, uint64_t seed)
{
    static const struct view plain = {0};
    struct learning learning = {built->links.items, &plain,
                                .folder = path_join(built->scratch.dir, "learning")};
    cpu_set_t cpus = cpus_allowed();
    struct error err;
    assert_true(learn_links((struct learning *[]){&learning}, 1, seed, &cpus, &err));
    return learning;
}

/* Returns the path of the layout, which takes the place of the link's output. */
static char *place(const struct built *built, struct model *model, uint64_t seed)
{
    char *path = path_join(built->tree, built->links.items[0].paths.items[0]);
    struct error err;
    AUTO_CLOSE int fd = file_create_anew(path, 0700, &err);
    assert_true(model_write(model, seed, fd));
    return path;
}

/* Each round of learning compares one layout with the linker's. */
static void expect_learned(const char *linker, const char *script)
{
    need_x86_64_and(linker);
    AUTO(built) built = build_with(linker, script);
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        AUTO(learning) learning = learn(&built, seed);
        if (learning.why_not)
            fail_msg("%s: %s: %s", linker, script, note_detail(learning.why_not, "message"));
        free(place(&built, &learning.model, seed));
        AUTO_FREE char *printed = run_in(built.tree, "./prog");
        assert_string_equal(printed, built.printed);
    }
}

#define PLAIN "$CC $LINK -o prog main.c work.c stub.s"

static void expect_all_learned(const char *linker)
{
    static const char *const scripts[] = {
        "$CC -fno-pie -fcf-protection -c work.c stub.s; ar rcs all.a work.o stub.o\n"
        "$CC $LINK -no-pie -o prog main.c all.a -Wl,--gc-sections",
        "$CC $LINK -shared -fPIC -Os -o libwork.so work.c stub.s\n"
        "$CC -o prog main.c -L. -lwork -Wl,-rpath,$PWD",
        PLAIN " -static",
        "$CC $LINK -o prog main.cc work.c stub.s -lstdc++ -rdynamic -s",
    };
    for (size_t i = 0; i < COUNT_OF(scripts); i++)
        expect_learned(linker, scripts[i]);
}

TEST(gnu_lds_links_are_learned)
{
    expect_all_learned("ld.bfd");
}

TEST(llds_links_are_learned)
{
    expect_all_learned("ld.lld");
}

TEST(molds_links_are_learned)
{
    expect_all_learned("ld.mold");
}

TEST(a_link_with_lto_sframe_and_packed_relocations_is_learned)
{
    expect_learned("ld.bfd", PLAIN " -flto -Wa,--gsframe -Wl,-z,pack-relative-relocs,-z,now");
}

TEST(a_static_link_after_lto_is_learned_from_the_code_that_runs)
{
    need_x86_64_and("ld.bfd");
    AUTO(built) built = build_with("ld.bfd", PLAIN " -flto -static");
    AUTO(learning) learning = learn(&built, 0);
    AUTO_FREE char *path = path_join(built.tree, "prog");
    AUTO(image) image = IMAGE_INIT;
    struct error err;
    assert_true(image_open(&image, path, &err));
    AUTO_FREE char *hash = image_code_hash(&image);
    assert_string_equal(learning.model.facts.code_sha256, hash);
}

TEST(several_output_sections_of_code_are_learned)
{
    expect_learned("ld.lld", PLAIN " -Wl,-z,keep-text-section-prefix");
}

TEST(a_rust_program_is_learned)
{
    need_x86_64_and("rustc");
    expect_learned("ld.bfd", "rustc -O -o prog main.rs -Clink-arg=$LINK -Clink-arg=-fuse-ld=bfd");
}

static uint64_t address_of(const char *path, const char *name)
{
    AUTO_FREE char *script = xasprintf("nm %s | sed -n 's/ . %s$//p'", path, name);
    AUTO_FREE char *hex = run_in("/", script);
    return strtoull(hex, NULL, 16);
}

TEST(data_lies_alike_in_its_page_however_long_the_code_is)
{
    static const char *const scripts[] = {PLAIN, PLAIN " -fno-omit-frame-pointer -O1"};
    need_x86_64_and("ld.lld");
    uint64_t offsets[COUNT_OF(scripts)];
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        AUTO(built) built = build_with("ld.lld", scripts[i]);
        AUTO(learning) learning = learn(&built, 0);
        AUTO_FREE char *path = place(&built, &learning.model, i);
        offsets[i] = address_of(path, "table") % PAGE;
    }
    assert_int_equal(offsets[0], offsets[1]);
}

TEST(functions_are_located_and_fall_evenly_in_a_line_and_a_page)
{
    enum { DRAWS = 4000 };
    need_x86_64_and("ld.bfd");
    AUTO(built) built = build_with("ld.bfd", PLAIN);
    AUTO(learning) learning = learn(&built, 0);
    struct model *model = &learning.model;
    AUTO_FREE char *original = link_original(built.links.items, 0);
    /* f11 is aligned to more than a quarter of a line, and f12 follows it. */
    assert_null(model_find_scattered(model, address_of(original, "f11")));
    assert_null(model_find_scattered(model, address_of(original, "f12")));
    assert_null(model_find_scattered(model, address_of(original, "f3") + 1));
    const struct block *f3 = model_find_scattered(model, address_of(original, "f3")),
                       *f4 = model_find_scattered(model, address_of(original, "f4"));
    assert_non_null(f3);
    assert_non_null(f4);
    AUTO_FREE char *path = place(&built, model, 7);
    assert_int_equal(model_locate(model, 7, f3), address_of(path, "f3"));
    double in_line[4] = {0}, in_page[4] = {0}, gaps[4] = {0};
    for (uint64_t seed = 0; seed < DRAWS; seed++) {
        uint64_t address = model_locate(model, seed, f3);
        uint64_t gap =
            model_locate(model, seed, f4) - address - (f4->default_address - f3->default_address);
        assert_true(gap < 64 && gap % 16 == 0);
        in_line[address / 16 % 4]++;
        in_page[address / 1024 % 4]++;
        gaps[gap / 16]++;
    }
    for (size_t i = 0; i < 4; i++) {
        assert_near(in_line[i] / DRAWS, 0.25, 0.03);
        assert_near(in_page[i] / DRAWS, 0.25, 0.03);
        assert_near(gaps[i] / DRAWS, 0.25, 0.03);
    }
}

/* Puts a script around the link's linker, which counts its calls and then runs @afterwards. */
static void wrap_linker(struct built *built, const char *afterwards)
{
    struct strlist *argv = &built->links.items[0].argv;
    AUTO_FREE char *script = xasprintf("#!/bin/sh\nprintf x >>%s/calls\nld.bfd \"$@\"\n"
                                       "for output; do :; done\n%s\n",
                                       built->scratch.dir, afterwards);
    string_replace(&argv->items[0], path_join(built->scratch.dir, "wrapper"));
    struct error err;
    assert_true(file_write_script(argv->items[0], script, &err));
}

/* Learns once more, and returns how many real links that took. */
static size_t count_links(const struct built *built, const char *failure_code)
{
    AUTO(learning) learning = learn(built, 1);
    assert_true(failure_code ? note_is(learning.why_not, failure_code) : !learning.why_not);
    assert_true(!learning.model.base == !!failure_code);
    AUTO_FREE char *calls = run_in(built->scratch.dir, "cat calls; rm calls");
    return strlen(calls);
}

TEST(a_kept_model_takes_one_link_and_a_damaged_or_wrong_one_is_learned_again)
{
    need_x86_64_and("ld.bfd");
    AUTO(built) built = build_with("ld.bfd", PLAIN);
    const char *folder = built.links.items[0].folder;
    wrap_linker(&built, "");
    assert_int_equal(count_links(&built, NULL), 5);
    assert_int_equal(count_links(&built, NULL), 1);
    free(run_in(folder, "truncate -s -1 layouts"));
    assert_int_equal(count_links(&built, NULL), 5);
    free(run_in(folder, "printf damage | dd of=layouts bs=1 seek=200 conv=notrunc"));
    assert_int_equal(count_links(&built, NULL), 5);
    wrap_linker(&built, "printf newer >>$output");
    assert_int_equal(count_links(&built, NULL), 1 + 5);
}

TEST(a_link_that_changes_in_other_ways_is_not_learned)
{
    need_x86_64_and("ld.bfd");
    AUTO(built) built = build_with("ld.bfd", PLAIN);
    wrap_linker(&built, "cksum <$output | head -c 4 >>$output");
    assert_int_equal(count_links(&built, CODE_NOT_LEARNED), 5);
    /* Only the check's link, which is the fourth with a folder of its own, differs by one byte. */
    wrap_linker(&built, "case $output in */3/*/output) printf a;; *) printf b;; esac >>$output");
    assert_int_equal(count_links(&built, CODE_LEARNED_WRONG), 5);
    AUTO_FREE char *kept = path_join(built.links.items[0].folder, "layouts");
    assert_false(path_exists(kept));
}

int main(int argc, char **argv)
{
    if (argc > 2) {
        AUTO_FREE char *source = path_join(argv[1], "src/work.c");
        struct stat first = {0};
        stat(source, &first);
        const struct link_setting setting = {argv[1], argv[1], .started_s = (double)first.st_mtime};
        int status;
        struct error err;
        return link_capture(argv[1], &setting, argv + 2, &status, &err) ? status : 1;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gnu_lds_links_are_learned),
        cmocka_unit_test(llds_links_are_learned),
        cmocka_unit_test(molds_links_are_learned),
        cmocka_unit_test(a_link_with_lto_sframe_and_packed_relocations_is_learned),
        cmocka_unit_test(a_static_link_after_lto_is_learned_from_the_code_that_runs),
        cmocka_unit_test(several_output_sections_of_code_are_learned),
        cmocka_unit_test(a_rust_program_is_learned),
        cmocka_unit_test(data_lies_alike_in_its_page_however_long_the_code_is),
        cmocka_unit_test(functions_are_located_and_fall_evenly_in_a_line_and_a_page),
        cmocka_unit_test(a_kept_model_takes_one_link_and_a_damaged_or_wrong_one_is_learned_again),
        cmocka_unit_test(a_link_that_changes_in_other_ways_is_not_learned),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
