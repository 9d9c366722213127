#include "analysis/study/phases.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "analysis/base/file.h"

#define MOST_S 1e12

const char *const phase_names[PHASES] = {"fetch", "root",    "build", "wait",
                                         "probe", "layouts", "pairs"};

void phases_add(struct phases *sum, const struct phases *more)
{
    sum->known &= more->known;
    for (size_t i = 0; i < PHASES; i++)
        sum->seconds[i] += more->seconds[i];
}

double phases_total(const struct phases *phases)
{
    double total_s = 0;
    for (size_t i = 0; i < PHASES; i++)
        total_s += phases->seconds[i];
    return total_s;
}

json *phases_json(const struct phases *phases)
{
    if (!phases->known)
        return json_string(NULL);
    json *object = json_object();
    for (size_t i = 0; i < PHASES; i++)
        json_set(object, phase_names[i], json_number(round(1000 * phases->seconds[i]) / 1000));
    return object;
}

struct phases phases_load(const char *dir)
{
    AUTO_FREE char *path = path_join(dir, PHASES_FILE);
    AUTO(strbuf) text = {0};
    AUTO_JSON json *stored = NULL;
    struct error unknown;
    struct phases phases = {.known = file_read_limited(path, 1, &text, &unknown) &&
                                     json_parse(strbuf_text(&text), &stored, &unknown)};
    for (size_t i = 0; i < PHASES; i++) {
        phases.seconds[i] = json_as_number(json_get(stored, phase_names[i]));
        phases.known &= phases.seconds[i] >= 0 && phases.seconds[i] < MOST_S;
    }
    return phases.known ? phases : (struct phases){0};
}

void phases_store(const struct phases *phases, const char *dir)
{
    if (!dir || !phases->known)
        return;
    AUTO_FREE char *path = path_join(dir, PHASES_FILE);
    AUTO_FREE char *draft = xasprintf("%s.new", path);
    AUTO_JSON json *object = phases_json(phases);
    AUTO_FREE char *text = json_print(object, false);
    struct error ignored;
    /* What lies there could be a link. */
    unlink(draft);
    if (!file_write(draft, text, &ignored) || rename(draft, path) != 0)
        unlink(draft);
}
