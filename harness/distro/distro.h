/* All that fpab knows about a family of distributions is one struct distro, which debian.c, rpm.c
 * and arch.c fill in. No other folder runs a family's tools. Every family has every operation, but
 * for those whose comment allows NULL. */
#pragma once

#include "harness/files/cache.h"
#include "harness/sandbox/view.h"
#include "harness/suite/suite.h"

/* The installed package that a file belongs to. All members are NULL if there is none. */
struct owner {
    char *binary;
    char *source;
    char *version; /* of the source package */
};

/* A source package that is being fetched. The operations fill in the last four members. */
struct source_package {
    const struct source *source;
    const char *repositories; /* of a root of its family, in place of this system's; or NULL */
    bool has_alternative;     /* the target has another source to try if this one fails */
    const struct cache *cache;
    const struct observer *observer;
    char *file;
    char *version;
    char *member;      /* the package that was fetched, if the source names a series; or NULL */
    const char *stale; /* why a newer version may exist that was not fetched; or NULL */
    const char *form;  /* tells apart the trees that one file can be unpacked to; or NULL */
};

struct distro {
    enum package_manager manager; /* see family_keys for a suite's other names of the family */

    /* Installed packages. */
    const char *install_command;   /* what a user types before the names of packages */
    const char *satisfy_command;   /* the same, for what list_missing() gives; NULL if no other */
    const char *const *list_files; /* a command that prints all packages for listing_parse() */
    bool (*is_installed)(const char *package);
    void (*list_names)(struct strlist *names);
    /* The size of all installed packages that were made from the source package @name, or 0. */
    double (*installed_bytes)(const char *name);
    /* Fills in one of the zeroed @owners for each of @paths. */
    void (*find_owners)(struct owner *owners, const struct strlist *paths);

    /* Files that hold a binary package. The functions return NULL if they cannot read the file. */
    const char *package_magic;                   /* its first bytes; NULL: go by its name */
    const char *package_pattern;                 /* its name, for text_fits() */
    char *(*describe_package)(const char *path); /* a package's line for listing_parse() */
    char *(*upstream_version)(const char *path);
    bool (*unpack_package)(const char *path, const char *dir, struct error *err);

    /* Source packages. */
    const char *source_suffix; /* set if a suite may give a file or a URL in place of a name */
    /* Finds the package by its NAME or NAME=VERSION, and sets its file, which lies in the cache. */
    bool (*download_source)(struct source_package *package, struct error *err);
    /* Reads from the file what download_source() does not tell. May be NULL. */
    void (*describe_source)(struct source_package *package);
    /* Unpacks the file in the empty folder @scratch. Sets *@tree to the source's folder there. */
    bool (*unpack_source)(const struct source_package *package, const char *scratch, char **tree,
                          struct error *err);
    /* For a source that is no source package, but has the family's packaging. Replaces *@tree with
     * a copy in the cache that also has the files that the packaging would download. Changes the
     * source's hash if that does not cover them. May be NULL. */
    bool (*complete_source)(char **tree, char **sha256, const struct target *target,
                            const struct cache *cache, const struct observer *observer,
                            struct error *err);

    /* Clean roots. suite/family.c has the names of the releases.
     *
     * A script makes a root. It runs as the superuser of a namespace whose only user is ours, after
     * root_functions.sh. That takes the first three arguments: the folder to make, the release's
     * shared folder and "UID:GID". The base script then gets the words of find_mirrors(). The child
     * script adds packages to a parent root. It gets the parent's folder, the dependencies_file and
     * its options (both may be empty), and the packages to add. Each script must list the root's
     * packages as lines of NAME=VERSION, in the file "packages" at the top of the root. What it
     * leaves in "scratch" in the shared folder may be deleted between any two scripts. */
    /* Errors name a script by its tool. The base tool is also a program that must be installed. */
    const char *base_root_script, *base_root_tool;
    const char *base_root_package[PACKAGE_MANAGERS]; /* holds that tool, on each family's system */
    const char *child_root_script, *child_root_tool;
    const char *repositories_file;           /* in a root; download_source() is given its content */
    const char *packaging_tools[PACKAGINGS]; /* the packages that hold each packaging's program */
    /* Adds the release's name and then its mirrors. @is_native means this system's release. All of
     * the words go into the root's key. */
    bool (*find_mirrors)(struct strlist *words, const char *name, bool is_native,
                         struct error *err);
    /* Estimates the finished share of a root script's work from the lines of its @log. */
    double (*root_progress)(const struct strlist *log, bool is_base);
    /* Adds the packages that a base root lacks for the C compiler @compiler. */
    void (*add_compiler)(struct strlist *packages, const char *compiler, bool with_pgo);

    /* Building by the family's packaging. The scripts run in the source's tree, in one shell. */
    const char *packaging_file; /* the pattern of the file by which a source has this packaging */
    const char *packaging_program;
    const char *settings_script; /* exports DISTRO_FLAGS_VARIABLE, and changes no code */
    const char *build_script;    /* makes the binary packages */
    const char *split_script;    /* unpacks each into a folder of its own in PACKAGES_FOLDER */
    const char *clang_flag;      /* a flag that the packaging needs with Clang; or NULL */
    /* A source package that is built in a root reads only its source and that root, so the build
     * need not be traced. */
    bool is_self_contained;
    const char *dependencies_file; /* the pattern of the file that lists the build dependencies */
    /* Returns the options that select among the build dependencies, for the child root script. May
     * be NULL. */
    char *(*dependency_options)(const struct target *target, const char *tree);
    /* Adds the build dependencies that this system lacks, each as one operand of the command that
     * installs them. It adds none if this system's database cannot tell. */
    bool (*list_missing)(struct strlist *missing, const struct target *target, const char *tree,
                         struct error *err);
    /* Whether the packaging in @tree builds with Clang. Its tools are those that @view shows. May
     * be NULL. */
    bool (*chooses_clang)(const char *tree, const struct view *view);
};

extern const struct distro debian_distro, rpm_distro, arch_distro;
/* All families, in the order of enum package_manager, and then NULL. */
extern const struct distro *const distros[];

/* Returns NULL on a system of no known family. */
const struct distro *distro_of_host(void);
/* Returns NULL for PACKAGING_NONE. */
const struct distro *distro_of_packaging(enum packaging packaging);
/* Returns NULL unless @kind is a kind of source package. */
const struct distro *distro_of_source(enum source_kind kind);
/* Returns the family that makes the clean root @name. That is NULL only for this system's own
 * release, if it is of no known family. */
const struct distro *distro_of_root(const char *name);

/* Returns the line that a user pastes to install @packages on a system of @distro. With
 * @are_dependencies, they may also be what list_missing() gives. */
char *distro_install_line(const struct distro *distro, const struct strlist *packages,
                          bool are_dependencies);
