#include "harness/suite/starter.h"

#include "analysis/base/file.h"
#include "analysis/base/json.h"
#include "analysis/base/text.h"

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

/* A JSON string is a YAML string too. */
static char *quoted(const char *text)
{
    AUTO_JSON json *string = json_string(text);
    return text_chomp(json_print(string, false));
}

const char *starter_write(struct strbuf *out, const char *name, const struct source *source,
                          const char *tree)
{
    const struct build_system *system = detect(tree);
    AUTO_FREE char *safe_name = quoted(name);
    AUTO_FREE char *location = quoted(source->location);
    AUTO_FREE char *script = text_replace(system->script, "\n", "\n      ");
    strbuf_printf(out,
                  "# Fill in 'run' below, and check it with: fpab run THIS-FILE --dry-run\n"
                  "targets:\n  - name: %s\n    source:\n      %s: %s\n",
                  safe_name, source_kind_names[source->kind], location);
    if (source->kind == SOURCE_DEBIAN)
        strbuf_puts(
            out, "      # patches: true   # Debian's patches; otherwise it is upstream's source\n");
    else
        strbuf_puts(
            out, "      # It must be free of old objects, or they will not be compiled again.\n");
    strbuf_printf(out, "    # System packages that the build needs.\n    %sneeds: [%s]\n",
                  system->needs ? "" : "# ", system->needs ? system->needs : "zlib1g-dev");
    strbuf_printf(out, "    # %s\n    build: |\n      %s\n",
                  system->name
                      ? "Runs in each variant's own copy of the source. fpab adds the flags."
                      : "No build system was recognised: write the commands here.",
                  script);
    strbuf_printf(out,
                  "    workloads:\n      - name: main\n"
                  "        # about: What real use this stands for.\n"
                  "        # Makes the input, once in each copy. $SUITE is this file's folder.\n"
                  "        # setup: cp $SUITE/sample input\n"
                  "        # It should take 0.05 to 2 s and do the same work every time, as in: "
                  "%s/PROGRAM input\n"
                  "        run:\n"
                  "        # check_output: false   # if it prints times or addresses\n",
                  system->programs);
    return system->name;
}
