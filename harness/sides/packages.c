#include "harness/sides/packages.h"

#include <stdlib.h>

#include "analysis/base/text.h"
#include "analysis/study/codes.h"
#include "harness/distro/binary_packages.h"
#include "harness/distro/packaging.h"
#include "harness/process/phase_clock.h"

enum { MAX_NAMED_TARGETS = 5 };

static bool find_toolchains(struct packages *packages, struct package *package, struct error *err)
{
    const struct target *target = package->target;
    /* The packaging's choice counts unless the suite or a variant names a compiler. */
    bool with_clang =
        !target->compiler && package->source.tree &&
        packaging_chooses_clang(target, package->source.tree, &package->systems.building);
    for (size_t side = 0; side < packages->side_count; side++) {
        const struct variant *variant = packages->variants[side];
        const char *compiler =
            with_clang && !variant->facts.compiler ? "clang" : variant->facts.compiler;
        if (!toolchains_get(&packages->toolchains, &package->toolchains[side], target,
                            &package->systems, compiler, variant->facts.cxx, err) ||
            !variant_check(target->workload_count ? variant : variant_of_libraries(variant), target,
                           package->toolchains[side], err))
            return false;
    }
    return true;
}

static bool check_package(struct packages *packages, struct package *package, struct error *err)
{
    const struct target *target = package->target;
    if (target->prebuilt)
        return error_set(
            err,
            "%s:%zu: '%s' is prebuilt, and others are not (make a study of each kind, with --only)",
            target->file, target->line, target->name);
    if (!source_check(target, err))
        return false;
    if (!target->root)
        return packaging_check_tool(target, err) && find_toolchains(packages, package, err);
    for (size_t side = 0; target->workload_count && side < packages->side_count; side++)
        if (!variant_check(packages->variants[side], target, NULL, err))
            return false;
    return true;
}

/* What such a target lacks is known only once its source is there. */
static bool has_packaging_here(const struct suite *suite)
{
    for (size_t t = 0; t < suite->count + suite->library_count; t++)
        if (suite->targets[t].packaging && !suite->targets[t].root)
            return true;
    return false;
}

bool packages_init(struct packages *packages, const struct suite *suite, const struct cache *cache,
                   const struct strlist *labels, struct error *err)
{
    size_t total = suite->count + suite->library_count;
    *packages = (struct packages){.suite = suite,
                                  .cache = cache,
                                  .side_count = labels->count,
                                  .items = xcalloc(total, sizeof(struct package))};
    for (size_t side = 0; side < packages->side_count; side++)
        if (!variant_parse(&packages->variants[side], labels->items[side], suite, err))
            return false;
    for (size_t t = 0; t < total; t++) {
        struct package *package = &packages->items[t];
        package->target = &suite->targets[t];
        if (!check_package(packages, package, err))
            return false;
    }
    return (has_packaging_here(suite) || needs_check(suite, err)) && systems_check(suite, err);
}

void packages_release(struct packages *packages)
{
    for (size_t i = 0; i < packages->library_count; i++)
        layer_free(packages->libraries[i]);
    for (size_t t = 0;
         packages->suite && t < packages->suite->count + packages->suite->library_count; t++) {
        fetched_release(&packages->items[t].source);
        fetched_release(&packages->items[t].base);
        strlist_release(&packages->items[t].missing);
        systems_release(&packages->items[t].systems);
        note_free_at(&packages->items[t].failure);
    }
    for (size_t side = 0; side < packages->side_count; side++)
        variant_free(packages->variants[side]);
    toolchains_release(&packages->toolchains);
    free(packages->libraries);
    free(packages->items);
}

/* A target's number, then the numbers of all that it uses, directly or not. */
struct closure {
    size_t *items;
    size_t count;
};

static struct closure closure_of(const struct packages *packages, size_t target)
{
    struct closure closure = {0};
    *ARRAY_PUSH(closure.items, closure.count) = target;
    for (size_t next = 0; next < closure.count; next++) {
        const struct strlist *uses = &packages->suite->targets[closure.items[next]].uses;
        for (size_t i = 0; i < uses->count; i++) {
            size_t used = suite_find(packages->suite, uses->items[i]), place = 0;
            while (place < closure.count && closure.items[place] != used)
                place++;
            if (place == closure.count)
                *ARRAY_PUSH(closure.items, closure.count) = used;
        }
    }
    return closure;
}

static void closure_release(struct closure *closure)
{
    free(closure->items);
}

static bool complete_systems(struct packages *packages, struct package *package,
                             const struct observer *observer, struct error *err)
{
    PHASE_SCOPE(observer, PHASE_BUILD);
    const struct target *target = package->target;
    AUTO(strlist) tools = {0};
    packaging_add_tools(&tools, target);
    for (size_t side = 0; side < packages->side_count; side++)
        toolchain_add_packages(&tools, target, &packages->variants[side]->facts);
    return systems_complete(&package->systems, target, package->source.tree, &tools,
                            packages->cache, observer, err) &&
           find_toolchains(packages, package, err);
}

static bool fetch_base(struct packages *packages, struct package *package,
                       const struct observer *observer, struct error *err)
{
    struct target at_base = *package->target;
    at_base.sources = at_base.base_source;
    return !at_base.base_source ||
           source_fetch(&package->base, &at_base, NULL, packages->cache, observer, err);
}

static bool check_packaging(struct package *package, const char *tree, struct error *err)
{
    const struct target *target = package->target;
    const struct distro *distro = distro_of_packaging(target->packaging);
    return packaging_check(target, tree, err) &&
           (target->root || distro->list_missing(&package->missing, target, tree, err));
}

/* Returns the code of the step that failed, or NULL. */
static const char *prepare_package(struct packages *packages, struct package *package,
                                   const struct observer *observer, struct error *err)
{
    const struct target *target = package->target;
    if (!systems_open_base(&package->systems, target, packages->cache, observer, err))
        return CODE_ROOT_FAILED;
    observer_status(observer, "%s: getting the source", target->name);
    if (!source_fetch(&package->source, target, package->systems.repositories, packages->cache,
                      observer, err) ||
        !fetch_base(packages, package, observer, err))
        return CODE_SOURCE_FAILED;
    if (target->packaging && !check_packaging(package, package->source.tree, err))
        return CODE_PACKAGING_UNUSABLE;
    /* Its compiler may be among the missing, and packages_check_installed() ends the study. */
    return package->missing.count || complete_systems(packages, package, observer, err)
               ? NULL
               : CODE_ROOT_FAILED;
}

static bool check_installed(const struct packages *packages, struct error *err)
{
    const struct suite *suite = packages->suite;
    const struct distro *distro = NULL;
    AUTO(strlist) missing = {0};
    AUTO(strlist) targets = {0};
    for (size_t t = 0; t < suite->count + suite->library_count; t++) {
        const struct package *package = &packages->items[t];
        for (size_t i = 0; i < package->missing.count; i++) {
            distro = distro_of_packaging(package->target->packaging);
            strlist_add_unique(&missing, package->missing.items[i]);
            strlist_add_unique(&targets, package->target->name);
        }
    }
    if (!distro)
        return !has_packaging_here(suite) || needs_check(suite, err);
    if (distro == distro_of_host())
        needs_list_missing(&missing, &targets, suite);
    AUTO_FREE char *who = strlist_join_some(&targets, MAX_NAMED_TARGETS);
    AUTO_FREE char *line = distro_install_line(distro, &missing, true);
    struct error no_root;
    bool can_have_root = distro == distro_of_root(ROOT_NATIVE) && root_check(ROOT_NATIVE, &no_root);
    return error_set(
        err, "build dependencies are missing for %s. To install them:\n    %s%s", who, line,
        can_have_root ? "\nOr add --root native, which installs them in a clean root" : "");
}

bool packages_check_installed(struct supply *supply, struct error *err)
{
    return check_installed(supply->state, err);
}

bool packages_check_source(struct packages *packages, const char *tree, struct error *err)
{
    return (!packages->items->target->packaging || check_packaging(packages->items, tree, err)) &&
           check_installed(packages, err);
}

bool packages_check_libraries(const struct packages *packages, size_t target, struct error *err)
{
    AUTO(closure) closure = closure_of(packages, target);
    for (size_t i = 1; i < closure.count; i++) {
        const struct package *library = &packages->items[closure.items[i]];
        if (library->failure)
            return note_fail(
                err, note_because(NOTE(CODE_LIBRARY_FAILED, "library", library->target->name),
                                  note_copy(library->failure)));
    }
    return true;
}

bool packages_fetch(struct supply *supply, size_t target, struct error *err)
{
    struct packages *packages = supply->state;
    AUTO(closure) closure = closure_of(packages, target);
    for (size_t i = 0; i < closure.count; i++) {
        struct package *package = &packages->items[closure.items[i]];
        const char *code = package->failure || package->source.tree
                               ? NULL
                               : prepare_package(packages, package, supply->observer, err);
        if (code)
            package->failure = NOTE(code, "message", err->text);
        if (package->failure)
            return i ? packages_check_libraries(packages, target, err)
                     : note_fail(err, note_copy(package->failure));
    }
    return true;
}

/* Which build of a target is meant. */
struct choice_of_build {
    const struct variant *variant;
    size_t side; /* whose compiler it takes */
    unsigned copy;
};

static bool open_library(struct packages *packages, struct layer **layer, size_t target,
                         struct choice_of_build choice, struct error *err);

/* Fills @stack with a new layer for @target, over the shared ones that it uses. */
static bool open_stack(struct packages *packages, struct stack *stack, size_t target,
                       struct choice_of_build choice, struct error *err)
{
    const struct variant *variant = choice.variant;
    AUTO(closure) closure = closure_of(packages, target);
    const struct package *package = &packages->items[target];
    bool at_base = variant->facts.commit == COMMIT_BASE && package->base.tree;
    /* Commits with the same files have the same key, but each needs a build of its own. */
    unsigned copy =
        choice.copy + (variant->facts.commit == COMMIT_HEAD &&
                       (!package->base.tree ||
                        text_equal(package->base.record.sha256, package->source.record.sha256)));
    const struct build **uses = xcalloc(closure.count, sizeof(*uses));
    struct layer *own = xcalloc(1, sizeof(*own));
    *own = (struct layer){.spec = {package->target, package->toolchains[choice.side],
                                   at_base ? &package->base : &package->source, variant, copy, uses,
                                   0, &package->systems},
                          .build = BUILD_INIT};
    *stack =
        (struct stack){variant, &own->build, xcalloc(closure.count, sizeof(*stack->layers)), 1};
    stack->layers[0] = own;
    choice.variant = variant_of_libraries(variant);
    for (size_t i = 1; i < closure.count; i++) {
        if (!open_library(packages, &stack->layers[i], closure.items[i], choice, err))
            return false;
        const struct layer *library = stack->layers[stack->layer_count++];
        /* One that is installed only takes the system's place when the workloads run. */
        if (!library->spec.target->installed)
            uses[own->spec.use_count++] = &library->build;
    }
    return build_open(&own->build, &own->built, &own->spec, packages->cache, err);
}

static bool open_library(struct packages *packages, struct layer **layer, size_t target,
                         struct choice_of_build choice, struct error *err)
{
    /* The commits share a library that the change does not touch. */
    if (choice.variant->facts.commit == COMMIT_HEAD &&
        !suite_follows_change(packages->suite, target)) {
        choice.side -= HEAD_OMIT;
        choice.variant = packages->variants[choice.side];
    }
    for (size_t i = 0; i < packages->library_count; i++) {
        *layer = packages->libraries[i];
        const struct build_spec *spec = &(*layer)->spec;
        if (spec->target == packages->items[target].target &&
            side_facts_equal(&spec->variant->facts, &choice.variant->facts) &&
            spec->copy == choice.copy)
            return true;
    }
    struct stack stack = {0};
    if (!open_stack(packages, &stack, target, choice, err)) {
        stack_release(&stack);
        return false;
    }
    *layer = *ARRAY_PUSH(packages->libraries, packages->library_count) = stack.layers[0];
    free(stack.layers);
    return true;
}

bool packages_open_stack(struct packages *packages, struct stack *stack, size_t target,
                         size_t index, struct error *err)
{
    unsigned copy = 0;
    for (size_t earlier = 0; earlier < index; earlier++)
        copy += side_facts_equal(&packages->variants[earlier]->facts,
                                 &packages->variants[index]->facts);
    return open_stack(packages, stack, target,
                      (struct choice_of_build){packages->variants[index], index, copy}, err);
}
