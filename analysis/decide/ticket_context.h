/* What a ticket is written from, besides its decision: the studies behind a package, and the places
 * that those have in a bundle. docs/reviewers.md describes bundles. */
#pragma once

#include "analysis/decide/decisions.h"
#include "analysis/decide/packaging_lines.h"

struct sitting;

/* What all tickets of one call of `fpab decide` share. It owns nothing. */
struct ticket_context {
    const struct decisions *decisions;
    const struct strlist *dirs; /* the studies, or the folders of them, as the user named them */
    const char *study_dir;      /* the folder of the only study; unused if there are several */
    const char *policy_file;    /* as --policy named it, or NULL */
    const char *distro;         /* one of distribution_names, or NULL for that of each study */
    const char *bundle;         /* as --bundle named it, or NULL */
    /* Returns the name of the suite that comes with fpab and has the very recipe by which the study
     * in @dir measured @target, or NULL. The caller frees it. This member may be NULL. */
    char *(*find_shipped)(const struct study *study, const char *dir, const char *target);
};

/* A source that lies on its author's machine. It points into a study and its recipe. */
struct local_source {
    const char *target; /* the package, or one of its libraries */
    const char *kind, *location;
    const char *sha256; /* NULL if the study never got as far as reading it */
};

/* One study that a reader repeats. */
struct repeat_study {
    const struct study *study;
    const char *dir;
    const struct target_record *target;
    size_t side;                              /* the judged side's place in its plan */
    const struct workload_record **workloads; /* those of @target that it stands for */
    size_t workload_count;
    char *shipped; /* what find_shipped() gave */
    json *recipe;  /* NULL if the study holds none */
    struct local_source *sources;
    size_t source_count;
    const struct sitting *sitting; /* NULL if there is only this study */
};

/* The studies that a reader must repeat to measure each workload of a package once. */
struct repeat_studies {
    struct repeat_study *items;
    size_t count;
};

struct repeat_studies repeat_studies_of(const struct decision *decision,
                                        const struct ticket_context *context);
/* The distribution that the user named, or else the one for which the package was built. */
struct distribution ticket_distribution(const struct decision *decision,
                                        const struct ticket_context *context);
/* The name under which @sitting, which may be NULL, stores the workload that pooling calls @name.
 * Its recipe has that name too. */
const char *stored_workload_name(const struct sitting *sitting, const char *target,
                                 const char *name);
void repeat_studies_release(struct repeat_studies *studies);

/* In a bundle, the inputs of a study are in a folder beside it, whose name has this ending. */
#define BUNDLE_INPUTS_SUFFIX ".inputs"
#define BUNDLE_POLICY_FILE "policy.yaml"

/* The caller frees each of the following, and none of the names needs quotes in a shell. */

/* The one folder that a bundle unpacks to. It depends on the studies alone, so that a ticket stays
 * true whatever the bundle's file is called. */
char *bundle_folder(const struct ticket_context *context);
/* The path of the study that is in @dir here, from where the bundle is unpacked. */
char *bundle_study_path(const struct ticket_context *context, const char *dir);
/* The name of a package as a part of a file's name. */
char *bundle_plain_name(const char *name);
/* Whether a bundle holds the policy: there is one, and it can be read again. */
bool bundle_has_policy(const struct ticket_context *context);
