#include "harness/layout/linker.h"

#include <stdlib.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/index.h"
#include "analysis/base/text.h"
#include "harness/layout/padding.h"
#include "harness/process/clock.h"
#include "harness/tool/command.h"

void link_request_release(struct link_request *request)
{
    strlist_release(&request->first);
    strlist_release(&request->last);
}

/* Sets *@path to where a copy of input number @number goes below @folder. It keeps its name, which
 * a linker may write into the table of symbols. */
static bool make_place(char **path, const struct link *link, size_t number, const char *folder,
                       struct error *err)
{
    AUTO_FREE char *own = xasprintf("%s/%zu", folder, number);
    string_replace(path, path_join(own, path_base(link->objects.items[number])));
    return dir_create(own, err);
}

static bool copy_thin_archive(const char *from, const char *to, struct error *err)
{
    AUTO_FREE char *listing = NULL;
    if (!command_run(&(struct command){.argv = ARGV("ar", "t", from), .output = &listing}, err))
        return false;
    AUTO(strlist) argv = {0};
    STRLIST_ADD(&argv, "ar", "qcs", to);
    strlist_split(&argv, listing, "\n");
    return command_run(&(struct command){.argv = (const char *const *)argv.items}, err);
}

bool linker_open(struct linker *linker, const char *folder, struct error *err)
{
    const struct link *link = linker->link;
    if (link->frozen)
        return error_set(err, "%s", link->frozen);
    AUTO_FREE char *whole = path_join(folder, "whole");
    bool has_text = false;
    for (size_t i = 0; i < link->objects.count; i++) {
        const char *original = link->objects.items[i];
        struct linker_input *input = ARRAY_PUSH(linker->inputs, linker->input_count);
        *input = (struct linker_input){xstrdup(original), .first = linker->section_count};
        if (file_has_magic(original, "!<thin>") &&
            !(make_place(&input->path, link, i, whole, err) &&
              copy_thin_archive(original, input->path, err)))
            return false;
        if (!object_code_read(&input->code, input->path, err))
            return false;
        if (input->code.has_ir && !link->lto)
            return error_set(err, "the objects of its link-time optimisation could not be kept");
        linker->section_count += input->code.count;
        for (size_t j = 0; j < input->code.count; j++)
            has_text |= input->code.sections[j].is_text;
    }
    return has_text || error_set(err, "its objects have no 64-bit code that fpab can move");
}

/* Adds the path of each input to @paths: of a padded copy if it has any gap. */
static bool pad_inputs(struct strlist *paths, const struct linker *linker,
                       const struct link_request *request, struct error *err)
{
    for (size_t i = 0; i < linker->input_count; i++) {
        const struct linker_input *input = &linker->inputs[i];
        bool has_gap = false;
        for (size_t j = 0; request->gaps && !has_gap && j < input->code.count; j++)
            has_gap = request->gaps[input->first + j] > 0;
        strlist_add(paths, input->path);
        if (has_gap && !(make_place(&paths->items[i], linker->link, i, request->folder, err) &&
                         padding_copy(input->path, &input->code, request->gaps + input->first,
                                      paths->items[i], err)))
            return false;
    }
    return true;
}

static void add_arguments(struct strlist *argv, const struct link *link,
                          const struct strlist *inputs, const struct link_request *request)
{
    AUTO(index) numbers = {0};
    for (size_t i = 0; i < link->objects.count; i++)
        index_set(&numbers, link->objects.items[i], i);
    bool had_input = false;
    for (size_t i = 0; i < link->argv.count; i++) {
        size_t number = index_get(&numbers, link->argv.items[i]);
        bool is_input = number < inputs->count;
        if (is_input && !had_input)
            strlist_extend(argv, &request->first);
        had_input |= is_input;
        strlist_add(argv, is_input ? inputs->items[number] : link->argv.items[i]);
    }
    strlist_extend(argv, &request->last);
    /* Debug information and hashing are most of a link's time, and neither is ever loaded. */
    if (!strlist_has(argv, "-s") && !strlist_has(argv, "--strip-all"))
        strlist_add(argv, "--strip-debug");
    strlist_take(argv, xasprintf("--build-id=0x%s", link->build_id));
}

bool linker_run(const struct linker *linker, struct link_request *request, struct error *err)
{
    AUTO(strlist) inputs = {0};
    if (!dir_create(request->folder, err) || !dir_create(linker->link->cwd, err) ||
        !pad_inputs(&inputs, linker, request, err))
        return false;
    AUTO_FREE char *output = path_join(request->folder, LINKER_OUTPUT);
    AUTO(strlist) argv = {0};
    add_arguments(&argv, linker->link, &inputs, request);
    STRLIST_ADD(&argv, "-o", output);
    unlink(output);
    double start_s = clock_seconds();
    bool ok = command_run(&(struct command){.argv = (const char *const *)argv.items,
                                            .dir = linker->link->cwd,
                                            .view = linker->view},
                          err);
    request->seconds = clock_seconds() - start_s;
    return ok;
}

void linker_release(struct linker *linker)
{
    for (size_t i = 0; i < linker->input_count; i++) {
        free(linker->inputs[i].path);
        object_code_release(&linker->inputs[i].code);
    }
    free(linker->inputs);
}
