#include "harness/builder/toolchain.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "analysis/base/file.h"
#include "analysis/base/hash.h"
#include "analysis/base/text.h"
#include "harness/builder/flag_set.h"
#include "harness/system/command.h"
#include "harness/system/env.h"

char *toolchain_helper(const struct toolchain *toolchain, const char *name)
{
    AUTO_FREE char *option = xasprintf("-print-prog-name=%s", name);
    AUTO_FREE char *answer = command_output(ARGV(toolchain->cc, option));
    return answer ? env_find_program(NULL, NULL, answer) : NULL;
}

/* gcc-12 becomes g++-12, clang becomes clang++; the one beside the C compiler comes first. */
static char *find_cxx(const char *cc)
{
    static const char *const forms[][2] = {{"clang", "clang++"}, {"gcc", "g++"}, {"cc", "c++"}};
    const char *base = path_base(cc);
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        if (!strstr(base, forms[i][0]))
            continue;
        AUTO_FREE char *name = text_replace(base, forms[i][0], forms[i][1]);
        AUTO_FREE char *sibling = xasprintf("%.*s%s", (int)(base - cc), cc, name);
        char *found = env_find_program(NULL, NULL, sibling);
        return found ? found : env_find_program(NULL, NULL, name);
    }
    return NULL;
}

bool toolchain_accepts(const struct toolchain *toolchain, const char *const *flags,
                       struct error *err)
{
    AUTO(strlist) argv = {0};
    STRLIST_ADD(&argv, toolchain->cc, "-S", "-o", "/dev/null", "-x", "c", "/dev/null");
    strlist_add_all(&argv, flags);
    return command_run(&(struct command){.argv = (const char *const *)argv.items}, err);
}

bool toolchain_links(const struct toolchain *toolchain, const char *const *flags, struct error *err)
{
    static const char script[] =
        "dir=$(mktemp -d); trap 'rm -r \"$dir\"' EXIT; cd \"$dir\"\n"
        "printf '#include <string.h>\\nint main(void) { return 0; }\\n' >probe.c\n"
        "\"$@\" probe.c";
    AUTO(strlist) argv = {0};
    STRLIST_ADD(&argv, "sh", "-ec", script, "sh", toolchain->cc);
    strlist_add_all(&argv, flags);
    return command_run(&(struct command){.argv = (const char *const *)argv.items}, err);
}

static void add_stamp(struct hash *hash, char *owned_path)
{
    AUTO_FREE char *path = owned_path;
    AUTO_FREE char *stamp = path ? path_stamp(path) : NULL;
    hash_add_text(hash, stamp);
}

static char *identify(const struct toolchain *toolchain)
{
    static const char *const helpers[] = {"cc1", "cc1plus", "as", "ld"};
    static const char *const tools[] = {"make", "cmake", "meson", "ninja"};
    struct hash hash;
    hash_init(&hash);
    hash_add_text(&hash, toolchain->version);
    add_stamp(&hash, xstrdup(toolchain->cc));
    add_stamp(&hash, xstrdup(toolchain->cxx));
    for (size_t i = 0; i < COUNT_OF(helpers); i++)
        add_stamp(&hash, toolchain_helper(toolchain, helpers[i]));
    for (size_t i = 0; i < COUNT_OF(tools); i++)
        add_stamp(&hash, env_find_program(NULL, NULL, tools[i]));
    return hash_finish(&hash);
}

static bool builds_rust(const struct target *target)
{
    return target->build && text_fits("?(*[!a-z_/.-])@(cargo|rustc) *", target->build);
}

static bool find_rust(struct toolchain *toolchain, const struct target *target, struct error *err)
{
    toolchain->rustc = env_find_program(NULL, NULL, "rustc");
    if (!builds_rust(target))
        return true;
    toolchain->rust_version =
        toolchain->rustc ? command_output(ARGV(toolchain->rustc, "--version")) : NULL;
    if (!toolchain->rust_version)
        return error_set(err, "rustc is not installed: install cargo and rustc");
    string_replace(&toolchain->version,
                   xasprintf("%s with %s", toolchain->rust_version, toolchain->version));
    return true;
}

static bool probe(struct toolchain *toolchain, const struct target *target, const char *compiler,
                  const char *cxx, struct error *err)
{
    const char *name = compiler ? compiler : "cc";
    toolchain->cc = env_find_program(NULL, target->dir, name);
    if (!toolchain->cc)
        return error_set(err,
                         "the compiler '%s' is not installed (install it, or set 'compiler' "
                         "to a program without flags)",
                         name);
    toolchain->cxx = cxx ? env_find_program(NULL, target->dir, cxx) : find_cxx(toolchain->cc);
    if (cxx && !toolchain->cxx)
        return error_set(
            err, "the C++ compiler '%s' is not installed (install it, or change 'cxx')", cxx);
    toolchain->version = command_output(ARGV(toolchain->cc, "--version"));
    toolchain->triplet = command_output(ARGV(toolchain->cc, "-dumpmachine"));
    if (!toolchain->version || !toolchain->triplet)
        return error_set(err, "'%s' does not answer like GCC or Clang (change 'compiler')", name);
    toolchain->version[strcspn(toolchain->version, "\n")] = '\0';
    toolchain->is_clang = strstr(toolchain->version, "clang") != NULL;
    /* A header named by -include may lie in the source, which is not here yet. */
    if (target->flags.count && !strlist_has(&target->flags, "-include") &&
        !toolchain_accepts(toolchain, (const char *const *)target->flags.items, err))
        return error_context(err, "the compiler refuses the 'flags'");
    toolchain->takes_leaf_flag =
        toolchain_accepts(toolchain, ARGV("-Werror", "-mno-omit-leaf-frame-pointer"), err);
    if (!find_rust(toolchain, target, err))
        return false;
    flag_set_add(&toolchain->set_flags, target->flag_set, toolchain);
    toolchain->identity = identify(toolchain);
    return true;
}

bool toolchains_get(struct toolchains *known, const struct toolchain **toolchain,
                    const struct target *target, const char *compiler, const char *cxx,
                    struct error *err)
{
    cxx = compiler || cxx ? cxx : target->cxx;
    compiler = compiler ? compiler : target->compiler;
    AUTO_FREE char *flags = strlist_join(&target->flags, "\n");
    AUTO_FREE char *key =
        xasprintf("%s\n%s\n%s\n%d %d\n%s", compiler ? compiler : "", cxx ? cxx : "",
                  compiler || cxx ? target->dir : "", target->flag_set, builds_rust(target), flags);
    if (index_get(&known->places, key) == NOT_INDEXED) {
        struct toolchain *fresh = *ARRAY_PUSH(known->items, known->count) =
            xcalloc(1, sizeof(*fresh));
        if (!probe(fresh, target, compiler, cxx, err))
            return error_context(err, "%s:%zu", target->file, target->line);
        index_set(&known->places, key, known->count - 1);
    }
    *toolchain = known->items[index_get(&known->places, key)];
    return true;
}

void toolchains_release(struct toolchains *known)
{
    for (size_t i = 0; i < known->count; i++) {
        struct toolchain *toolchain = known->items[i];
        free(toolchain->cc);
        free(toolchain->cxx);
        free(toolchain->version);
        free(toolchain->triplet);
        free(toolchain->identity);
        free(toolchain->rustc);
        free(toolchain->rust_version);
        strlist_release(&toolchain->set_flags);
        free(toolchain);
    }
    free(known->items);
    index_release(&known->places);
}
