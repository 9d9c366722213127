#include "harness/survey/derived_workload.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/secrets.h"
#include "analysis/base/text.h"
#include "harness/files/redact.h"
#include "harness/process/env.h"
#include "harness/suite/suite.h"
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

char *derived_command(const struct strlist *words)
{
    learn_secrets(words);
    AUTO_FREE char *program = env_find_program(NULL, NULL, words->items[0]);
    if (words->count == 1 && !program) {
        secrets_learn(words->items[0]);
        return text_chomp(xstrdup(words->items[0]));
    }
    struct strbuf out = {0};
    if (!program && strchr(words->items[0], '='))
        strbuf_puts(&out, "env ");
    for (size_t i = 0; i < words->count; i++) {
        AUTO_FREE char *quoted = shell_word(words->items[i]);
        strbuf_printf(&out, "%s%s", i ? " " : "", quoted);
    }
    secrets_learn(strbuf_text(&out));
    return strbuf_take(&out);
}

char *derived_run_line(const char *command)
{
    struct strbuf out = {0};
    derived_write_key(&out, "        run:", command);
    return strbuf_take(&out);
}

void derived_add_workload(struct strbuf *out, const struct survey *survey)
{
    AUTO_FREE char *run = derived_run_line(survey->command);
    strbuf_printf(out, "    workloads:\n      - name: command\n%s", run);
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
    if (survey->output_varies)
        strbuf_puts(out, "        check_output: false\n");
}
