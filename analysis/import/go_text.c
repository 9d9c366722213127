#include "analysis/import/go_text.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/base/quantity.h"
#include "analysis/base/text.h"

enum { MAX_SETTINGS = 100, MAX_SETTINGS_BYTES = 8192 };

/* "key: value" holds until the key comes again, and "key:" ends it. */
static bool read_setting(struct strlist *settings, char *line, struct error *err)
{
    size_t length = strcspn(line, ": \tABCDEFGHIJKLMNOPQRSTUVWXYZ");
    if (!islower((unsigned char)*line) || line[length] != ':' || !strchr(" \t", line[length + 1]))
        return true;
    const char *value = text_chomp(line) + length + 1;
    value += strspn(value, " \t");
    AUTO_FREE char *key = xasprintf("%.*s=", (int)length, line);
    AUTO(strlist) before = *settings;
    *settings = (struct strlist){0};
    size_t bytes = strlen(line);
    for (size_t i = 0; i < before.count; i++)
        if (!text_starts_with(before.items[i], key)) {
            bytes += strlen(before.items[i]);
            strlist_add(settings, before.items[i]);
        }
    if (*value)
        strlist_take(settings, xasprintf("%s%s", key, value));
    return (settings->count <= MAX_SETTINGS && bytes <= MAX_SETTINGS_BYTES) ||
           error_set(err,
                     "more than %d configuration lines, or %d bytes of them, hold at once: remove "
                     "the 'key: value' lines that are only a log",
                     MAX_SETTINGS, MAX_SETTINGS_BYTES);
}

static double step_of(const char *number)
{
    const char *point = strchr(number, '.'), *exponent = strpbrk(number, "eE");
    return pow(10, (exponent ? quantity_number(exponent + 1) : 0) -
                       (point ? (double)strspn(point + 1, "0123456789") : 0));
}

struct reader_state {
    struct benchmarks *benchmarks;
    struct strlist settings;
    /* go test prints a benchmark's name and a tab before it runs, and the result after it. So what
     * the benchmark prints comes between. This is the name that is waiting for its result. */
    char *running;
};

static void reader_state_release(struct reader_state *state)
{
    strlist_release(&state->settings);
    free(state->running);
}

static void end_running(struct reader_state *state, const char *why)
{
    if (state->running && why)
        benchmarks_skip(state->benchmarks, state->running, why);
    string_replace(&state->running, NULL);
}

/* Where the name of a benchmark starts in @line, or NULL. What an earlier one printed without a
 * newline may stand before it. */
static const char *find_name(const char *line)
{
    const char *name = strstr(line, "Benchmark");
    if (!name)
        return NULL;
    bool is_first = name == line + strspn(line, " \t");
    name += strlen("Benchmark");
    size_t length = strcspn(name, " \t");
    char next = name[length + strspn(name + length, " ")];
    return length && !islower((unsigned char)*name) &&
                   (next == '\t' || (is_first && isdigit((unsigned char)next))) &&
                   !text_starts_with(line, "---")
               ? name
               : NULL;
}

/* Whether @words look like "ITERATIONS VALUE UNIT". */
static bool is_result(const struct strlist *words)
{
    uint64_t iterations;
    return words->count >= 3 && quantity_count(words->items[0], &iterations) &&
           !isnan(quantity_number(words->items[1])) && strchr(words->items[2], '/');
}

/* "ITERATIONS  VALUE UNIT [VALUE UNIT...]", perhaps after what the benchmark printed. */
static bool read_result(struct reader_state *state, const char *text, struct error *err)
{
    AUTO(strlist) words = {0};
    strlist_split(&words, text, " \t");
    for (size_t unit = 2; unit < words.count; unit++) {
        const char *value = words.items[unit - 1];
        if (!text_equal(words.items[unit], "ns/op"))
            continue;
        if (!state->running) {
            benchmarks_skip(state->benchmarks, text + strspn(text, " \t"), "it has no name");
            return true;
        }
        const struct sample sample = {state->running, &state->settings,
                                      .value = quantity_number(value), .step = step_of(value)};
        bool ok = benchmarks_add_time(state->benchmarks, sample, 1, err);
        end_running(state, NULL);
        return ok;
    }
    if (is_result(&words))
        end_running(state, "it has no ns/op");
    return true;
}

static bool read_line(struct reader_state *state, char *line, struct error *err)
{
    const char *name = find_name(line), *rest = line;
    const char *failed = strstr(line, "--- FAIL: Benchmark"),
               *skipped = strstr(line, "--- SKIP: Benchmark");
    if (failed || skipped) {
        name = strstr(failed ? failed : skipped, "Benchmark") + strlen("Benchmark");
        AUTO_FREE char *own = xstrndup(name, strcspn(name, " \t"));
        benchmarks_skip(state->benchmarks, own, failed ? "it failed" : "it was skipped");
        end_running(state, NULL);
        return true;
    }
    if (name) {
        end_running(state, "its result is missing");
        rest = name + strcspn(name, " \t");
        state->running = xstrndup(name, (size_t)(rest - name));
    } else if (text_fits("@(PASS|FAIL|ok[ \t]*|FAIL[ \t]*|goos: *|pkg: *)", line)) {
        end_running(state, "its result is missing");
    }
    if (!name && !state->running && !strstr(line, " ns/op"))
        return read_setting(&state->settings, line, err);
    return read_result(state, rest, err);
}

bool go_text_read(struct benchmarks *benchmarks, const char *text, struct error *err)
{
    AUTO(reader_state) state = {.benchmarks = benchmarks};
    while (*text) {
        AUTO_FREE char *line = text_next_line(&text);
        if (line && !read_line(&state, line, err))
            return false;
    }
    end_running(&state, "its result is missing");
    return true;
}
