#include "harness/shim/frame_flags.h"

#include <stdlib.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"

bool frame_flags_is_one(const char *argument)
{
    return text_fits("-@([fm]?(no-)omit-?(leaf-)frame-pointer|m?(no-)backchain)", argument);
}

bool frame_flags_is_given(const char *argument, const char *given)
{
    AUTO(strlist) theirs = {0};
    if (given && frame_flags_is_one(argument))
        strlist_split(&theirs, given, " \t\n");
    return strlist_has(&theirs, argument);
}

/* Builds pass the distribution's flags more than once, so a package that repeats one goes unseen.
 */
const char *frame_flags_own(const struct strlist *command, const char *given)
{
    const char *own = "";
    for (size_t i = 0; i < command->count; i++)
        if (frame_flags_is_one(command->items[i]) &&
            !frame_flags_is_given(command->items[i], given))
            own = command->items[i];
    return own;
}

bool frame_flags_is_source(const char *argument)
{
    return text_fits("[!-]*.@(c|cc|cp|cpp|cxx|c++|C|i|ii)", argument);
}

bool frame_flags_are_kept(const struct strlist *globs, const char *file, const char *tree)
{
    AUTO_FREE char *full = globs->count ? realpath(file, NULL) : NULL;
    const char *relative = full ? path_below(full, tree) : NULL;
    for (size_t i = 0; i < globs->count; i++)
        if (text_fits(globs->items[i], path_base(file)) ||
            (relative && text_fits(globs->items[i], relative)))
            return true;
    return false;
}

struct strlist frame_flags_for_one(const struct strlist *command, const char *file)
{
    struct strlist one = {0};
    for (size_t i = 0; i < command->count; i++) {
        const char *argument = command->items[i];
        bool is_input =
            frame_flags_is_source(argument) || text_fits("[!-]*.@([oasS]|so?(.*))", argument);
        if (text_fits("-@(o|MF|MT|MQ|Xlinker)", argument))
            i++;
        else if (text_fits("-@(include|imacros|D|I)", argument) && i + 1 < command->count)
            STRLIST_ADD(&one, argument, command->items[++i]);
        else if ((!is_input || text_equal(argument, file)) &&
                 !text_fits("-@(c|S|o*|MD|MMD|MP|l*|Wl,*|Wp,-M*)", argument))
            strlist_add(&one, argument);
    }
    return one;
}
