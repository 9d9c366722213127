#include "harness/survey/derived_workload.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/secrets.h"
#include "analysis/base/text.h"
#include "harness/exec/endpoint.h"
#include "harness/exec/events.h"
#include "harness/files/redact.h"
#include "harness/process/env.h"
#include "harness/suite/yaml.h"

void derived_write_key(struct strbuf *out, const char *prefix, const char *value)
{
    AUTO_FREE char *public = secrets_conceal(value);
    yaml_write_key(out, prefix, public);
}

/* A tilde that the user's shell did not expand must stay a literal one. */
static char *shell_word(const char *word)
{
    AUTO_FREE char *public = redact_home(word);
    if (*public != '~')
        return text_shell_word(word);
    AUTO_FREE char *rest = public[1] ? text_shell_word(public + 1) : xstrdup("");
    return xasprintf("%s%s", *word == '~' ? "'~'" : "\"$HOME\"", rest);
}

/* As shell_word(), but leaves $PORT and $SOCKET for fpab to fill in. */
static char *client_word(const char *word)
{
    const char *start = word, *end = word;
    while (*start && !endpoint_scan(&end))
        end = ++start;
    if (!*start)
        return shell_word(word);
    AUTO_FREE char *head = xstrndup(word, (size_t)(start - word));
    AUTO_FREE char *before = *head ? shell_word(head) : xstrdup("");
    AUTO_FREE char *after = *end ? client_word(end) : xstrdup("");
    return xasprintf("%s\"%.*s\"%s", before, (int)(end - start), start, after);
}

/* A word tells where a value ends, which its quoted text no longer does. */
static void learn_secrets(const struct strlist *words)
{
    for (size_t i = 0; i < words->count; i++) {
        const char *word = words->items[i];
        AUTO_FREE char *name = xstrndup(word, strcspn(word, "="));
        if (word[strlen(name)] && text_fits("+([A-Z0-9_])", name) && words->count > 1 &&
            !(i && text_fits("-*c", words->items[i - 1])))
            secrets_learn_variable(name, word + strlen(name) + 1);
    }
}

char *derived_command(const struct strlist *words, bool is_client)
{
    learn_secrets(words);
    AUTO_FREE char *program = env_find_program(NULL, NULL, words->items[0]);
    if (words->count == 1 && !program)
        return derived_script(words->items[0]);
    struct strbuf out = {0};
    if (!program && strchr(words->items[0], '='))
        strbuf_puts(&out, "env ");
    for (size_t i = 0; i < words->count; i++) {
        AUTO_FREE char *quoted = (is_client ? client_word : shell_word)(words->items[i]);
        strbuf_printf(&out, "%s%s", i ? " " : "", quoted);
    }
    secrets_learn(strbuf_text(&out));
    return strbuf_take(&out);
}

char *derived_script(const char *script)
{
    if (!script)
        return NULL;
    secrets_learn(script);
    return text_chomp(xstrdup(script));
}

void derived_add_workload(struct strbuf *out, const struct survey *survey)
{
    strbuf_puts(out, "    workloads:\n");
    derived_write_key(out, "      - name:", survey->name);
    if (survey->server)
        derived_write_key(out, "        server:", survey->server);
    if (survey->ready)
        derived_write_key(out, "        ready:", survey->ready);
    derived_write_key(out, "        run:", survey->command);
    if (survey->server)
        strbuf_puts(out, "        installed_client: true\n");
    /* A slow client would hide the server's cost in wall time. */
    if (survey->metric || survey->server)
        derived_write_key(out,
                          "        metric:", survey->metric ? survey->metric : METRIC_CPU_TIME);
    AUTO_FREE char *input = survey->input ? redact_home(survey->input) : NULL;
    if (input && *input == '~')
        string_replace(&input, xasprintf("$HOME%s", input + 1));
    if (input)
        derived_write_key(out, "        stdin:", input);
    const char *heading = "        env:\n";
    for (char **variable = environ; *variable; variable++) {
        if (!text_fits("@(LANG|LC_+([A-Z]))=?*", *variable))
            continue;
        AUTO_FREE char *prefix =
            xasprintf("%s          %.*s:", heading, (int)strcspn(*variable, "="), *variable);
        derived_write_key(out, prefix, strchr(*variable, '=') + 1);
        heading = "";
    }
    if (survey->timeout_s != DEFAULT_TIMEOUT_S)
        strbuf_printf(out, "        timeout: %g\n", survey->timeout_s);
    if (survey->status)
        strbuf_printf(out, "        status: %u\n", (unsigned)survey->status);
    if (survey->output_varies || survey->ignores_output)
        strbuf_puts(out, "        check_output: false\n");
}

/* A suite holds its commands with placeholders, which may stand for another secret by now. */
static bool is_same_command(const char *stored, const char *typed)
{
    if (!stored || !typed)
        return stored == typed;
    AUTO_FREE char *then = text_chomp(secrets_conceal(stored));
    AUTO_FREE char *now = text_chomp(secrets_conceal(typed));
    return text_equal(then, now);
}

const char *derived_difference(const struct target *target, const struct survey *survey)
{
    const struct workload *workload = target->workloads;
    if (!target->workload_count || !is_same_command(workload->run, survey->command))
        return "command";
    const struct {
        const char *what;
        bool differs;
    } parts[] = {
        {"--server", !is_same_command(workload->server, survey->server)},
        {"--name", survey->name && !text_equal(workload->name, survey->name)},
        {"--ready", survey->ready && !is_same_command(workload->ready, survey->ready)},
        {"--metric", survey->metric && !text_equal(workload->metric, survey->metric)},
        {"--timeout",
         survey->timeout_s > 0 && fabs(survey->timeout_s / workload->timeout_s - 1) > 1e-5},
        {"setting of --network", survey->network && !target->network},
        {"setting of --ignore-output", survey->ignores_output && workload->check_output},
    };
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i].differs)
            return parts[i].what;
    return NULL;
}
