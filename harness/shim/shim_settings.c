#include "harness/shim/shim_settings.h"

#include "analysis/base/file.h"

#define SETTINGS_FILE "shim/settings.json"

/* clang-format off */
static const struct record_type settings_type = RECORD_TYPE(shim_settings,
    FIELD(shim_settings, before, STRINGS),
    FIELD(shim_settings, after, STRINGS),
    FIELD(shim_settings, keep_own_flags, STRINGS),
    FIELD(shim_settings, path, NAME),
    FIELD(shim_settings, tree, NAME),
    FIELD_OF(shim_settings, link, RECORD, &link_setting_type));
/* clang-format on */

bool shim_settings_save(const struct shim_settings *settings, const char *dir, struct error *err)
{
    AUTO_FREE char *path = path_join(dir, SETTINGS_FILE);
    AUTO_FREE char *text = record_print(&settings_type, settings, true);
    return file_write(path, text, err);
}

bool shim_settings_load(struct shim_settings *settings, const char *dir, struct error *err)
{
    AUTO_FREE char *path = path_join(dir, SETTINGS_FILE);
    return record_load(&settings_type, settings, path, err);
}

void shim_settings_release(struct shim_settings *settings)
{
    record_release(&settings_type, settings);
}
