#include "harness/builder/toolchain.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/base/embed.h"
#include "analysis/base/file.h"
#include "analysis/base/hash.h"
#include "analysis/base/text.h"
#include "harness/process/env.h"
#include "harness/tool/command.h"

EMBED(link_probe_script, "harness/builder/link_probe.sh");

/* The flags of Fedora 41 and Ubuntu 24.04, without those for warnings and frame pointers. */
static const char *const flag_sets[] = {
    [FLAG_SET_NONE] = "",
    [FLAG_SET_FEDORA] = "-flto=auto -ffat-lto-objects -fexceptions -g -pipe "
                        "-Wp,-U_FORTIFY_SOURCE,-D_FORTIFY_SOURCE=3 -Wp,-D_GLIBCXX_ASSERTIONS "
                        "-fstack-protector-strong -mtune=generic -fasynchronous-unwind-tables "
                        "-fstack-clash-protection -fcf-protection -mbranch-protection=standard "
                        "-fPIE -pie -mtls-dialect=gnu2 -Wl,-z,relro -Wl,--as-needed "
                        "-Wl,-z,pack-relative-relocs -Wl,-z,now",
    [FLAG_SET_UBUNTU] = "-g -flto=auto -ffat-lto-objects -Wp,-U_FORTIFY_SOURCE,-D_FORTIFY_SOURCE=3 "
                        "-fstack-protector-strong -fstack-clash-protection -fcf-protection "
                        "-mbranch-protection=standard -Wl,-Bsymbolic-functions -Wl,-z,relro",
};

/* In a clean root, the user's PATH and other variables do not apply. */
static struct strlist environment_of(const struct toolchain *toolchain)
{
    struct strlist env = {0};
    if (view_is_plain(toolchain->view))
        env_inherit(&env);
    else
        strlist_add(&env, "PATH=" SYSTEM_PATH);
    return env;
}

static char *find_program(const struct toolchain *toolchain, const char *dir, const char *name)
{
    AUTO(strlist) env = environment_of(toolchain);
    return view_find_program(toolchain->view, &env, dir, name);
}

bool toolchain_run(const struct toolchain *toolchain, const char *const *argv, char **output,
                   struct error *err)
{
    AUTO(strlist) env = environment_of(toolchain);
    return command_run(
        &(struct command){argv, .env = &env, .output = output, .view = toolchain->view}, err);
}

/* Returns what @program prints, or NULL if it fails. */
static char *ask(const struct toolchain *toolchain, const char *program, const char *option)
{
    char *answer = NULL;
    struct error ignored;
    toolchain_run(toolchain, ARGV(program, option), &answer, &ignored);
    return answer;
}

bool toolchain_helper(char **path, const struct toolchain *toolchain, const char *name,
                      struct error *err)
{
    AUTO_FREE char *option = xasprintf("-print-prog-name=%s", name);
    AUTO_FREE char *answer = NULL;
    if (!toolchain_run(toolchain, ARGV(toolchain->cc, option), &answer, err))
        return error_context(err, "cannot ask the compiler for its %s", name);
    *path = find_program(toolchain, NULL, answer);
    return true;
}

/* gcc-12 becomes g++-12, and clang becomes clang++. One beside the C compiler is preferred. */
static char *find_cxx(const struct toolchain *toolchain)
{
    const char *cc = toolchain->cc;
    static const char *const forms[][2] = {{"clang", "clang++"}, {"gcc", "g++"}, {"cc", "c++"}};
    const char *base = path_base(cc);
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        if (!strstr(base, forms[i][0]))
            continue;
        AUTO_FREE char *name = text_replace(base, forms[i][0], forms[i][1]);
        AUTO_FREE char *sibling = xasprintf("%.*s%s", (int)(base - cc), cc, name);
        char *found = find_program(toolchain, NULL, sibling);
        return found ? found : find_program(toolchain, NULL, name);
    }
    return NULL;
}

bool toolchain_accepts(const struct toolchain *toolchain, const char *const *flags,
                       struct error *err)
{
    AUTO(strlist) argv = {0};
    STRLIST_ADD(&argv, toolchain->cc, "-S", "-o", "/dev/null", "-x", "c", "/dev/null");
    strlist_add_all(&argv, flags);
    return toolchain_run(toolchain, (const char *const *)argv.items, NULL, err);
}

bool toolchain_links(const struct toolchain *toolchain, const char *const *flags, struct error *err)
{
    AUTO(strlist) argv = {0};
    STRLIST_ADD(&argv, "sh", "-ec", link_probe_script, "sh", toolchain->cc);
    strlist_add_all(&argv, flags);
    return toolchain_run(toolchain, (const char *const *)argv.items, NULL, err);
}

char *toolchain_find_bolt(void)
{
    enum { OLDEST_VERSION = 15, NEWEST_VERSION = 40 };
    AUTO_FREE char *found = env_find_program(NULL, NULL, "llvm-bolt");
    for (int version = NEWEST_VERSION; !found && version >= OLDEST_VERSION; version--) {
        AUTO_FREE char *name = xasprintf("llvm-bolt-%d", version);
        found = env_find_program(NULL, NULL, name);
    }
    return found ? realpath(found, NULL) : NULL;
}

static void add_stamp(struct hash *hash, char *owned_path)
{
    AUTO_FREE char *path = owned_path;
    AUTO_FREE char *stamp = path ? path_stamp(path) : NULL;
    hash_add_text(hash, stamp);
}

static char *identify(const struct toolchain *toolchain, struct error *err)
{
    static const char *const helpers[] = {"cc1", "cc1plus", "as", "ld"};
    static const char *const tools[] = {"make", "cmake", "meson", "ninja"};
    struct hash hash;
    hash_init(&hash);
    hash_add_text(&hash, toolchain->version);
    /* A root never changes, and its folder is named after all that it was made of. */
    if (!view_is_plain(toolchain->view)) {
        hash_add_text(&hash, toolchain->cc);
        hash_add_text(&hash, toolchain->cxx);
        hash_add_text(&hash, path_base(toolchain->view->root));
        return hash_finish(&hash);
    }
    add_stamp(&hash, xstrdup(toolchain->cc));
    add_stamp(&hash, xstrdup(toolchain->cxx));
    for (size_t i = 0; i < COUNT_OF(helpers); i++) {
        char *helper = NULL;
        if (!toolchain_helper(&helper, toolchain, helpers[i], err))
            return NULL;
        add_stamp(&hash, helper);
    }
    for (size_t i = 0; i < COUNT_OF(tools); i++)
        add_stamp(&hash, find_program(toolchain, NULL, tools[i]));
    return hash_finish(&hash);
}

static bool builds_rust(const struct target *target)
{
    return target->build && text_fits("?(*[!a-z_/.-])@(cargo|rustc) *", target->build);
}

static bool find_rust(struct toolchain *toolchain, const struct target *target, struct error *err)
{
    toolchain->rustc = find_program(toolchain, NULL, "rustc");
    if (!builds_rust(target) && !(toolchain->rustc && target->root))
        return true;
    toolchain->rust_version =
        toolchain->rustc ? ask(toolchain, toolchain->rustc, "--version") : NULL;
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
    toolchain->cc = find_program(toolchain, target->dir, name);
    if (!toolchain->cc)
        return error_set(err,
                         "the compiler '%s' is not installed (install it, or give --compiler "
                         "a program without flags)",
                         name);
    toolchain->cxx = cxx ? find_program(toolchain, target->dir, cxx) : find_cxx(toolchain);
    if (cxx && !toolchain->cxx)
        return error_set(
            err, "the C++ compiler '%s' is not installed (install it, or change 'cxx')", cxx);
    toolchain->version = ask(toolchain, toolchain->cc, "--version");
    toolchain->triplet = ask(toolchain, toolchain->cc, "-dumpmachine");
    if (!toolchain->version || !toolchain->triplet)
        return error_set(
            err, "'%s' does not answer like GCC or Clang (name another with --compiler)", name);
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
    /* A flag set covers several architectures, and a compiler refuses the others' flags. */
    AUTO(strlist) set = {0};
    strlist_split(&set, flag_sets[target->flag_set], " ");
    for (size_t i = 0; i < set.count; i++)
        if (toolchain_links(toolchain, ARGV("-O2", "-Werror", set.items[i]), err))
            strlist_add(&toolchain->set_flags, set.items[i]);
    toolchain->identity = identify(toolchain, err);
    return toolchain->identity != NULL;
}

bool toolchains_get(struct toolchains *known, const struct toolchain **toolchain,
                    const struct target *target, const struct systems *systems,
                    const char *compiler, const char *cxx, struct error *err)
{
    cxx = compiler || cxx ? cxx : target->cxx;
    compiler = compiler ? compiler : target->compiler;
    AUTO_FREE char *flags = strlist_join(&target->flags, "\n");
    AUTO_FREE char *key =
        xasprintf("%s\n%s\n%s\n%s\n%d %d\n%s", text_or_unknown(systems->build.dir),
                  compiler ? compiler : "", cxx ? cxx : "", compiler || cxx ? target->dir : "",
                  target->flag_set, builds_rust(target), flags);
    if (index_get(&known->places, key) == NOT_INDEXED) {
        struct toolchain *fresh = *ARRAY_PUSH(known->items, known->count) =
            xcalloc(1, sizeof(*fresh));
        fresh->view = &systems->building;
        if (!probe(fresh, target, compiler, cxx, err))
            return error_context(err, "%s:%zu", target->file, target->line);
        index_set(&known->places, key, known->count - 1);
    }
    *toolchain = known->items[index_get(&known->places, key)];
    return true;
}

void toolchain_add_packages(struct strlist *packages, const struct target *target,
                            const struct side_facts *facts)
{
    const char *compiler = facts->compiler ? facts->compiler : target->compiler;
    AUTO(strlist) wanted = {0};
    if (target->root && compiler)
        distro_of_root(target->root)->add_compiler(&wanted, compiler, facts->pgo);
    if (builds_rust(target))
        strlist_add(&wanted, "cargo");
    for (size_t i = 0; i < wanted.count; i++)
        strlist_add_unique(packages, wanted.items[i]);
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
