#include "harness/layout/learn.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/rng.h"
#include "analysis/study/codes.h"
#include "harness/files/tree.h"
#include "harness/host/build_share.h"
#include "harness/layout/blocks.h"
#include "harness/layout/fields.h"
#include "harness/process/clock.h"

/* The real links that follow the plan. A model that was kept needs only the last. */
enum { LINK_BASE, LINK_PROBE, LINK_CHECK = LINK_PROBE + PROBES, LINKS };

/* One link while it is being learned. This lies in memory that the workers share. */
struct progress {
    struct learning *learning;
    bool was_kept; /* its model comes from an earlier study */
    double link_s, layout_s;
};

/* Each stage has @width jobs for every link. They run in workers, and so hand on only files. */
struct stage {
    bool (*work)(const struct stage *stage, struct progress *progress, size_t part,
                 struct error *err);
    size_t width;
    const char *failure_code;
    bool is_for_kept; /* a kept model needs the last of its jobs */
    struct progress *links;
    uint64_t seed;
};

static char *kept_model(const struct learning *learning)
{
    return path_join(learning->link->folder, "layouts");
}

static char *plan_of(const struct learning *learning)
{
    return path_join(learning->folder, "plan");
}

static char *output_of(const struct learning *learning, size_t part)
{
    return xasprintf("%s/%zu/" LINKER_OUTPUT, learning->folder, part);
}

static uint64_t check_seed(const struct stage *stage, const struct learning *learning)
{
    return rng_derive(stage->seed, learning->link->folder, 0);
}

static bool make_plan(const struct stage *stage, struct progress *progress, size_t part,
                      struct error *err)
{
    (void)stage, (void)part;
    const struct learning *learning = progress->learning;
    AUTO(linker) linker = {learning->link, .view = learning->view};
    AUTO_FREE char *path = plan_of(learning);
    AUTO_FREE struct block *blocks = NULL;
    struct model plan = {0};
    return linker_open(&linker, learning->folder, err) &&
           blocks_find(&plan, &blocks, &linker, learning->folder, err) &&
           fields_plan_probes(blocks, plan.facts.block_count, err) && model_save(&plan, path, err);
}

static bool make_link(const struct stage *stage, struct progress *progress, size_t part,
                      struct error *err)
{
    const struct learning *learning = progress->learning;
    const struct model *plan = &learning->model;
    AUTO_FREE uint32_t *gaps = part == LINK_BASE ? xcalloc(plan->facts.block_count, sizeof(*gaps))
                               : part == LINK_CHECK
                                   ? model_draw_gaps(plan, check_seed(stage, learning))
                                   : fields_probe_gaps(plan, part - LINK_PROBE);
    AUTO_FREE char *output = output_of(learning, part);
    AUTO_FREE char *folder = path_dir(output);
    AUTO_FREE char *inputs = path_join(folder, "inputs");
    AUTO_FREE char *linked = path_join(inputs, LINKER_OUTPUT);
    AUTO(linker) linker = {learning->link, .view = learning->view};
    double other_s, *seconds = part == LINK_CHECK ? &progress->link_s : &other_s;
    return linker_open(&linker, inputs, err) &&
           blocks_link(plan, gaps, &linker, inputs, seconds, err) &&
           file_link(linked, output, err) && tree_remove(inputs, err);
}

static bool make_model(const struct stage *stage, struct progress *progress, size_t part,
                       struct error *err)
{
    (void)stage, (void)part;
    AUTO(strlist) links = {0};
    for (size_t i = LINK_BASE; i < LINK_CHECK; i++)
        strlist_take(&links, output_of(progress->learning, i));
    AUTO_FREE char *path = kept_model(progress->learning);
    return fields_find(&progress->learning->model, links.items, path, err);
}

static bool write_layout(struct model *model, uint64_t seed, const char *path, struct error *err)
{
    AUTO_CLOSE int fd = file_create_anew(path, 0600, err);
    return fd >= 0 && (model_write(model, seed, fd) || error_errno(err, "cannot write %s", path));
}

/* The first layout also brings the model into this process, so the second is the one to time. */
static bool check_model(const struct stage *stage, struct progress *progress, size_t part,
                        struct error *err)
{
    (void)part;
    struct learning *learning = progress->learning;
    uint64_t seed = check_seed(stage, learning);
    AUTO_FREE char *made = path_join(learning->folder, "made");
    AUTO_FREE char *linked = output_of(learning, LINK_CHECK);
    if (!write_layout(&learning->model, ~seed, made, err))
        return false;
    double start_s = clock_seconds();
    bool ok = write_layout(&learning->model, seed, made, err);
    progress->layout_s = clock_seconds() - start_s;
    return ok && model_compare(&learning->model, seed, made, linked, err);
}

static bool is_wanted(void *context, size_t job)
{
    const struct stage *stage = context;
    const struct progress *progress = &stage->links[job / stage->width];
    return !progress->learning->why_not &&
           (!progress->was_kept || (stage->is_for_kept && job % stage->width == stage->width - 1));
}

static bool do_job(void *context, size_t job, struct error *err)
{
    const struct stage *stage = context;
    return stage->work(stage, &stage->links[job / stage->width], job % stage->width, err);
}

static void note_end(void *context, size_t job, const struct error *failure)
{
    const struct stage *stage = context;
    struct learning *learning = stage->links[job / stage->width].learning;
    if (failure && !learning->why_not)
        learning->why_not = NOTE(stage->failure_code, "message", failure->text);
}

/* Loads the file that the last stage has made for each link, at the path that @path_of gives. */
static void load_results(struct progress *links, size_t count,
                         char *(*path_of)(const struct learning *))
{
    for (size_t i = 0; i < count; i++) {
        struct learning *learning = links[i].learning;
        AUTO_FREE char *path = path_of(learning);
        struct error failure;
        if (learning->why_not || links[i].was_kept)
            continue;
        model_release(&learning->model);
        if (!model_load(&learning->model, path, &failure))
            learning->why_not = NOTE(CODE_NOT_LEARNED, "message", failure.text);
    }
}

static bool run_stages(struct progress *links, size_t count, uint64_t seed, const cpu_set_t *own,
                       struct error *err)
{
    struct stage stages[] = {{make_plan, 1, CODE_NOT_LEARNED, false, links, seed},
                             {make_link, LINKS, CODE_NOT_LEARNED, true, links, seed},
                             {make_model, 1, CODE_NOT_LEARNED, false, links, seed},
                             {check_model, 1, CODE_LEARNED_WRONG, true, links, seed}};
    for (struct stage *stage = stages; stage < stages + COUNT_OF(stages); stage++) {
        cpu_set_t cpus = *own;
        struct workers workers = {
            count * stage->width, NULL, is_wanted, do_job, note_end, stage, NULL};
        if (!build_share_run(&workers, &cpus, NULL, err))
            return false;
        if (!stage->is_for_kept)
            load_results(links, count, stage->work == make_plan ? plan_of : kept_model);
    }
    return true;
}

static bool begin(struct progress *progress, struct learning *learning, struct error *err)
{
    AUTO_FREE char *kept = kept_model(learning);
    AUTO_FREE char *original = link_original(learning->link, 0);
    AUTO(image) image = IMAGE_INIT;
    struct error absent;
    *progress =
        (struct progress){learning, .was_kept = model_load(&learning->model, kept, &absent)};
    if (image_open(&image, original, &absent) && image.header.e_machine != EM_X86_64)
        learning->why_not = NOTE(CODE_ARCH_NOT_LEARNED);
    return tree_reset(learning->folder, err);
}

/* Returns whether the link should be learned afresh, because it was a kept model that failed. */
static bool finish(const struct progress *progress, bool was_checked)
{
    struct learning *learning = progress->learning;
    struct error removed_with_workspace;
    tree_remove(learning->folder, &removed_with_workspace);
    learning->link_s = progress->link_s;
    learning->layout_s = progress->layout_s;
    if (learning->why_not || !was_checked)
        model_release(&learning->model);
    if (!learning->why_not)
        return false;
    AUTO_FREE char *kept = kept_model(learning);
    if (unlink(kept) != 0 || !progress->was_kept)
        return false;
    note_replace(&learning->why_not, NULL);
    return true;
}

bool learn_links(struct learning *const *links, size_t count, uint64_t seed, const cpu_set_t *own,
                 struct error *err)
{
    if (!count)
        return true;
    struct progress *all =
        mmap(NULL, count * sizeof(*all), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (all == MAP_FAILED)
        return error_errno(err, "cannot start workers");
    size_t begun = 0, stale_count = 0;
    bool ok = true;
    for (; ok && begun < count; begun++)
        ok = begin(&all[begun], links[begun], err);
    ok = ok && run_stages(all, count, seed, own, err);
    AUTO_FREE struct learning **stale = xcalloc(count, sizeof(struct learning *));
    for (size_t i = 0; i < begun; i++)
        if (finish(&all[i], ok))
            stale[stale_count++] = links[i];
    munmap(all, count * sizeof(*all));
    return ok && learn_links(stale, stale_count, seed, own, err);
}

void learning_release(struct learning *learning)
{
    free(learning->folder);
    note_replace(&learning->why_not, NULL);
    model_release(&learning->model);
}
