#include "harness/shim/lto.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/inspect/image.h"

/* GCC's plugin calls lto-wrapper, which prints the objects, and deletes them after the link. */
static const char wrapper_script[] =
    "#!/bin/sh\n"
    "objects=$(\"$FPAB_LTO_WRAPPER\" \"$@\") || exit\n"
    "n=100000\n"
    "printf '%s\\n' \"$objects\" | while IFS= read -r object; do\n"
    "    n=$((n + 1))\n"
    "    [ ! -f \"$object\" ] || cp \"$object\" \"${0%/*}/lto-$n.o\"\n"
    "    printf '%s\\n' \"$object\"\n"
    "done\n";

bool lto_keep_objects(struct strlist *command, const char *folder, struct error *err)
{
    bool is_llvm = false;
    for (size_t i = 1; i < command->count; i++) {
        const char *option = text_after(command->items[i], "-plugin-opt=");
        is_llvm |= option && text_fits("@(mcpu=*|O[0-3]|thinlto)", option);
        if (!option || !text_ends_with(option, "/lto-wrapper"))
            continue;
        /* lld ignores this option, but only under this name. */
        AUTO_FREE char *script = path_join(folder, "lto-wrapper");
        setenv("FPAB_LTO_WRAPPER", option, 1);
        string_replace(&command->items[i], xasprintf("-plugin-opt=%s", script));
        if (!file_write_script(script, wrapper_script, err))
            return false;
    }
    if (is_llvm)
        strlist_take(command, xasprintf("-plugin-opt=obj-path=%s/lto-object", folder));
    return true;
}

static int in_sequence(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

struct strlist lto_objects(const char *folder)
{
    AUTO(strlist) names = {0};
    struct strlist objects = {0};
    struct error none;
    dir_list(folder, &names, &none);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = path_join(folder, names.items[i]);
        if (text_starts_with(names.items[i], "lto-") && file_has_magic(path, ELF_MAGIC))
            strlist_add(&objects, path);
    }
    if (objects.count)
        qsort(objects.items, objects.count, sizeof(char *), in_sequence);
    return objects;
}
