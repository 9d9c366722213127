#include "harness/suite/bundled_inputs.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/base/file.h"
#include "analysis/base/hash.h"
#include "analysis/base/secrets.h"
#include "analysis/base/text.h"
#include "analysis/decide/ticket_context.h"
#include "harness/files/redact.h"
#include "harness/suite/files.h"
#include "harness/suite/unpack.h"

#define QUOTES "'\"\\"
#define GLOB_SIGNS "*?[{$"
#define WORD_ENDS " \t\n;&|<>(),:"

char *bundled_inputs_folder(const char *dir)
{
    AUTO_FREE char *real = realpath(dir, NULL);
    AUTO_FREE char *folder = real ? xasprintf("%s" BUNDLE_INPUTS_SUFFIX, real) : NULL;
    return folder && path_is_dir(folder) ? xstrdup(folder) : NULL;
}

char *input_record_path(const struct input_record *file)
{
    AUTO_FREE char *path = secrets_restore(file->path);
    const char *rest = strchr(path, '/');
    bool is_whole = *path == '/' || path_within(path, "~") || path_below(path, "$SUITE");
    return is_whole && (!rest || !rest[1] || suite_file_name_is_valid(rest + 1)) ? xstrdup(path)
                                                                                 : NULL;
}

/* The length of the words at @text that stand for the home folder, or 0. */
static size_t home_length(const char *text)
{
    static const char *const spellings[] = {"${HOME?hidden}", "${HOME}", "$HOME", "~"};
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        const char *rest = text_after(text, spellings[i]);
        if (rest && rest[strspn(rest, QUOTES)] == '/')
            return strlen(spellings[i]);
    }
    return 0;
}

/* Whether the path at @text is a file or folder below @top, or would be made in such a folder. The
 * path may end at any sign that ends a word, since nothing here tells how it is quoted. */
static bool leads_into(const char *text, const char *top, const char *original_top)
{
    AUTO(strbuf) path = {0};
    for (const char *at = text; path.length < PATH_MAX; at++) {
        bool is_glob = *at && strchr(GLOB_SIGNS, *at);
        if (is_glob || strchr(WORD_ENDS, *at)) {
            AUTO_FREE char *bundled =
                xasprintf("%s%s%s", top, strbuf_text(&path), is_glob ? "*" : "");
            AUTO_FREE char *parent = path_dir(bundled);
            AUTO_FREE char *original = xasprintf("%s%s", original_top, parent + strlen(top));
            bool is_output = *original && !path_exists(original);
            if ((path.length > 1 && path_exists(bundled)) ||
                ((is_glob || is_output) && *original && path_is_dir(parent)))
                return true;
        }
        if (!*at || *at == '\n')
            break;
        if (!strchr(QUOTES, *at))
            strbuf_putc(&path, *at);
    }
    return false;
}

static bool starts_word(const char *text, const char *at)
{
    while (at > text && strchr(QUOTES, at[-1]))
        at--;
    return at == text || strchr(WORD_ENDS "=@", at[-1]);
}

static char *redirect_paths(const char *text, const char *inputs)
{
    const char *own_home = getenv("HOME");
    struct strbuf out = {0};
    for (const char *at = text; *at;) {
        size_t home = home_length(at);
        AUTO_FREE char *top = path_join(inputs, home ? "home" : "root");
        bool moves = (home || *at == '/') && starts_word(text, at) &&
                     leads_into(at + home, top, home && own_home ? own_home : "");
        if (moves) {
            strbuf_puts(&out, top);
            at += home;
        }
        strbuf_putc(&out, *at++);
    }
    return strbuf_take(&out);
}

static bool redirect_value(const json *value, const char *inputs, struct error *err)
{
    const char *text = json_as_string(value);
    AUTO_FREE char *moved = text ? redirect_paths(text, inputs) : NULL;
    if (!text || text_equal(moved, text))
        return true;
    if (strpbrk(inputs, QUOTES GLOB_SIGNS WORD_ENDS "`#"))
        return error_set(err,
                         "the study's commands must name %s, which they cannot with a space or a "
                         "shell's sign in it (unpack the bundle in another folder)",
                         inputs);
    json_change_string((json *)value, moved);
    return true;
}

bool bundled_inputs_redirect(json *recipe, const char *inputs, struct error *err)
{
    static const char *const commands[] = {"setup", "server", "ready", "run", "stdin"};
    const json *target = recipe_target(recipe);
    const char *workdir = recipe_workdir(recipe);
    AUTO_FREE char *whole = workdir ? secrets_restore(workdir) : NULL;
    AUTO_FREE char *place = whole ? input_bundled_path(whole, "") : NULL;
    AUTO_FREE char *folder = place ? path_join(inputs, place) : NULL;
    if (folder && path_is_dir(folder))
        json_replace((json *)target, "workdir", json_string(folder));
    bool ok = true;
    JSON_EACH (workload, json_get(target, "workloads")) {
        for (size_t i = 0; i < COUNT_OF(commands); i++)
            ok = ok && redirect_value(json_get(workload, commands[i]), inputs, err);
        JSON_EACH (variable, json_get(workload, "env"))
            ok = ok && redirect_value(variable, inputs, err);
    }
    return ok;
}

static bool has_hash(const char *path, const char *sha256)
{
    AUTO_FREE char *hex = NULL;
    struct error unreadable;
    return sha256 && path_is_file(path) && hash_of_file(path, &hex, &unreadable) &&
           text_equal(hex, sha256);
}

/* The recipe holds only the small ones of the files beside its suite. */
static bool copy_beside_suite(const char *from, const char *to, const struct input_record *file,
                              struct error *err)
{
    AUTO_FREE char *folder = path_dir(to);
    if (file->kind == INPUT_FOLDER)
        return dir_create(to, err);
    return !from || !path_is_file(from) || has_hash(to, file->sha256) ||
           text_equal(path_base(to), UNPACKED_SUITE_FILE) ||
           (dir_create(folder, err) && file_copy(from, to, err));
}

/* What is checked, and where. */
struct check {
    const struct target *target;
    const struct workload *workload;
    const char *inputs;
    struct strlist *missed;
    bool same; /* all inputs so far are known to be the original's */
};

/* Whether the commands can find the file at @bundled. If only a script knows its full path, they
 * look for it where its author had it. */
static bool is_reached(const struct check *check, const char *bundled)
{
    const struct workload *own = check->workload;
    AUTO(strlist) texts = {0};
    const char *const commands[] = {own->setup, own->server, own->ready, own->run, own->input};
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        strlist_add(&texts, commands[i] ? commands[i] : "");
    strlist_extend(&texts, &own->env);
    AUTO_FREE char *all = strlist_join(&texts, "\n");
    const char *workdir = check->target->workdir;
    return strstr(all, check->inputs) ||
           (workdir && (path_within(bundled, workdir) || strstr(all, "../")));
}

static bool check_file(struct check *check, const struct input_record *file, struct error *err)
{
    AUTO_FREE char *stored = input_record_path(file);
    if (!stored)
        return error_set(err, "'%s' is no path of an input", file->path);
    const char *in_suite = path_below(stored, "$SUITE");
    AUTO_FREE char *place = input_bundled_path(stored, check->target->name);
    AUTO_FREE char *bundled =
        check->inputs && file->kind != INPUT_SYSTEM ? path_join(check->inputs, place) : NULL;
    AUTO_FREE char *path = in_suite ? path_join(check->target->dir, in_suite)
                           : bundled && is_reached(check, bundled) ? xstrdup(bundled)
                                                                   : redact_restore_home(stored);
    if (in_suite && !copy_beside_suite(bundled, path, file, err))
        return false;
    if (file->kind == INPUT_FOLDER || has_hash(path, file->sha256))
        return true;
    check->same = false;
    /* The recipe's own note names what it lacks beside its suite. */
    if ((in_suite && !bundled) || (path_exists(path) && !file->sha256))
        return true;
    AUTO_FREE char *remedy =
        xasprintf(" (get it from %s, and put it at %s)",
                  bundled && has_hash(bundled, file->sha256) ? bundled : "the study's author",
                  in_suite ? bundled : path);
    AUTO_FREE char *sentence = xasprintf("%s: its input %s %s%s", check->target->name, file->path,
                                         path_exists(path) ? "differs here" : "is not here",
                                         file->kind == INPUT_SYSTEM ? "" : remedy);
    strlist_add_unique(check->missed, sentence);
    return true;
}

bool bundled_inputs_check(struct target *target, const struct target_record *record,
                          const char *inputs, struct strlist *missed, struct error *err)
{
    for (size_t w = 0; w < target->workload_count; w++) {
        struct workload *workload = &target->workloads[w];
        const struct workload_record *stored = target_find_workload(record, workload->name);
        const struct input_list *list = stored ? stored->inputs : NULL;
        /* Without a bundle, the files beside a suite are only those that its recipe holds. */
        bool knows_all = list && !list->incomplete && (inputs || target->workdir);
        struct check check = {target, workload, inputs, missed, knows_all};
        for (size_t i = 0; list && i < list->count; i++)
            if (!check_file(&check, &list->files[i], err))
                return false;
        if (check.same)
            string_replace(&workload->same_as, xstrdup(stored->definition_sha256));
    }
    return true;
}
