#include "harness/shim/compile_cache.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/inspect/object_code.h"
#include "harness/process/clock.h"
#include "harness/shim/compile_store.h"
#include "harness/shim/compile_watch.h"
#include "harness/shim/debug_flags.h"
#include "harness/tool/command.h"
#include "harness/tool/words.h"

/* Raise it when a result of an older fpab can no longer be used. */
#define RESULT_FORMAT "1"

const struct record_type compile_cache_type =
    RECORD_TYPE(compile_cache, FIELD(compile_cache, folder, STRING),
                FIELD(compile_cache, salt, STRING), FIELD(compile_cache, is_traced, BOOL));

/* A request, while it is being served. */
struct attempt {
    const struct compile_cache *cache;
    const struct compile_request *request;
    const char *name;    /* of the workspace */
    struct strlist args; /* the command, with response files written out */
    char *key;
    bool tokens_name_workspace; /* the preprocessor has shown that already */
};

static void attempt_release(struct attempt *attempt)
{
    strlist_release(&attempt->args);
    free(attempt->key);
}

/* Standard input is not in a footprint. A plugin can do anything, profiles must be seen to be read,
 * and the rest write times, share files between runs, or hash the source's path. */
static bool can_be_cached(const struct strlist *args)
{
    static const char *const starts[] = {
        "-fplugin",       "-fpass-plugin",   "-load",         "-fprofile",
        "-fauto-profile", "-fcs-profile",    "-fbranch-prob", "-coverage",
        "--coverage",     "-ftest-coverage", "-fsanitize",    "-fmodule",
        "-ftime-",        "-fmem-report",    "-time",         "-funique-internal"};
    for (size_t i = 1; i < args->count; i++) {
        const char *arg = args->items[i];
        if (text_equal(arg, "-") || text_equal(arg, "-o-") || strstr(arg, "__DATE__") ||
            strstr(arg, "__TIME"))
            return false;
        for (size_t j = 0; j < COUNT_OF(starts); j++)
            if (text_starts_with(arg, starts[j]))
                return false;
    }
    return true;
}

/* These differ from build to build, and tell a compiler nothing. A run that wants the date is never
 * kept, whether it comes from the clock or from SOURCE_DATE_EPOCH. */
static bool is_incidental(const char *variable)
{
    static const char *const names[] = {"_",
                                        "OLDPWD",
                                        "SHLVL",
                                        "MAKEFLAGS",
                                        "MFLAGS",
                                        "MAKELEVEL",
                                        "JOBS",
                                        "NPROC",
                                        "FAKEROOTKEY",
                                        "RPM_BUILD_NCPUS",
                                        "DEB_BUILD_OPTIONS",
                                        "SOURCE_DATE_EPOCH",
                                        "CARGO_MAKEFLAGS",
                                        "GIT_CEILING_DIRECTORIES",
                                        NULL};
    AUTO_FREE char *name = xstrndup(variable, strcspn(variable, "="));
    return text_index(name, names) >= 0;
}

/* The source is in the footprint too. Here it keeps a file's versions from sharing their slots. */
static char *make_key(const struct attempt *attempt)
{
    AUTO_FREE char *cwd = getcwd(NULL, 0);
    AUTO_FREE char *source =
        path_is_file(attempt->request->source) ? file_peek(attempt->request->source) : NULL;
    if (!cwd || !source)
        return NULL;
    AUTO(strlist) parts = {0};
    for (char **variable = environ; *variable; variable++)
        if (!is_incidental(*variable))
            strlist_add(&parts, *variable);
    strlist_sort(&parts);
    STRLIST_ADD(&parts, "", RESULT_FORMAT, attempt->cache->salt, cwd, source);
    strlist_extend(&parts, attempt->request->command);
    struct hash hash;
    hash_init(&hash);
    for (size_t i = 0; i < parts.count; i++)
        footprint_hash_text(&hash, parts.items[i], attempt->request->workspace);
    return hash_finish(&hash);
}

static size_t count_in(const void *bytes, size_t length, const char *name)
{
    size_t count = 0;
    const char *end = (const char *)bytes + length;
    for (const char *at = bytes; (at = memmem(at, (size_t)(end - at), name, strlen(name))); at++)
        count++;
    return count;
}

static bool lists_dependencies(const struct strlist *args, const char *output)
{
    if (strlist_has(args, "-M") || strlist_has(args, "-MM"))
        return true;
    const char *name = path_base(output);
    for (size_t i = 1; i < args->count; i++) {
        const char *arg = args->items[i];
        const char *file = text_fits("-Wp,-M?(M)D,*", arg)         ? strchr(arg + 4, ',') + 1
                           : text_equal(args->items[i - 1], "-MF") ? arg
                                                                   : text_after(arg, "-MF");
        if (file && text_equal(path_base(file), name))
            return true;
    }
    return text_ends_with(name, ".d") && (strlist_has(args, "-MD") || strlist_has(args, "-MMD"));
}

/* Whether @output holds the workspace's name anywhere but in its record of the flags. */
static bool holds_name(const char *output, const char *name)
{
    AUTO(strbuf) bytes = {0};
    AUTO(image) object = IMAGE_INIT;
    struct error unknown;
    if (!file_read(output, &bytes, &unknown))
        return true;
    size_t count = count_in(strbuf_text(&bytes), bytes.length, name);
    if (count && image_open(&object, output, &unknown) && !image_is_linked(&object))
        for (struct section s = {0}; image_next_section(&object, &s);)
            if (s.data && text_equal(s.name, RECORD_SWITCHES_SECTION))
                count -= count_in(s.data->d_buf, s.data->d_size, name);
    return count > 0;
}

/* Debug information has the folder's path, and may be compressed. */
static bool is_tied(const struct attempt *attempt, const struct strlist *outputs)
{
    for (size_t i = 0; i < outputs->count; i++)
        if (!lists_dependencies(&attempt->args, outputs->items[i]) &&
            holds_name(outputs->items[i], attempt->name))
            return true;
    return attempt->tokens_name_workspace || debug_flags_ask_for_any(&attempt->args);
}

/* Folders to search matter only through the files that are found there. */
static bool arguments_name_workspace(const struct attempt *attempt)
{
    for (size_t i = 0; i < attempt->args.count; i++)
        if (strstr(attempt->args.items[i], attempt->name) &&
            !text_fits("-@([BIL]*|f+([a-z])-prefix-map=*)", attempt->args.items[i]))
            return true;
    return false;
}

/* A string can be cut up into instructions or hashed, so an object without the name proves nothing.
 * Tokens without the name do, unless they ask the compiler for the name of a file. */
static bool tokens_name_workspace(struct attempt *attempt)
{
    if (attempt->tokens_name_workspace)
        return true;
    AUTO_FREE char *tokens =
        command_output((const char *const *)attempt->request->preprocess->items);
    return attempt->tokens_name_workspace = !tokens || strstr(tokens, attempt->name) ||
                                            strstr(tokens, "__builtin_FILE") ||
                                            strstr(tokens, "__builtin_source_location");
}

static void rename_in(char *bytes, size_t length, const char *from, const char *to)
{
    size_t size = strlen(from);
    for (char *at = bytes; at && (at = memmem(at, length - (size_t)(at - bytes), from, size));
         at += size)
        memcpy(at, to, size);
}

/* The output is a new file, as make expects, and so that the build can change it. */
static bool restore_output(const struct compile_result *result, const char *slot, size_t index,
                           const char *old_name, const char *name)
{
    const char *path = result->footprint.outputs.items[index];
    AUTO(strbuf) bytes = {0};
    struct stat info;
    if (!compile_store_read_output(result, slot, index, &bytes) ||
        (lstat(path, &info) == 0 && (!S_ISREG(info.st_mode) || unlink(path) != 0)))
        return false;
    rename_in(bytes.data, bytes.length, old_name, name);
    mode_t mode = *result->checksums.items[index] == 'x' ? 0777 : 0666;
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    bool written = fd >= 0 && fd_write_all(fd, strbuf_text(&bytes), bytes.length);
    return fd >= 0 && close(fd) == 0 && written;
}

static void print_renamed(int fd, char *text, const char *old_name, const char *name)
{
    rename_in(text, strlen(text), old_name, name);
    fd_write_all(fd, text, strlen(text));
}

/* Repeats the @result of the @slot, if that is what the compiler would give now. */
static bool repeat(struct attempt *attempt, struct compile_result *result, const char *slot)
{
    struct footprint *footprint = &result->footprint;
    AUTO_FREE char *made_in = xstrdup(footprint->workspace);
    const char *old_name = path_base(made_in);
    bool moves = !text_equal(old_name, attempt->name);
    if ((moves && result->is_tied) || strlen(old_name) != strlen(attempt->name))
        return false;
    footprint_move(footprint, attempt->request->workspace);
    bool in_doubt = moves && footprint->saw_workspace;
    if (!compile_watch_check(footprint, attempt->cache->is_traced) ||
        (in_doubt && tokens_name_workspace(attempt)))
        return false;
    for (size_t i = 0; i < footprint->outputs.count; i++)
        if (!restore_output(result, slot, i, old_name, attempt->name))
            return false;
    if (in_doubt) {
        footprint->saw_workspace = false;
        footprint_move(footprint, made_in);
        compile_store_save(result, slot);
    }
    compile_store_touch(slot);
    print_renamed(STDOUT_FILENO, result->printed, old_name, attempt->name);
    print_renamed(STDERR_FILENO, result->complained, old_name, attempt->name);
    return true;
}

/* One of our standard streams, while it leads to a file in memory. */
struct diversion {
    int stream, original, file;
};

static struct diversion divert(int stream)
{
    struct diversion diversion = {stream, fcntl(stream, F_DUPFD_CLOEXEC, STDERR_FILENO + 1),
                                  memfd_create("printed", MFD_CLOEXEC)};
    if (diversion.original < 0 || diversion.file < 0 || dup2(diversion.file, stream) < 0)
        fd_close_at(&diversion.file);
    return diversion;
}

/* Restores the stream, and passes on what was printed. Returns that, or NULL if it is no text. */
static char *end_diversion(struct diversion *diversion)
{
    AUTO_CLOSE int original = diversion->original;
    AUTO_CLOSE int file = diversion->file;
    AUTO(strbuf) text = {0};
    if (file < 0 || dup2(original, diversion->stream) < 0 || lseek(file, 0, SEEK_SET) != 0 ||
        !fd_read_all(file, &text))
        return NULL;
    fd_write_all(diversion->stream, strbuf_text(&text), text.length);
    return strlen(strbuf_text(&text)) == text.length ? xstrdup(strbuf_text(&text)) : NULL;
}

/* A probe that failed for want of room or memory must not turn a feature off in later builds. */
static bool is_lasting_failure(const struct compile_result *result)
{
    static const int passing[] = {ENOSPC, EDQUOT, EFBIG,  EAGAIN, EMFILE,
                                  ENFILE, EIO,    EACCES, EROFS};
    for (size_t i = 0; i < COUNT_OF(passing); i++)
        if (strstr(result->complained, strerror(passing[i])))
            return false;
    return result->exit_status == 1 && strstr(result->complained, "error: ") &&
           !strstr(result->complained, "memory") && !strstr(result->complained, "shared librar");
}

static bool compile(const struct attempt *attempt, int *exit_status, struct error *err)
{
    const struct compile_request *request = attempt->request;
    AUTO(compile_result) result = {.footprint.workspace = xstrdup(request->workspace)};
    struct footprint *footprint = &result.footprint;
    struct diversion out = divert(STDOUT_FILENO), errors = divert(STDERR_FILENO);
    double started_s = clock_cpu_seconds();
    bool ran = compile_watch_run(footprint, request->command->items, attempt->cache->is_traced,
                                 exit_status, err);
    result.cpu_s = clock_cpu_seconds() - started_s;
    result.printed = end_diversion(&out);
    result.complained = end_diversion(&errors);
    if (!ran || !footprint->digest || !result.printed || !result.complained)
        return ran;
    result.exit_status = (uint64_t)*exit_status;
    if (*exit_status && !(request->is_probe && is_lasting_failure(&result)))
        return true;
    footprint->saw_workspace |= arguments_name_workspace(attempt);
    result.is_tied = is_tied(attempt, &footprint->outputs);
    compile_store_add(&result, attempt->cache->folder, attempt->key);
    return true;
}

bool compile_cache_run(const struct compile_cache *cache, const struct compile_request *request,
                       int *exit_status, double *saved_s, struct error *err)
{
    AUTO(attempt) attempt = {cache, request, .name = path_base(request->workspace)};
    words_expand_response_files(&attempt.args, request->command->items);
    if (!cache->folder || !can_be_cached(&attempt.args) || !(attempt.key = make_key(&attempt)))
        return command_pass_through(request->command->items, exit_status, err);
    for (unsigned number = 0; number < COMPILE_STORE_SLOTS; number++) {
        AUTO_FREE char *slot = compile_store_slot(cache->folder, attempt.key, number);
        AUTO(compile_result) result = {0};
        if (compile_store_load(&result, slot) && repeat(&attempt, &result, slot)) {
            *exit_status = (int)result.exit_status;
            *saved_s = result.cpu_s;
            return true;
        }
    }
    return compile(&attempt, exit_status, err);
}
