#include "harness/shim/link.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "analysis/base/embed.h"
#include "analysis/base/file.h"
#include "analysis/base/index.h"
#include "analysis/base/text.h"
#include "harness/files/tree.h"
#include "harness/inspect/object_code.h"
#include "harness/tool/command.h"
#include "harness/tool/words.h"

EMBED(lto_wrapper_script, "harness/shim/lto_wrapper.sh");

enum { MAX_COMMAND_BYTES = 1 << 20 };

/* clang-format off */
const struct record_type link_type = RECORD_TYPE(link,
    FIELD(link, folder, NAME),
    FIELD(link, cwd, NAME),
    FIELD(link, argv, STRINGS),
    FIELD(link, objects, STRINGS),
    FIELD(link, prebuilt_code, BOOL),
    FIELD(link, lto, BOOL),
    FIELD(link, frozen, STRING),
    FIELD(link, build_id, NAME),
    FIELD(link, soname, STRING),
    FIELD_OF(link, pieces, RECORD, &pieces_type),
    FIELD(link, paths, STRINGS));
/* clang-format on */

/* One call of the linker, while it is turned into a struct link. */
struct capture {
    const struct link_setting *setting;
    struct link link;
    struct strlist inputs; /* its own objects and archives, where the build has them */
    struct strlist search; /* the -L folders */
    bool archives_only;
    struct strlist generated; /* by link-time optimisation, and not yet placed */
    struct strlist origins;   /* each kept input, followed by the path that the build gave for it */
};

static void capture_release(struct capture *capture)
{
    record_release(&link_type, &capture->link);
    strlist_release(&capture->search);
    strlist_release(&capture->inputs);
    strlist_release(&capture->generated);
    strlist_release(&capture->origins);
}

/* Changes the linker's @command, and our environment, so that the objects which link-time
 * optimisation generates stay in @folder. A relink then need not compile. */
static bool lto_keep_objects(struct strlist *command, const char *folder, struct error *err)
{
    bool is_llvm = false;
    for (size_t i = 1; i < command->count; i++) {
        const char *option = text_after(command->items[i], "-plugin-opt=");
        is_llvm |= option && text_fits("@(mcpu=*|O[0-3]|thinlto)", option);
        if (!option || !text_ends_with(option, "/lto-wrapper"))
            continue;
        /* lld ignores this option, but only under this name. */
        AUTO_FREE char *script = path_join(folder, "lto-wrapper");
        setenv("FPAB_LTO_WRAPPER", option, 1);
        string_replace(&command->items[i], xasprintf("-plugin-opt=%s", script));
        if (!file_write_script(script, lto_wrapper_script, err))
            return false;
    }
    if (is_llvm)
        strlist_take(command, xasprintf("-plugin-opt=obj-path=%s/lto-object", folder));
    return true;
}

static int in_sequence(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

/* Returns the generated objects in @folder, in the order of the link. */
static struct strlist lto_objects(const char *folder)
{
    AUTO(strlist) paths = {0};
    struct strlist objects = {0};
    dir_find(&paths, folder, "lto-*");
    for (size_t i = 0; i < paths.count; i++)
        if (file_has_magic(paths.items[i], ELF_MAGIC))
            strlist_add(&objects, paths.items[i]);
    if (objects.count)
        qsort(objects.items, objects.count, sizeof(char *), in_sequence);
    return objects;
}

/* If the argument at *@index is the one-letter @option, returns its value and steps past it. */
static const char *option_value(const struct strlist *args, size_t *index, const char *option)
{
    const char *rest = text_after(args->items[*index], option);
    if (rest && !*rest && *index + 1 < args->count)
        return args->items[++*index];
    return rest;
}

static char *find_library(const struct capture *capture, const char *name)
{
    for (size_t i = 0; i < capture->search.count; i++)
        for (int archive = capture->archives_only; archive < 2; archive++) {
            const char *folder = capture->search.items[i];
            AUTO_FREE char *path =
                name[0] == ':' ? path_join(folder, name + 1)
                               : xasprintf("%s/lib%s.%s", folder, name, archive ? "a" : "so");
            if (path_is_file(path))
                return xstrdup(path);
        }
    return NULL;
}

/* Keeps the input at @path if the build could delete it. *@kept stays NULL otherwise. */
static bool keep_input(struct capture *capture, const char *path, char **kept, struct error *err)
{
    struct link *link = &capture->link;
    AUTO_FREE char *real = path && path_is_file(path) ? realpath(path, NULL) : NULL;
    if (!real)
        return true;
    if (!path_below(real, capture->setting->builds) && !text_ends_with(real, ".o")) {
        link->prebuilt_code |=
            file_has_magic(real, "!<arch>") &&
            !text_fits("@(libgcc*|*_nonshared.a|libdl.a|libpthread.a|librt.a|libutil.a)",
                       path_base(real));
        return true;
    }
    /* A shared library is recorded by the name it was given; a thin archive's members are
     * relative to it. Both stay where they are. */
    bool thin = file_has_magic(real, "!<thin>");
    AUTO(image) image = IMAGE_INIT;
    struct error not_elf;
    if (image_open(&image, real, &not_elf) && image_is_linked(&image))
        return true;
    AUTO_FREE char *folder = xasprintf("%s/%zu", link->folder, link->argv.count);
    *kept = thin ? xstrdup(real) : path_join(folder, path_base(path));
    if (thin || file_has_magic(real, ELF_MAGIC) || file_has_magic(real, "!<arch>") ||
        file_has_magic(real, "BC\xc0\xde"))
        strlist_add_unique(&link->objects, *kept);
    /* Another build's file must stay as it is, down to its count of links. */
    bool own = path_below(real, capture->setting->workspace);
    return thin || (dir_create(folder, err) &&
                    (own ? file_link(real, *kept, err) : file_copy(real, *kept, err)));
}

/* The generated objects take the place of the first input that held intermediate code. Returns
 * whether they replace the one at @path; an archive may still have ordinary members to give. */
static bool is_replaced(struct capture *capture, const char *path)
{
    AUTO(object_code) code = {0};
    struct error not_code;
    if (!capture->link.lto || !path || !object_code_read(&code, path, &not_code) || !code.has_ir)
        return false;
    strlist_extend(&capture->link.argv, &capture->generated);
    strlist_extend(&capture->link.objects, &capture->generated);
    strlist_release(&capture->generated);
    return !file_has_magic(path, "!<");
}

static bool add_argument(struct capture *capture, const struct strlist *args, size_t *index,
                         struct error *err)
{
    struct strlist *argv = &capture->link.argv;
    const char *arg = args->items[*index];
    /* A relink has its own output, writes nothing else, and generates no code. */
    if (text_fits("@(-o|--output|-plugin|?(-)-Map|--dependency-file)", arg)) {
        ++*index;
        return true;
    }
    if (text_fits("@(?(-)-plugin-opt|--output|?(-)-Map|--dependency-file)=*", arg) ||
        text_equal(arg, "--fat-lto-objects"))
        return true;
    if (text_fits("?(-)-@(soname|h|rpath|rpath-link|dynamic-linker|e|u|z|m|L|exclude-libs)", arg)) {
        STRLIST_ADD(argv, arg, args->items[++*index]);
        return true;
    }
    if (text_fits("@(?(-)-static|-Bstatic|-Bdynamic)", arg))
        capture->archives_only = !text_equal(arg, "-Bdynamic");

    const char *library = option_value(args, index, "-l");
    const char *script = arg && text_fits("?(-)-@(version-script|dynamic-list|script)=*", arg)
                             ? strchr(arg, '=') + 1
                             : NULL;
    AUTO_FREE char *path =
        library ? find_library(capture, library) : xstrdup(script ? script : arg);
    AUTO_FREE char *kept = NULL;
    if (path && capture->link.lto && path_is_file(path))
        strlist_add(&capture->inputs, path);
    if (is_replaced(capture, path))
        return true;
    if (!keep_input(capture, path, &kept, err))
        return false;
    if (kept)
        STRLIST_ADD(&capture->origins, kept, path);
    if (kept)
        strlist_take(argv, xasprintf("%.*s%s", script ? (int)(script - arg) : 0, arg, kept));
    else
        strlist_take(argv, library ? xasprintf("-l%s", library) : xstrdup(arg));
    return true;
}

/* After link-time optimisation, a linker searches the system's archives a second time, and so takes
 * their members in an order that no later link repeats. This links the same objects once more, and
 * replaces the @output and its @map, so that the code that runs is the code that layouts vary. If
 * that link fails, both stay as they are. */
static bool link_repeatably(const struct capture *capture, const char *output, const char *map,
                            struct error *err)
{
    const struct link *link = &capture->link;
    AUTO(index) places = {0};
    for (size_t i = 0; i < capture->origins.count; i += 2)
        index_set(&places, capture->origins.items[i], i + 1);
    /* The map must name the build's own files, for their provenance. */
    AUTO(strlist) argv = {0};
    for (size_t i = 0; i < link->argv.count; i++) {
        size_t place = index_get(&places, link->argv.items[i]);
        strlist_add(&argv,
                    place == NOT_INDEXED ? link->argv.items[i] : capture->origins.items[place]);
    }
    AUTO_FREE char *folder = path_join(link->folder, "again");
    AUTO_FREE char *new_output = path_join(folder, path_base(output));
    AUTO_FREE char *new_map = xasprintf("%s.map", new_output);
    STRLIST_ADD(&argv, "--build-id=sha1", "-Map", new_map, "-o", new_output);
    struct error refused;
    return dir_create(folder, err) &&
           (!command_run(&(struct command){.argv = (const char *const *)argv.items}, &refused) ||
            (file_link(new_output, output, err) && file_link(new_map, map, err))) &&
           tree_remove(folder, err);
}

static bool keep_link(const struct link_setting *setting, const char *kept_in, const char *map,
                      const struct strlist *args, struct error *err)
{
    AUTO(capture) capture = {.setting = setting, .generated = lto_objects(kept_in)};
    const char *output = "a.out";
    for (size_t i = 1; i < args->count; i++) {
        const char *folder = option_value(args, &i, "-L");
        if (folder)
            strlist_add(&capture.search, folder);
        else if (text_equal(args->items[i], "-o") && i + 1 < args->count)
            output = args->items[++i];
    }
    AUTO(image) image = IMAGE_INIT;
    struct link *link = &capture.link;
    if (!image_open(&image, output, err) || !image_is_linked(&image) ||
        !(link->build_id = image_build_id(&image)))
        return true;
    link->soname = image_soname(&image);
    if (!link->soname && (strlist_has(args, "-shared") || strlist_has(args, "--shared")))
        link->soname = xstrdup(path_base(output));
    link->cwd = getcwd(NULL, 0);
    link->folder = xstrdup(kept_in);
    link->lto = capture.generated.count > 0;
    if (!link->cwd)
        return error_errno(err, "cannot keep the link of %s", output);
    strlist_add(&link->argv, args->items[0]);
    for (size_t i = 1; i < args->count; i++)
        if (!add_argument(&capture, args, &i, err))
            return false;
    if (link->lto && link->prebuilt_code) {
        image_release(&image);
        if (!link_repeatably(&capture, output, map, err) || !image_open(&image, output, err))
            return false;
        string_replace(&link->build_id, image_build_id(&image));
    }
    provenance_find(&link->pieces, &image, map, &capture.inputs, setting);
    for (size_t i = 0; i < link->pieces.count; i++)
        link->prebuilt_code |= link->pieces.items[i].provenance == MADE_EXEMPT;
    AUTO_FREE char *path = path_join(link->folder, "link.json");
    AUTO_FREE char *text = record_print(&link_type, link, true);
    return file_write(path, text, err);
}

/* Returns the file for which @arg asks for a map, "-" for standard output, or NULL. */
static const char *map_asked_for(const char *previous, const char *arg)
{
    if (text_fits("?(-)-Map", previous))
        return arg;
    if (text_fits("?(-)-Map=*", arg))
        return strchr(arg, '=') + 1;
    return text_fits("@(-M|--print-map)", arg) ? "-" : NULL;
}

/* Our request for a map replaces the package's, so the package gets a copy of ours. */
static bool pass_map_on(const char *map, const struct strlist *args, struct error *err)
{
    for (size_t i = 1; i < args->count && path_exists(map); i++) {
        const char *wanted = map_asked_for(args->items[i - 1], args->items[i]);
        AUTO(strbuf) text = {0};
        if (!wanted || path_is_dir(wanted))
            continue;
        if (!file_read(map, &text, err))
            return false;
        if (text_equal(wanted, "-"))
            fd_write_all(STDOUT_FILENO, text.data, text.length);
        else if (!file_write(wanted, strbuf_text(&text), err))
            return false;
    }
    return true;
}

bool link_capture(const char *dir, const struct link_setting *setting, char *const *argv,
                  int *exit_status, struct error *err)
{
    AUTO(strlist) args = {0};
    words_expand_response_files(&args, argv);
    AUTO(strlist) command = {0};
    /* A response file may hold the options of LTO. */
    AUTO_FREE char *line = strlist_join(&args, " ");
    strlist_add_all(&command,
                    (const char *const *)(strlen(line) < MAX_COMMAND_BYTES ? args.items : argv));
    AUTO_FREE char *folder = xasprintf("%s/links/XXXXXX", dir);
    if (!mkdtemp(folder))
        return error_errno(err, "cannot create %s", folder);
    if (!lto_keep_objects(&command, folder, err))
        return false;
    /* The build ID lets us know the output again after it is renamed, installed or stripped. */
    AUTO_FREE char *map = path_join(folder, "map");
    if (!strlist_has(&args, "-r") && !strlist_has(&args, "--relocatable"))
        STRLIST_ADD(&command, "--build-id=sha1", "-Map", map);
    if (!command_pass_through(command.items, exit_status, err))
        return false;

    return *exit_status != 0 ||
           (pass_map_on(map, &args, err) && keep_link(setting, folder, map, &args, err) &&
            tree_remove(map, err));
}

char *link_original(const struct link *link, size_t index)
{
    return xasprintf("%s/original-%zu", link->folder, index);
}

static bool claim_output(void *context, const struct tree_entry *entry, struct error *err)
{
    if (!S_ISREG(entry->info.st_mode) || !file_has_magic(entry->path, ELF_MAGIC))
        return true;
    AUTO(image) image = IMAGE_INIT;
    AUTO_FREE char *build_id = image_open(&image, entry->path, err) ? image_build_id(&image) : NULL;
    struct links *links = context;
    for (size_t i = 0; i < links->count; i++) {
        struct link *link = &links->items[i];
        if (text_equal(link->build_id, build_id)) {
            AUTO_FREE char *original = link_original(link, link->paths.count);
            strlist_add(&link->paths, entry->relative);
            return file_link(entry->path, original, err);
        }
    }
    return true;
}

bool links_collect(struct links *links, struct strlist *build_ids, const char *dir,
                   const char *tree, struct error *err)
{
    AUTO_FREE char *root = path_join(dir, "links");
    AUTO(strlist) names = {0};
    if (!dir_list(root, &names, err))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = xasprintf("%s/%s/link.json", root, names.items[i]);
        if (path_exists(path) &&
            !record_load(&link_type, ARRAY_PUSH(links->items, links->count), path, err))
            return false;
    }
    if (!tree_walk(tree, claim_output, links, err))
        return false;
    bool ok = true;
    size_t kept = 0;
    for (size_t i = 0; i < links->count; i++) {
        strlist_add(build_ids, links->items[i].build_id);
        if (links->items[i].paths.count) {
            links->items[kept++] = links->items[i];
            continue;
        }
        ok = ok && tree_remove(links->items[i].folder, err);
        record_release(&link_type, &links->items[i]);
    }
    links->count = kept;
    return ok;
}

bool link_is_among(const struct link *link, const struct strlist *paths)
{
    for (size_t i = 0; i < link->paths.count; i++)
        if (strlist_has(paths, link->paths.items[i]))
            return true;
    return false;
}

bool link_freeze(struct link *link, const char *tree, const char *file, const char *why,
                 struct error *err)
{
    AUTO(image) image = IMAGE_INIT;
    if (!image_open(&image, file, err))
        return false;
    char *build_id = image_build_id(&image);
    if (build_id)
        string_replace(&link->build_id, build_id);
    link->frozen = xstrdup(why);
    provenance_blur(&link->pieces);
    for (size_t i = 0; i < link->paths.count; i++) {
        AUTO_FREE char *original = link_original(link, i);
        if (!file_link(file, original, err))
            return false;
    }
    return link_place(link, tree, NULL, err);
}

bool link_place(const struct link *link, const char *tree, const char *file, struct error *err)
{
    for (size_t i = 0; i < link->paths.count; i++) {
        AUTO_FREE char *original = link_original(link, i);
        AUTO_FREE char *path = path_join(tree, link->paths.items[i]);
        AUTO_FREE char *folder = path_dir(path);
        if (!dir_create(folder, err) || !file_link(file ? file : original, path, err))
            return false;
    }
    return true;
}
