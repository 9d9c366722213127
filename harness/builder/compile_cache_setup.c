#include "harness/builder/compile_cache_setup.h"

#include <string.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"

char *compile_cache_folder(const struct build *build, const struct build_spec *spec)
{
    AUTO(strlist) words = {0};
    variant_flags(spec->variant, &words, spec->toolchain);
    AUTO_FREE char *flags = strlist_join(&words, " ");
    AUTO_FREE char *key = xasprintf("%s\n%s", spec->target->name, flags);
    return cache_path(build->cache, CACHE_COMPILES, key);
}

/* A compiler can ask the processor what it is without a system call, for -march=native. That flag
 * may also come from a wrapper or from the compiler's own configuration. */
static void hash_processor(struct hash *hash)
{
    AUTO_FREE char *text = file_peek("/proc/cpuinfo");
    AUTO(strlist) lines = {0};
    AUTO(strlist) facts = {0};
    strlist_split(&lines, text ? text : "", "\n");
    for (size_t i = 0; i < lines.count; i++)
        if (text_fits("@(vendor_id|cpu family|model?( name)|stepping|cache size|flags|Features|"
                      "CPU +([a-z])|cpu|revision|isa|uarch|features|facilities)*([ \t]):*",
                      lines.items[i]))
            strlist_add_unique(&facts, lines.items[i]);
    hash_add_list(hash, &facts);
}

bool compile_cache_setup(struct compile_cache *cache, const struct build *build,
                         const struct build_spec *spec, struct error *err)
{
    struct hash hash;
    hash_init(&hash);
    hash_add_text(&hash, spec->toolchain->identity);
    hash_processor(&hash);
    *cache = (struct compile_cache){compile_cache_folder(build, spec), hash_finish(&hash),
                                    build_spec_needs_trace(spec)};
    if (!dir_create(cache->folder, err))
        return false;
    const char *variant = spec->variant->name;
    AUTO_FREE char *name =
        xasprintf("%s, %s", spec->target->name,
                  spec->variant->facts.commit ? strchr(variant, '-') + 1 : variant);
    cache_note_use(cache->folder, name, NULL);
    return true;
}
