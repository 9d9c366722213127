#include "harness/suite/starter.h"

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/suite/yaml.h"

#define MAKE "make -j\"$JOBS\""

/* The first that matches wins: projects keep a Makefile beside what generates or replaces it. */
static const struct build_system {
    const char *name;
    const char *marker;
    const char *script;
    const char *needs;
    const char *programs; /* where they end up */
} systems[] = {
    {"Cargo", "Cargo.toml", "cargo build --release -j \"$JOBS\"", NULL, "target/release"},
    {"Meson", "meson.build",
     "meson setup --buildtype=plain _build\nmeson compile -C _build -j \"$JOBS\"", "meson",
     "_build"},
    {"configure", "configure", "./configure\n" MAKE, NULL, "."},
    {"CMake", "CMakeLists.txt",
     "cmake -B _build -DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS=-DNDEBUG -DCMAKE_CXX_FLAGS=-DNDEBUG\n"
     "cmake --build _build -j \"$JOBS\"",
     "cmake", "_build"},
    {"autotools", "configure.ac", "autoreconf -fi\n./configure\n" MAKE,
     "autoconf, automake, libtool", "."},
    {"make", "GNUmakefile", MAKE, NULL, "."},
    {"make", "Makefile", MAKE, NULL, "."},
    {"make", "makefile", MAKE, NULL, "."},
    {NULL, NULL, "$CC -o PROGRAM *.c", NULL, "."},
};

static const struct build_system *detect(const char *tree)
{
    const struct build_system *system = systems;
    for (; system->marker; system++) {
        AUTO_FREE char *marker = path_join(tree, system->marker);
        if (path_is_file(marker))
            break;
    }
    return system;
}

static void add_source(struct strbuf *out, const struct starter *starter)
{
    AUTO_FREE char *lead =
        xasprintf("    source:\n      %s:", source_kind_names[starter->source.kind]);
    yaml_write_key(out, "  - name:", starter->name);
    yaml_write_key(out, lead, starter->source.location);
    if (starter->source.kind == SOURCE_PATH)
        strbuf_puts(
            out, "      # It must be free of old objects, or they will not be compiled again.\n");
}

static void add_script(struct strbuf *out, const struct build_system *system)
{
    AUTO_FREE char *script = text_replace(system->script, "\n", "\n      ");
    strbuf_printf(out, "    # System packages that the build needs.\n    %sneeds: [%s]\n",
                  system->needs ? "" : "# ", system->needs ? system->needs : "zlib1g-dev");
    strbuf_printf(out, "    # %s\n    build: |\n      %s\n",
                  system->name
                      ? "Runs in each variant's own copy of the source. fpab adds the flags."
                      : "No build system was recognised: write the commands here.",
                  script);
}

/* The binary packages in a debian/control that may hold the programs. */
static char *find_binaries(const struct starter *starter)
{
    AUTO_FREE char *path = path_join(starter->tree, "debian/control");
    AUTO_FREE char *control = file_peek(path);
    AUTO(strlist) words = {0};
    AUTO(strlist) programs = {0};
    strlist_split(&words, control ? control : "", "\n");
    for (size_t i = 0; i < words.count; i++) {
        const char *name = text_after(text_chomp(words.items[i]), "Package: ");
        if (name && !text_fits("*-@(dev|doc|dbg|udeb|di|common|data|static)?(-*)", name))
            strlist_add(&programs, name);
    }
    if (!programs.count || strlist_has(&programs, starter->name))
        return xstrdup(starter->name);
    for (size_t i = 0; i < programs.count; i++)
        if (text_fits("@(!(lib*)|*-@(bin|tools|utils|progs))", programs.items[i]))
            return xstrdup(programs.items[i]);
    return xstrdup(programs.items[0]);
}

static void add_packaging(struct strbuf *out, const struct starter *starter,
                          enum packaging packaging)
{
    if (starter->can_have_roots && starter->source.kind == SOURCE_DEBIAN) {
        AUTO_FREE char *binaries = find_binaries(starter);
        yaml_write_key(out, "  # Debian's own packaging builds it, in a clean root.\n  - package:",
                       starter->source.location);
        yaml_write_key(
            out, "    # The binary packages that the workloads need there.\n    needs:", binaries);
        return;
    }
    add_source(out, starter);
    strbuf_printf(out, "    packaging: %s\n", packaging_names[packaging]);
    if (starter->can_have_roots && packaging == PACKAGING_DEBIAN)
        strbuf_puts(out,
                    "    # Its build dependencies go into a clean root.\n    root: " ROOT_NATIVE
                    "\n    installed: true\n");
}

/* A spec or a PKGBUILD in a project's own tree builds a released archive, and not that tree. */
const char *starter_write(struct strbuf *out, const struct starter *starter, const char *run)
{
    static const char *const names[] = {NULL, "Debian's packaging", "an RPM spec", "a PKGBUILD"};
    const struct build_system *system = detect(starter->tree);
    enum packaging packaging = starter->packaging == PACKAGING_DEBIAN || !system->name
                                   ? starter->packaging
                                   : PACKAGING_NONE;
    strbuf_puts(out, "# Fill in 'run' below, and then: fpab run THIS-FILE\ntargets:\n");
    if (packaging) {
        add_packaging(out, starter, packaging);
    } else {
        add_source(out, starter);
        add_script(out, system);
    }
    strbuf_printf(
        out,
        "    workloads:\n      - name: main\n"
        "        # about: What real use this stands for.\n"
        "        # Makes the input, once in each copy. $SUITE is this file's folder.\n"
        "        # setup: cp $SUITE/sample input\n"
        "        # It should take 0.05 to 2 s and do the same work every time, as in: "
        "%s%sPROGRAM input\n"
        "        run:%s\n"
        "        # check_output: false   # if the variants may print or write different things\n",
        packaging ? "" : system->programs, packaging ? "" : "/", run);
    return packaging ? names[packaging] : system->name;
}
