#include "harness/suite/files.h"

#include <string.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/files/tree.h"
#include "harness/process/env.h"

bool suite_file_name_is_valid(const char *name)
{
    AUTO_FREE char *padded = xasprintf("/%s/", name);
    return !strstr(padded, "//") && !strstr(padded, "/./") && !strstr(padded, "/../");
}

void suite_files_find(struct strlist *paths, const char *text, const char *suite_dir)
{
    while (text && *text) {
        AUTO_FREE char *name = env_scan_reference(&text);
        if (!name)
            text++;
        if (!text_equal(name, "SUITE"))
            continue;
        text += *text == '"' && text[1] == '/';
        char *path = xasprintf("%s%.*s", suite_dir, (int)strcspn(text, " \t\n\"';&|<>():"), text);
        while (strlen(path) > strlen(suite_dir) && !path_is_file(path) && !path_is_dir(path))
            string_replace(&path, path_dir(path));
        strlist_take(paths, path);
    }
}

bool suite_files_hash(struct hash *hash, const char *text, const char *suite_dir, struct error *err)
{
    AUTO(strlist) paths = {0};
    suite_files_find(&paths, text, suite_dir);
    for (size_t i = 0; i < paths.count; i++) {
        AUTO_FREE char *hex = NULL;
        if (!tree_hash(paths.items[i], &hex, err))
            return false;
        hash_add_text(hash, hex);
    }
    return true;
}
