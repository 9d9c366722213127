#include "analysis/import/extract.h"

#include <math.h>
#include <regex.h>
#include <string.h>

#include "analysis/base/json.h"
#include "analysis/base/quantity.h"
#include "analysis/base/strlist.h"

static const json *step_into(const json *parent, const char *step)
{
    uint64_t index;
    if (!json_is_array(parent) || !quantity_count(step, &index))
        return json_get(parent, step);
    const json *item = json_first(parent);
    while (item && index--)
        item = json_next(item);
    return item;
}

bool extract_by_path(double *number, const char *path, const char *text, struct error *err)
{
    AUTO_JSON json *root = NULL;
    if (!json_parse_lenient(text, &root, err))
        return false;
    AUTO(strlist) steps = {0};
    strlist_split(&steps, path + (*path == '$'), ".[]");
    const json *at = root;
    for (size_t i = 0; i < steps.count; i++)
        if (!(at = step_into(at, steps.items[i])))
            return error_set(err, "it has no '%s' on the path '%s'", steps.items[i], path);
    *number = json_as_string(at) ? quantity_number(json_as_string(at)) : json_as_number(at);
    return !isnan(*number) || error_set(err, "'%s' is not a number", path);
}

bool extract_by_regex(double *number, const char *pattern, const char *text, struct error *err)
{
    regex_t regex;
    int status = regcomp(&regex, pattern, REG_EXTENDED | REG_NEWLINE);
    if (status) {
        char cause[128];
        regerror(status, &regex, cause, sizeof(cause));
        return error_set(err, "'%s' is not an extended regular expression: %s", pattern, cause);
    }
    bool has_group = regex.re_nsub > 0;
    AUTO_FREE char *found = NULL;
    regmatch_t match[2];
    for (const char *at = text; has_group && at && regexec(&regex, at, 2, match, 0) == 0;) {
        if (match[1].rm_so >= 0)
            string_replace(
                &found, xstrndup(at + match[1].rm_so, (size_t)(match[1].rm_eo - match[1].rm_so)));
        at = strpbrk(at + match[0].rm_eo, "\r\n");
        at += at != NULL;
    }
    regfree(&regex);
    if (!has_group || strstr(pattern, "\\d"))
        return error_set(err,
                         "'%s' needs a group around the number, as in ([0-9.]+); \\d is not known",
                         pattern);
    if (!text)
        return true;
    if (!found)
        return error_set(err, "nothing matches '%s'", pattern);
    *number = quantity_number(found);
    return !isnan(*number) ||
           error_set(err, "'%s' matched '%s', which is not a plain number", pattern, found);
}
