#include "analysis/report/flames.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/base/file.h"
#include "analysis/base/rng.h"
#include "analysis/base/text.h"
#include "analysis/render/markup.h"
#include "analysis/study/load.h"

enum { WIDTH = 1200, MARGIN = 8, ROW = 17, HEAD = 44, MAX_DEPTH = 120 };
static const double letter_width = 6.7;

struct box {
    size_t node;
    size_t parent;
    const struct profile_function *function;
};

struct place {
    double samples; /* with those of its callees */
    double left;
    double next_left; /* for its next callee */
    size_t depth;
};

static const struct profile_function *function_at(const struct profile *profile,
                                                  const struct call_tree *tree, size_t node)
{
    return &profile->functions[(size_t)tree->functions.items[node]];
}

static int by_parent_and_name(const void *left, const void *right)
{
    const struct box *a = left, *b = right;
    if (a->parent != b->parent)
        return a->parent < b->parent ? -1 : 1;
    int order = strcmp(a->function->name, b->function->name);
    return order ? order : (a->node > b->node) - (a->node < b->node);
}

static struct place *lay_out(const struct profile *profile, const struct call_tree *tree)
{
    size_t count = tree->parents.count;
    struct place *places = xcalloc(count + 1, sizeof(*places));
    AUTO_FREE struct box *boxes = xcalloc(count + 1, sizeof(*boxes));
    for (size_t i = count; i-- > 1;) {
        boxes[i] = (struct box){i, (size_t)tree->parents.items[i], function_at(profile, tree, i)};
        places[i].samples += tree->samples.items[i];
        places[boxes[i].parent].samples += places[i].samples;
    }
    qsort(boxes + 1, count ? count - 1 : 0, sizeof(*boxes), by_parent_and_name);
    for (size_t i = 1; i < count; i++) {
        struct place *own = &places[boxes[i].node], *parent = &places[boxes[i].parent];
        own->left = own->next_left = parent->next_left;
        own->depth = parent->depth + 1;
        parent->next_left += own->samples;
    }
    return places;
}

static void draw_box(struct strbuf *out, const struct profile_function *function,
                     const struct place *place, double total, size_t rows)
{
    double scale = (WIDTH - 2 * MARGIN) / total, x = MARGIN + place->left * scale,
           width = place->samples * scale;
    size_t y = HEAD + (rows - place->depth) * ROW, shade = rng_derive(0, function->name, 0) % 32;
    markup(out,
           "<g><title>%s (%s): %.0f samples, %.1f%%</title><rect x=\"%.1f\" y=\"%zu\" "
           "width=\"%.1f\" height=\"16\" fill=\"hsl(%zu,%d%%,72%%)\"/>",
           function->name, path_base(function->object), place->samples,
           100 * place->samples / total, x, y, fmax(width - 0.5, 0.3),
           shade + (function->rebuilt ? 14 : 190), function->rebuilt ? 90 : 40);
    size_t room = (size_t)(fmax(width - 5, 0) / letter_width);
    AUTO_FREE char *label = text_shorten(function->name, room);
    if (room >= 5)
        markup(out, "<text x=\"%.1f\" y=\"%zu\">%s</text>", x + 3, y + 12, label);
    markup(out, "</g>\n");
}

void flame_svg(struct strbuf *out, const struct profile *profile, const struct call_tree *tree,
               const char *title, double min_pct)
{
    AUTO_FREE struct place *places = lay_out(profile, tree);
    double total = places[0].samples, least = fmax(total * min_pct / 100, 1);
    size_t depth = 0;
    for (size_t i = 1; i < tree->parents.count; i++)
        if (places[i].samples >= least)
            depth = MAX(depth, places[i].depth);
    size_t rows = MIN(depth, MAX_DEPTH);
    markup(
        out,
        "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"flame\" role=\"img\" viewBox=\"0 0 %d "
        "%zu\" font-family=\"monospace\" font-size=\"11\" fill=\"#111\"><title>%s</title><rect "
        "width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
        WIDTH, HEAD + rows * ROW + MARGIN, title);
    markup(out,
           "<text x=\"%d\" y=\"18\" font-size=\"15\">%s</text><text x=\"%d\" y=\"34\" "
           "fill=\"#555\">%.0f samples. Callers are below; orange is rebuilt code, blue is "
           "not.%s</text>\n",
           MARGIN, title, MARGIN, total, depth > rows ? " The deepest frames are cut off." : "");
    for (size_t i = 1; i < tree->parents.count; i++)
        if (places[i].samples >= least && places[i].depth <= rows)
            draw_box(out, function_at(profile, tree, i), &places[i], total, rows);
    markup(out, "</svg>\n");
}

void flame_folded(struct strbuf *out, const struct profile *profile, const struct call_tree *tree)
{
    AUTO_FREE size_t *path = xcalloc(tree->parents.count, sizeof(*path));
    for (size_t i = 1; i < tree->parents.count; i++) {
        size_t depth = 0;
        for (size_t node = i; node && tree->samples.items[i] > 0;
             node = (size_t)tree->parents.items[node])
            path[depth++] = node;
        while (depth--) {
            AUTO_FREE char *name = text_printable(function_at(profile, tree, path[depth])->name);
            for (const char *c = name; *c; c++)
                strbuf_add(out, strchr(";\n\t", *c) ? "_" : c, 1);
            strbuf_printf(out, depth ? ";" : " %.0f\n", tree->samples.items[i]);
        }
    }
}

static bool write_workload(const char *folder, const char *label,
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

bool flames_write_files(const struct study *study, const char *dir, struct error *err)
{
    for (size_t t = 0; t < study->target_count; t++) {
        const struct target_record *target = &study->targets[t];
        AUTO_FREE char *folder = xasprintf("%s/" FLAMES_FOLDER "/%s", dir, target->name);
        for (size_t w = 0; w < target->workload_count; w++)
            if (target->workloads[w].profile &&
                !write_workload(folder, target->name, &target->workloads[w], &study->plan, err))
                return false;
    }
    return true;
}
