#include "harness/shim/debug_flags.h"

#include <string.h>

#include "analysis/base/text.h"

static bool is_plain_request(const char *arg)
{
    return text_fits("-g?(gdb)?([1-3])", arg);
}

/* The flags that it leaves out only say how to write what another flag asks for. */
static bool is_special_request(const char *arg)
{
    return text_fits("-@(g|-debug|Wa,-g|Wa,--g)*", arg) && !is_plain_request(arg) &&
           !text_fits("@(-g?(gdb)0|-gno-*|-grecord-*|-gz?(=*)|-gcolumn-info|-Wa,--gsframe*)", arg);
}

bool debug_flags_ask_for_any(const struct strlist *args)
{
    bool asks = false;
    for (size_t i = 0; i < args->count; i++) {
        if (is_special_request(args->items[i]))
            return true;
        asks = is_plain_request(args->items[i]) || (asks && !text_equal(args->items[i], "-g0"));
    }
    return asks;
}

/* For another target, such as BPF, debug information can be part of the program. */
static bool may_need_debug_frames(const char *arg)
{
    return text_fits("-@(fno-?(asynchronous-)unwind-tables|ffreestanding|fno-hosted|m16|"
                     "?(-)target?(=*)|emit-llvm|fdebug-info-for-profiling|fauto-profile*|"
                     "fprofile-sample-use*)",
                     arg);
}

bool debug_flags_are_needless(const struct strlist *args)
{
    for (size_t i = 0; i < args->count; i++)
        if (is_special_request(args->items[i]) || may_need_debug_frames(args->items[i]))
            return false;
    return debug_flags_ask_for_any(args);
}

bool debug_flags_are_missed(const char *line)
{
    static const char *const signs[] = {".debug_",       "debug info", "debugging info",
                                        "debug symbols", "debuginfo",  "DWARF",
                                        "BTF",           "pahole",     "debugging symbols"};
    /* Near the end of every Debian build, dwz remarks that it found nothing. */
    if (strstr(line, "dwz"))
        return strstr(line, "error") != NULL;
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (strstr(line, signs[i]))
            return true;
    return false;
}
