#include "harness/builder/variant.h"

#include <stdlib.h>

#include "analysis/base/text.h"
#include "harness/builder/bolt.h"
#include "harness/builder/pgo.h"
#include "harness/system/command.h"

static const struct part {
    const char *name;
    struct variant adds;
    const char *for_libraries; /* NULL: the same; "": nothing */
    bool sets_frames;
} parts[] = {
    {"omit", {.intent = FRAMES_OMITTED}, NULL, true},
    {"fp", {.intent = FRAMES_KEPT}, NULL, true},
    {"fp-package", {.intent = FRAMES_KEPT}, "omit", true},
    {"fp-nonleaf", {.intent = FRAMES_KEPT, .nonleaf = true}, NULL, true},
    {"default", {.intent = FRAMES_UNSAID}, NULL, true},
    {"lto", {.lto = true}, NULL, false},
    /* A library has no training of its own. */
    {"pgo", {.pgo = true}, "", false},
    {"bolt", {.bolt = true}, "", false},
};

static struct part part_from(const struct definition *definition)
{
    struct part part = {definition->name,
                        {.compiler = definition->compiler,
                         .cxx = definition->cxx,
                         .flags = definition->flags,
                         .env = definition->env},
                        NULL,
                        false};
    for (size_t i = 0; i < definition->flags.count; i++)
        if (text_fits("-f?(no-)omit-frame-pointer", definition->flags.items[i])) {
            part.sets_frames = true;
            part.adds.intent =
                text_starts_with(definition->flags.items[i], "-fno") ? FRAMES_KEPT : FRAMES_OMITTED;
            part.adds.nonleaf = !strlist_has(&definition->flags, "-mno-omit-leaf-frame-pointer");
        }
    return part;
}

static bool find_part(struct part *part, const char *name, const struct suite *suite,
                      struct error *err)
{
    AUTO(strlist) known = {0};
    size_t matches = 0;
    for (size_t i = 0; i < COUNT_OF(parts) + suite->definition_count; i++) {
        struct part candidate =
            i < COUNT_OF(parts) ? parts[i] : part_from(&suite->definitions[i - COUNT_OF(parts)]);
        strlist_add(&known, candidate.name);
        if (text_equal(candidate.name, name)) {
            *part = candidate;
            matches++;
        }
    }
    AUTO_FREE char *hint = text_suggest(name, &known);
    if (matches > 1)
        return error_set(
            err, "the variant '%s' is built in or defined twice (rename it in the suite)", name);
    return matches || error_set(err, "unknown variant '%s' (%s)", name, hint);
}

static void add_part(struct variant *variant, const struct part *part)
{
    if (part->sets_frames) {
        variant->intent = part->adds.intent;
        variant->nonleaf = part->adds.nonleaf;
    }
    variant->lto |= part->adds.lto;
    variant->pgo |= part->adds.pgo;
    variant->bolt |= part->adds.bolt;
    variant->compiler = part->adds.compiler ? part->adds.compiler : variant->compiler;
    variant->cxx = part->adds.cxx ? part->adds.cxx : variant->cxx;
    strlist_extend(&variant->flags, &part->adds.flags);
    strlist_extend(&variant->env, &part->adds.env);
}

bool variant_parse(struct variant **variant, const char *name, const struct suite *suite,
                   struct error *err)
{
    *variant = xcalloc(1, sizeof(**variant));
    **variant = (struct variant){.name = xstrdup(name), .intent = FRAMES_UNSAID};
    AUTO(strlist) names = {0};
    AUTO(strlist) for_libraries = {0};
    strlist_split(&names, name, "+");
    AUTO_FREE char *joined = strlist_join(&names, "+");
    if (!text_equal(joined, name) || !study_name_is_valid(name))
        return error_set(err, "'%s' is no variant (join parts with one '+', as in fp+pgo)", name);
    const char *frames = NULL;
    for (size_t i = 0; i < names.count; i++) {
        struct part part;
        if (!find_part(&part, names.items[i], suite, err))
            return false;
        if (frames && part.sets_frames)
            return error_set(err, "in '%s', both '%s' and '%s' set the frame pointers (keep one)",
                             name, frames, part.name);
        frames = part.sets_frames ? part.name : frames;
        add_part(*variant, &part);
        strlist_split(&for_libraries, part.for_libraries ? part.for_libraries : part.name, "");
    }
    AUTO_FREE char *lower = strlist_join(&for_libraries, "+");
    return text_equal(lower, name) ||
           variant_parse(&(*variant)->libraries, *lower ? lower : "default", suite, err);
}

void variant_free(struct variant *variant)
{
    if (!variant)
        return;
    variant_free(variant->libraries);
    strlist_release(&variant->flags);
    strlist_release(&variant->env);
    free(variant->name);
    free(variant);
}

const struct variant *variant_of_libraries(const struct variant *variant)
{
    return variant->libraries ? variant->libraries : variant;
}

static bool check_tools(const struct variant *variant, const struct toolchain *toolchain,
                        struct error *err)
{
    AUTO_FREE char *bolt = variant->bolt ? bolt_find() : NULL;
    if (toolchain->rust_version && (variant->lto || variant->pgo))
        return error_set(err, "lto and pgo are for C and C++ (for Cargo, define a variant whose "
                              "env sets CARGO_PROFILE_RELEASE_LTO)");
    if (variant->bolt && !bolt)
        return error_set(
            err,
            "llvm-bolt is not installed: install bolt-16 and libbolt-16-dev (Fedora: llvm-bolt)");
    if (variant->lto && !toolchain_links(toolchain, ARGV("-flto"), err))
        return error_set(
            err, "the compiler cannot link with -flto: install llvm-linker-tools or lld (%s)",
            err->text);
    if (variant->flags.count && !strlist_has(&variant->flags, "-include") &&
        !toolchain_accepts(toolchain, (const char *const *)variant->flags.items, err))
        return error_context(err, "the compiler refuses its flags");
    return !variant->pgo || pgo_check(toolchain, err);
}

bool variant_check(const struct variant *variant, const struct target *target,
                   const struct toolchain *toolchain, struct error *err)
{
    bool ok = (variant->pgo || variant->bolt) && !target->train.run
                  ? error_set(err, "the target has no 'train' (add commands like its real use, but "
                                   "other than its workloads)")
                  : check_tools(variant, toolchain, err);
    return ok || error_context(err, "%s:%zu: cannot build '%s' as '%s'", target->file, target->line,
                               target->name, variant->name);
}

void variant_base_flags(struct strlist *flags, const struct target *target,
                        const struct toolchain *toolchain)
{
    /* Build systems drop their -O2 all too easily, and no distribution ships without it. */
    strlist_add(flags, "-O2");
    strlist_extend(flags, &toolchain->set_flags);
    strlist_extend(flags, &target->flags);
}

void variant_flags(const struct variant *variant, struct strlist *flags,
                   const struct toolchain *toolchain)
{
    bool kept = variant->intent == FRAMES_KEPT;
    /* On s390x, unwinders follow the back chain, and a frame pointer would only cost. */
    if (variant->intent != FRAMES_UNSAID && text_starts_with(toolchain->triplet, "s390"))
        strlist_add(flags, kept ? "-mbackchain" : "-mno-backchain");
    else if (variant->intent != FRAMES_UNSAID)
        strlist_add(flags, kept ? "-fno-omit-frame-pointer" : "-fomit-frame-pointer");
    if (kept && toolchain->takes_leaf_flag)
        strlist_add(flags, variant->nonleaf ? "-momit-leaf-frame-pointer"
                                            : "-mno-omit-leaf-frame-pointer");
    if (variant->lto)
        strlist_add(flags, toolchain->is_clang ? "-flto" : "-flto=auto");
    if (variant->bolt)
        STRLIST_ADD(flags, "-Wl,--emit-relocs",
                    toolchain->is_clang ? NULL : "-fno-reorder-blocks-and-partition");
    strlist_extend(flags, &variant->flags);
}
