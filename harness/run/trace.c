/* From the files that a workload mapped to its proof, and to the links that layouts must vary. */
#include <string.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/inspect/census.h"
#include "harness/run/trial.h"

static bool is_rebuilt_name(const struct build *build, const char *soname)
{
    for (size_t i = 0; soname && i < build->links.count; i++)
        if (text_equal(build->links.items[i].soname, soname))
            return true;
    return false;
}

static const struct link *link_with_id(const struct build *build, const char *build_id)
{
    for (size_t i = 0; i < build->links.count; i++)
        if (text_equal(build->links.items[i].build_id, build_id))
            return &build->links.items[i];
    return NULL;
}

static void describe_object(struct object_record *object, const char *path, const struct side *side,
                            const struct outcome *outcome, const struct session *session)
{
    object->path = side_name_path(side, path);
    if (!object->path)
        object->path = session_redact(session, path);
    AUTO(image) image = IMAGE_INIT;
    struct error why;
    if (!side->build)
        return;
    const struct layer *layer = side_layer_of(side, path);
    if (!image_open(&image, path, &why)) {
        /* What cannot be read may well be rebuilt, and must not make the proof invalid. */
        object->rebuilt = layer && image.fd < 0 && path_exists(path);
        object->census.unknown = object->rebuilt ? session_redact(session, why.text) : NULL;
        return;
    }
    const struct build *build = layer ? &layer->build : side->build;
    if (build != side->build)
        object->library = xstrdup(layer->recipe.target->name);
    AUTO_FREE char *build_id = image_build_id(&image);
    AUTO_FREE char *soname = image_soname(&image);
    const struct link *link = link_with_id(build, build_id);
    /* What lies in the tree is judged even if the shim never saw it: its frames will tell. */
    object->rebuilt = link || (layer && !is_rebuilt_name(build, soname));
    object->shadows_rebuilt = !object->rebuilt && is_rebuilt_name(build, soname);
    /* A shell or a tool beside the package may well use the system's libc. */
    if (!object->rebuilt && strlist_has(&outcome->mapped_beside, path))
        for (size_t i = 1; i < side->layer_count; i++)
            object->shadows_rebuilt |= is_rebuilt_name(&side->layers[i]->build, soname);
    object->prebuilt_code = link && link->prebuilt_code;
    if (object->rebuilt)
        census_take(&object->census, &image);
}

static void describe_side(struct side_record *record, const struct trial *trial, size_t side,
                          const struct outcome *outcome)
{
    record->command = session_redact(trial->session, trial_command(trial, side));
    record->output_sha256 = xstrdup(outcome->output_sha256);
    record->sampled = outcome->sampled;
    for (size_t i = 0; i < outcome->mapped.count; i++)
        describe_object(ARRAY_PUSH(record->objects, record->object_count), outcome->mapped.items[i],
                        &trial->sides[side], outcome, trial->session);
}

static char *rebuilt_code(const struct side_record *side)
{
    struct strbuf hashes = {0};
    for (size_t i = 0; i < side->object_count; i++)
        if (side->objects[i].census.code_sha256)
            strbuf_puts(&hashes, side->objects[i].census.code_sha256);
    return strbuf_take(&hashes);
}

/* Samples already stored must have come from the very code that runs now. */
static bool check_unchanged(struct trial *trial, const struct reply *reply, struct error *err)
{
    for (size_t side = 0; side < trial->side_count; side++) {
        AUTO(side_record) now = {0};
        describe_side(&now, trial, side, &reply->outcomes[side]);
        const struct side_record *then = &trial->record->sides[side];
        AUTO_FREE char *code_then = rebuilt_code(then);
        AUTO_FREE char *code_now = rebuilt_code(&now);
        if (!text_equal(then->command, now.command) ||
            (!then->sampled && !now.sampled && !text_equal(code_then, code_now)))
            return session_refuse(trial->session, err,
                                  "cannot add to the study: what %s runs has changed; "
                                  "start a new study with another -o",
                                  trial->label);
    }
    return true;
}

static void note_unused_libraries(struct trial *trial)
{
    for (size_t i = 1; i < trial->sides[0].layer_count; i++) {
        const char *name = trial->sides[0].layers[i]->recipe.target->name;
        if (!side_record_total(&trial->record->sides[0], name).code_bytes)
            strlist_take(
                &trial->record->warnings,
                xasprintf("it loads no shared library of '%s', so that part is not proven", name));
    }
}

static void note_rust(struct trial *trial)
{
    if (trial->sides[0].layers[0]->recipe.toolchain->rust_version)
        strlist_add(&trial->record->warnings,
                    "Rust's standard library is prebuilt, so it is the same in every variant");
}

/* Returns why @side's training was of no use to this workload, or NULL. */
static char *judge_training(struct trial *trial, size_t side)
{
    const struct variant *variant = trial->sides[side].variant;
    const struct training *train = &trial->target->train;
    if (!variant->pgo && !variant->bolt)
        return NULL;
    const char *same = strstr(train->run, trial->workload->run);
    if (same &&
        strchr(
            ";&|<>\n",
            same[strlen(trial->workload->run) + strspn(same + strlen(trial->workload->run), " ")]))
        strlist_add_unique(
            &trial->record->warnings,
            "it was trained on the very command that is measured, which flatters PGO and BOLT");
    const struct build *build = trial->sides[side].build;
    const struct side_record *record = &trial->record->sides[side];
    for (size_t i = 0; i < record->object_count; i++) {
        const char *relative = path_below(record->objects[i].path, "$BUILD");
        for (size_t j = 0; relative && j < build->links.count; j++)
            if (strlist_has(&build->links.items[j].paths, relative) &&
                link_is_among(&build->links.items[j], &build->record.trained))
                return NULL;
    }
    return build->record.trained.count ? xasprintf("the training of '%s' ran none of the files "
                                                   "that this workload runs: add them to 'train'",
                                                   variant->name)
                                       : NULL;
}

static void judge(struct trial *trial)
{
    struct workload_record *record = trial->record;
    if (!trial->sides[0].build) {
        record->proof_reason = xstrdup("fpab did not build these commands");
        return;
    }
    struct proof_side sides[MAX_SIDES];
    for (size_t i = 0; i < trial->side_count; i++)
        sides[i] = (struct proof_side){trial->sides[i].variant->name,
                                       trial->sides[i].variant->intent, &record->sides[i],
                                       variant_of_libraries(trial->sides[i].variant)->intent};
    note_unused_libraries(trial);
    AUTO_FREE char *reason = NULL;
    record->proof = proof_judge(sides, trial->side_count, &reason);
    note_rust(trial);
    for (size_t i = 0; i < trial->side_count && record->proof == PROOF_PROVEN; i++)
        if ((reason = judge_training(trial, i)))
            record->proof = PROOF_INVALID;
    if (record->proof == PROOF_INVALID)
        trial_invalidate(trial, reason);
    else
        record->proof_reason = xstrdup(reason);
}

static bool vary_object(const struct side *side, const char *path, struct error *err)
{
    const char *relative;
    struct layer *layer = side_layer_named(side, path, &relative);
    for (size_t i = 0; layer && i < layer->build.links.count; i++)
        if (strlist_has(&layer->build.links.items[i].paths, relative))
            return layouts_add(&layer->layouts, &layer->build.links.items[i], err);
    return error_set(err, "cannot relink %s: the build did not link it there through the compiler",
                     path);
}

static bool vary_layouts(struct trial *trial, struct error *why_not)
{
    if (!trial->sides[0].build)
        return error_set(why_not, "ready commands cannot be relinked");
    if (trial->session->study.plan.layouts == LAYOUTS_OFF)
        return error_set(why_not, "--layouts off");
    for (size_t side = 0; side < trial->side_count; side++) {
        const struct side_record *record = &trial->record->sides[side];
        size_t varied = 0;
        for (size_t i = 0; i < record->object_count; i++) {
            if (record->objects[i].rebuilt &&
                !vary_object(&trial->sides[side], record->objects[i].path, why_not))
                return false;
            varied += record->objects[i].rebuilt;
        }
        if (!varied)
            return error_set(why_not, "it is not known which programs ran");
    }
    return true;
}

static bool set_up_layouts(struct trial *trial, bool resumed, struct error *err)
{
    struct error why_not;
    if (trial->record->single_layout || vary_layouts(trial, &why_not))
        return true;
    if (!interrupt_check(err))
        return false;
    if (resumed)
        trial_fail(trial, "%s", why_not.text);
    else
        trial->record->single_layout = session_redact(trial->session, why_not.text);
    return true;
}

bool trial_prove(struct trial *trial, struct error *err)
{
    struct workload_record *record = trial->record;
    AUTO(reply) reply = {0};
    uint8_t order[MAX_SIDES];
    double start = interrupt_awake_seconds();
    if (!trial_run(trial, &(struct round_spec){.mode = JOB_TRACE, .stream = "proof"}, &reply, order,
                   err))
        return false;
    trial->round_s = interrupt_awake_seconds() - start;
    bool resumed = record->state == WORKLOAD_MEASURING, all_ran = true;
    for (size_t side = 0; side < reply.count; side++) {
        all_ran &= reply.outcomes[side].reading_count > 0;
        trial->left_group |= reply.outcomes[side].left_group;
    }
    if (all_ran && resumed && !check_unchanged(trial, &reply, err))
        return false;
    inputs_find(&trial->inputs, &reply.outcomes[0], trial->sides, trial->side_count);
    if (all_ran && !resumed) {
        for (size_t side = 0; side < reply.count; side++)
            describe_side(ARRAY_PUSH(record->sides, record->side_count), trial, side,
                          &reply.outcomes[side]);
        judge(trial);
    }
    return !trial_accept(trial, &reply, "") || set_up_layouts(trial, resumed, err);
}
