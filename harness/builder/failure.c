#include "harness/builder/failure.h"

#include <string.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"

/* Parallel jobs finish, and tools print whole logs, after the error. Much earlier ones are those of
 * probes, which are meant to fail. */
enum { LAST_LINES = 400, MAX_WIDTH = 300 };

static bool tells_cause(const char *line)
{
    static const char *const signs[] = {"error: ",         "Error: ",       "ERROR: ",
                                        "error[E",         "CMake Error",   "undefined reference",
                                        "No rule to make", "No space left", "command not found"};
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (strstr(line, signs[i]))
            return !text_starts_with(line, "conftest");
    return text_ends_with(line, ": not found") && strstr(line, "sh: ");
}

void failure_name_cause(const char *log, struct error *err)
{
    AUTO_FREE char *text = file_peek(log);
    AUTO(strlist) lines = {0};
    strlist_split(&lines, text ? text : "", "\n");
    size_t at = lines.count > LAST_LINES ? lines.count - LAST_LINES : 0;
    while (at < lines.count && !tells_cause(lines.items[at]))
        at++;
    AUTO_FREE char *start = at < lines.count ? xstrndup(lines.items[at], 60) : NULL;
    if (start && !strstr(err->text, start))
        error_format(err, "%s\n    The first error: %.*s", err->text, MAX_WIDTH, lines.items[at]);
}
