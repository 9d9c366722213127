#include "analysis/report/pictures.h"

#include "analysis/base/file.h"
#include "analysis/render/flame.h"
#include "analysis/study/load.h"

static bool write_pictures(const char *folder, const char *label,
                           const struct workload_record *workload, const struct plan *plan,
                           struct error *err)
{
    const struct profile *profile = workload->profile;
    for (size_t i = 0; i < UNWINDER_KINDS * profile->side_count; i++) {
        size_t side = i / UNWINDER_KINDS;
        const char *variant = plan->variants.items[side];
        const struct unwinder_name *unwinder = &unwinder_names[i % UNWINDER_KINDS];
        const struct call_tree *tree = &profile->sides[side].by[i % UNWINDER_KINDS].tree;
        if (i % UNWINDER_KINDS == UNWINDER_SFRAME &&
            !profile->sides[side].by[UNWINDER_SFRAME].table_bytes)
            continue;
        AUTO_FREE char *title = xasprintf("%s/%s under %s, unwound by %s", label, workload->name,
                                          variant, unwinder->title);
        AUTO_FREE char *stem =
            xasprintf("%s/%s.%zu-%s.%s", folder, workload->name, side, variant, unwinder->key);
        AUTO_FREE char *svg_path = xasprintf("%s.svg", stem);
        AUTO_FREE char *folded_path = xasprintf("%s.folded", stem);
        AUTO(strbuf) svg = {0};
        AUTO(strbuf) folded = {0};
        flame_svg(&svg, profile, tree, title, 0.05);
        flame_folded(&folded, profile, tree);
        if (!dir_create(folder, err) || !file_commit(svg_path, strbuf_text(&svg), err) ||
            !file_commit(folded_path, strbuf_text(&folded), err))
            return false;
    }
    return true;
}

bool pictures_write(const struct study *study, const char *dir, struct error *err)
{
    for (size_t t = 0; t < study->target_count; t++) {
        const struct target_record *target = &study->targets[t];
        AUTO_FREE char *folder = xasprintf("%s/" FLAMES_FOLDER "/%s", dir, target->name);
        for (size_t w = 0; w < target->workload_count; w++)
            if (target->workloads[w].profile &&
                !write_pictures(folder, target->name, &target->workloads[w], &study->plan, err))
                return false;
    }
    return true;
}
