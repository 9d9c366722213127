#include "harness/cli/command.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/base/quantity.h"
#include "analysis/base/text.h"
#include "analysis/report/report.h"
#include "harness/cli/platform.h"

const struct option *subcommand_option(const struct subcommand *command, size_t index)
{
    for (size_t t = 0; t < MAX_OPTION_TABLES && command->options[t]; t++)
        for (const struct option *option = command->options[t]; option->name; option++)
            if (index-- == 0)
                return option;
    return NULL;
}

const char *subcommand_help(const struct subcommand *command, const struct option *option)
{
    for (const struct own_help *own = command->own_help; own && own->name; own++)
        if (text_equal(own->name, option->name))
            return own->help;
    return option->help;
}

bool option_choose(int *index, const char *option, const char *word, const char *const *names,
                   struct error *err)
{
    if (word)
        *index = text_index(word, names);
    if (!word || *index >= 0)
        return true;
    AUTO(strlist) known = {0};
    strlist_add_all(&known, names);
    AUTO_FREE char *hint = text_suggest(word, &known);
    return error_set(err, "%s cannot be '%s' (%s)", option, word, hint);
}

static bool store(struct invocation *call, const struct option *option, const char *value,
                  struct error *err)
{
    void *at = option->kind == OPTION_FORMAT ? (void *)&call->format_name
                                             : (char *)call->settings + option->offset;
    const char *expected = "a value";
    switch (option->kind) {
    case OPTION_FLAG:
        *(bool *)at = true;
        return true;
    case OPTION_TEXT:
    case OPTION_FORMAT:
        *(const char **)at = value;
        if (*value)
            return true;
        break;
    case OPTION_LIST:
        strlist_split(at, value, ",");
        if (value[strspn(value, ",")])
            return true;
        break;
    case OPTION_COUNT:
        expected = "a whole number from 1 to 10000000";
        if (quantity_count(value, at) && *(uint64_t *)at >= 1 && *(uint64_t *)at <= 10000000)
            return true;
        break;
    case OPTION_PERCENT:
        expected = "a positive number of percent, such as 0.5";
        if (quantity_percent(value, at))
            return true;
        break;
    case OPTION_SECONDS:
        expected = "a positive time, such as 90, 1.5s or 2m";
        if (quantity_seconds(value, at))
            return true;
        break;
    }
    return error_set(err, "--%s takes %s, not '%s'%s", option->name, expected, value,
                     quantity_advice(value));
}

static bool find_option(const struct option **found, const struct subcommand *command,
                        const char *word, struct error *err)
{
    AUTO(strlist) known = {0};
    for (size_t i = 0; (*found = subcommand_option(command, i)); i++) {
        if (text_equal(text_after(word, "--"), (*found)->name) || word[1] == (*found)->letter)
            return true;
        if (subcommand_help(command, *found))
            strlist_take(&known, xasprintf("--%s", (*found)->name));
    }
    strlist_add(&known, "--help");
    AUTO_FREE char *hint = text_suggest(word, &known);
    return error_set(err, "unknown option '%s' (%s)", word, hint);
}

/* Takes the option at **@args, and moves *@args to its last word. */
static bool take_option(struct invocation *call, char ***args, struct error *err)
{
    const char *word = **args;
    bool is_long = word[1] == '-';
    size_t length = is_long ? strcspn(word, "=") : 2;
    AUTO_FREE char *name = xstrndup(word, length);
    const char *value = word[length] ? word + length + is_long : NULL;
    const struct option *option;
    if (!find_option(&option, call->command, name, err))
        return false;
    if (option->kind == OPTION_FLAG)
        return value ? error_set(err, "%s takes no value", name) : store(call, option, "", err);
    if (!value && !(*args)[1])
        return error_set(err, "%s needs a value (%s)", name, option->value_name);
    return store(call, option, value ? value : *++*args, err);
}

bool invocation_parse(struct invocation *call, const struct subcommand *command, char **args,
                      struct error *err)
{
    struct strlist *operands = &call->operands;
    call->command = command;
    call->settings = xcalloc(1, command->settings_size);
    for (bool options_ended = false; *args; args++) {
        if (options_ended || (*args)[0] != '-' || !(*args)[1])
            strlist_add(operands, *args);
        else if (text_equal(*args, "--"))
            options_ended = true;
        else if (!take_option(call, &args, err))
            return false;
    }
    if (operands->count < command->min_operands)
        return error_set(err, "'%s' needs %s, as in: %s", command->name, command->operands,
                         command->example);
    if (operands->count > command->max_operands)
        return error_set(err, "'%s' does not expect '%s'; an example: %s", command->name,
                         operands->items[command->max_operands], command->example);
    return option_choose(&call->format, "--format", call->format_name, command->formats, err);
}

bool invocation_open_platform(struct invocation *call, struct error *err)
{
    if (!platform_open(&call->platform, err))
        return invocation_fail(call, EXIT_FAILED);
    phase_clock_start(&call->progress.phases, call->platform.host->now_s);
    return true;
}

void invocation_add_report(struct invocation *call, const struct findings *findings)
{
    report_text(&call->out, findings, &(struct report_options){.width = terminal_width()});
}

void invocation_print(void *invocation, const struct strbuf *piece)
{
    struct invocation *call = invocation;
    struct error err;
    progress_clear(&call->progress);
    if (!call->out_failed && !terminal_print(piece, &err)) {
        call->out_failed = true;
        terminal_print_error(&err);
        call->status = call->status ? call->status : EXIT_USAGE;
    }
}

void invocation_flush(struct invocation *call)
{
    invocation_print(call, &call->out);
    fputs(strbuf_text(&call->advice), stderr);
    strbuf_release(&call->out);
    strbuf_release(&call->advice);
}

void invocation_release(struct invocation *call)
{
    const struct option *option;
    for (size_t i = 0; call->command && (option = subcommand_option(call->command, i)); i++)
        if (option->kind == OPTION_LIST)
            strlist_release((void *)((char *)call->settings + option->offset));
    free(call->settings);
    strlist_release(&call->operands);
    platform_release(&call->platform);
}
