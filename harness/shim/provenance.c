#include "harness/shim/provenance.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "analysis/base/file.h"
#include "analysis/base/index.h"
#include "analysis/base/text.h"
#include "harness/inspect/census.h"
#include "harness/inspect/object_code.h"
#include "harness/shim/link_map.h"

/* clang-format off */
const struct record_type link_setting_type = RECORD_TYPE(link_setting,
    FIELD(link_setting, workspace, NAME),
    FIELD(link_setting, builds, NAME),
    FIELD(link_setting, started_s, NUMBER),
    FIELD_OF(link_setting, frames, ENUM, frames_names),
    FIELD(link_setting, has_exempt, BOOL));

static const struct record_type piece_type = RECORD_TYPE(piece,
    FIELD_AS("start", piece, range.start, SEED, NULL),
    FIELD_AS("end", piece, range.end, SEED, NULL),
    FIELD_OF(piece, provenance, ENUM, provenance_names),
    FIELD(piece, input, NAME));

const struct record_type pieces_type = RECORD_TYPE(pieces,
    FIELD(pieces, known, BOOL),
    FIELD_LIST(pieces, items, count, &piece_type));
/* clang-format on */

enum { ENOUGH_FRAMES = 3 };

/* An object file, or a member of an archive. */
struct input {
    char *name;
    enum provenance provenance;
    bool mixed; /* see struct compile_facts */
    bool is_rust;
    bool keeps_all; /* its record asks for frames in leaves too */
    /* Its functions in the output. C's are counted only until ENOUGH_FRAMES have a frame. */
    size_t functions, framed;
    size_t unframed; /* they have no frame although they use the stack */
};

struct finder {
    const struct link_setting *setting;
    const struct image *output;
    struct unwind unwind;
    struct input *inputs;
    size_t input_count;
    struct index places; /* of the inputs, by the map's names for them */
    struct index files;  /* that have been read */
    size_t generated;    /* the input that stands for what the linker made, as by LTO */
    struct located {
        struct address_range range;
        size_t input;
        bool is_plain_text;
        bool lost_frame; /* a function from LTO, which uses the stack without one */
    } * located;
    size_t located_count;
    const char *file; /* being read */
};

static void finder_release(struct finder *finder)
{
    for (size_t i = 0; i < finder->input_count; i++)
        free(finder->inputs[i].name);
    free(finder->inputs);
    free(finder->located);
    index_release(&finder->places);
    index_release(&finder->files);
    unwind_release(&finder->unwind);
}

static enum provenance judge(const struct compile_facts *compile_facts, bool is_rust,
                             const char *file, const struct link_setting *setting)
{
    AUTO_FREE char *real = realpath(file, NULL);
    bool own = real && path_below(real, setting->workspace);
    struct stat info;
    bool fresh =
        stat(file, &info) == 0 &&
        (double)info.st_mtim.tv_sec + 1e-9 * (double)info.st_mtim.tv_nsec >= setting->started_s;
    /* A library may have other flags than its user, and its own build has seen to them. */
    bool in_library = !own && real && path_below(real, setting->builds);
    if (compile_facts->recorded &&
        (in_library || !setting->frames || compile_facts->frames == setting->frames))
        return MADE_REBUILT;
    if (compile_facts->recorded && own && fresh && setting->has_exempt)
        return MADE_EXEMPT;
    if (!in_library && !fresh)
        return own ? MADE_MISSED : MADE_ELSEWHERE;
    if (is_rust)
        return MADE_REBUILT;
    return compile_facts->compiled ? MADE_MISSED : MADE_ASSEMBLY;
}

static void add_input(void *context, const char *member, const struct image *object)
{
    struct finder *finder = context;
    struct compile_facts compile_facts = compile_facts_of(object);
    const char *file = path_base(finder->file);
    bool is_rust = text_ends_with(member ? member : file, ".rcgu.o");
    struct input input = {member ? xasprintf("%s(%s)", file, member) : xstrdup(file),
                          judge(&compile_facts, is_rust, finder->file, finder->setting),
                          compile_facts.mixed, .is_rust = is_rust,
                          .keeps_all =
                              compile_facts.frames == FRAMES_ON && !compile_facts.omits_leaves};
    struct input *generated = &finder->inputs[finder->generated];
    generated->keeps_all |= compile_facts.has_ir && input.keeps_all;
    if (compile_facts.has_ir && input.provenance == MADE_MISSED) {
        generated->provenance = MADE_MISSED;
        string_replace(&generated->name, xstrdup(input.name));
    }
    /* Of two members with one name, the map does not tell which is meant. */
    AUTO_FREE char *key =
        member ? xasprintf("%s(%s)", finder->file, member) : xstrdup(finder->file);
    size_t namesake = index_get(&finder->places, key);
    if (namesake == NOT_INDEXED || finder->inputs[namesake].provenance != MADE_MISSED)
        index_set(&finder->places, key, finder->input_count);
    *ARRAY_PUSH(finder->inputs, finder->input_count) = input;
}

static void read_file(struct finder *finder, const char *file)
{
    struct error no_object;
    finder->file = file;
    if (index_set(&finder->files, file, 0) == NOT_INDEXED)
        object_code_each(file, add_input, finder, &no_object);
}

static size_t find_input(struct finder *finder, const char *name)
{
    size_t place = index_get(&finder->places, name);
    if (place != NOT_INDEXED)
        return place;
    const char *member = text_ends_with(name, ")") ? strrchr(name, '(') : NULL;
    AUTO_FREE char *file = xstrndup(name, member ? (size_t)(member - name) : strlen(name));
    if (member && file_has_magic(file, "!<thin>")) {
        AUTO_FREE char *relative = xstrndup(member + 1, strlen(member) - 2);
        AUTO_FREE char *folder = path_dir(file);
        AUTO_FREE char *beside = path_join(folder, relative);
        return find_input(finder, path_exists(beside) ? beside : relative);
    }
    if (!text_fits("lto-@(object*|+([0-9]).o)", path_base(file)))
        read_file(finder, file);
    place = index_get(&finder->places, name);
    return place == NOT_INDEXED ? finder->generated : place;
}

static bool is_from_lto(const struct finder *finder, size_t input)
{
    return input == finder->generated || strstr(finder->inputs[input].name, ".ltrans");
}

static void add_placement(void *context, const struct placement *placement)
{
    struct finder *finder = context;
    if (placement->range.end == placement->range.start)
        return;
    size_t number = find_input(finder, placement->input);
    struct input *input = &finder->inputs[number];
    /* LTO mixes the files, so each of its functions is judged alone. */
    bool alone = is_from_lto(finder, number);
    /* Assembly within a compiled file lies in the plain section. Thunks are no functions either. */
    bool in_doubt =
        input->keeps_all && (alone || input->framed < ENOUGH_FRAMES) &&
        !text_fits(".@(?(i)plt*|text?(.@(__x86|__llvm|OUTLINED)_*))", placement->section);
    const struct address_range *function =
        input->is_rust || in_doubt
            ? address_range_find(finder->unwind.functions, finder->unwind.count, sizeof(*function),
                                 placement->range.start)
            : NULL;
    enum frame_class class =
        function ? census_classify(finder->output, &finder->unwind, function) : FRAME_UNKNOWN;
    input->functions += class != FRAME_UNKNOWN;
    input->framed += class == FRAME_PRESENT;
    bool unframed =
        class > FRAME_PRESENT && census_moves_stack(finder->output, &finder->unwind, function);
    input->unframed += unframed && !alone;
    *ARRAY_PUSH(finder->located, finder->located_count) = (struct located){
        placement->range, number, text_equal(placement->section, ".text"), unframed && alone};
}

/* rustc records no flags, and of two that disagree it may follow either. But it gives a frame to
 * every function or to hardly any. In C, a pragma beats the flag without a word in the record. */
static bool is_overruled(const struct input *input, enum frames frames)
{
    if (input->provenance != MADE_REBUILT || !input->functions || !frames)
        return false;
    if (input->is_rust)
        return input->framed == (frames == FRAMES_OFF ? input->functions : 0);
    return input->framed < ENOUGH_FRAMES && input->unframed && input->unframed >= input->framed;
}

static int by_start(const void *left, const void *right)
{
    const struct located *a = left, *b = right;
    return (a->range.start > b->range.start) - (a->range.start < b->range.start);
}

static void list_pieces(struct pieces *pieces, const struct finder *finder)
{
    qsort(finder->located, finder->located_count, sizeof(*finder->located), by_start);
    struct piece *last = NULL;
    for (size_t i = 0; i < finder->located_count; i++) {
        const struct located *located = &finder->located[i];
        const struct input *input = &finder->inputs[located->input];
        bool overruled = is_overruled(input, finder->setting->frames) ||
                         (located->lost_frame && input->provenance == MADE_REBUILT);
        enum provenance provenance = overruled                                ? MADE_OVERRULED
                                     : input->mixed && located->is_plain_text ? MADE_MISSED
                                                                              : input->provenance;
        if (provenance == MADE_REBUILT)
            last = NULL;
        else if (last && last->provenance == provenance && text_equal(last->input, input->name))
            last->range.end = located->range.end;
        else
            *(last = ARRAY_PUSH(pieces->items, pieces->count)) =
                (struct piece){located->range, provenance, xstrdup(input->name)};
    }
}

void provenance_find(struct pieces *pieces, const struct image *output, const char *map,
                     const struct strlist *inputs, const struct link_setting *setting)
{
    AUTO(finder) finder = {.setting = setting, .output = output};
    *ARRAY_PUSH(finder.inputs, finder.input_count) =
        (struct input){xstrdup(""), .provenance = MADE_REBUILT};
    unwind_init(&finder.unwind, output);
    for (size_t i = 0; i < inputs->count; i++)
        read_file(&finder, inputs->items[i]);
    /* What LTO generated records our flags, whatever went into it. */
    bool missed_ir = finder.inputs[finder.generated].provenance == MADE_MISSED;
    link_map_read(map, output, add_placement, &finder);
    for (size_t i = 0; missed_ir && i < finder.located_count; i++)
        if (is_from_lto(&finder, finder.located[i].input))
            finder.located[i].input = finder.generated;
    pieces->known = finder.located_count > 0;
    if (pieces->known)
        list_pieces(pieces, &finder);
}

enum provenance provenance_at(const struct pieces *pieces, uint64_t address, const char **input)
{
    const struct piece *piece =
        address_range_find(pieces->items, pieces->count, sizeof(*piece), address);
    if (piece)
        *input = piece->input;
    return piece ? piece->provenance : pieces->known ? MADE_REBUILT : MADE_UNKNOWN;
}

void provenance_blur(struct pieces *pieces)
{
    struct pieces blurred = {.known = pieces->known};
    for (size_t i = 0; i < pieces->count && !blurred.count; i++)
        if (provenance_spoils(pieces->items[i].provenance))
            *ARRAY_PUSH(blurred.items, blurred.count) = (struct piece){
                {0, UINT64_MAX}, pieces->items[i].provenance, xstrdup(pieces->items[i].input)};
    record_release(&pieces_type, pieces);
    *pieces = blurred;
}
