#include "harness/cli/command_line.h"

#include <string.h>
#include <sys/param.h>

#include "analysis/base/quantity.h"
#include "analysis/base/text.h"
#include "analysis/render/table.h"
#include "harness/cli/terminal.h"

enum { HELP_WIDTH = 80, HELP_INDENT = 24 };

const struct option help_option[] = {{.name = "help", .letter = 'h', .help = "show this help"},
                                     {0}};

static void add_option_help(struct strbuf *out, const struct option *option)
{
    for (; option && option->name; option++) {
        AUTO(strbuf) lead = {0};
        strbuf_puts(&lead, "  ");
        if (option->letter)
            strbuf_printf(&lead, "-%c, ", option->letter);
        strbuf_printf(&lead, "--%s %s ", option->name,
                      option->value_name ? option->value_name : "");
        while (lead.length < HELP_INDENT)
            strbuf_putc(&lead, ' ');
        paragraph_render(out, lead.data, option->help, MIN(HELP_WIDTH, terminal_width()));
    }
}

static int print_help(const struct cli_command *command)
{
    AUTO(strbuf) out = {0};
    strbuf_printf(&out,
                  text_starts_with(command->operands, "--") ? "Usage: fpab %s [OPTION]...%s%s\n\n"
                                                            : "Usage: fpab %s%s%s [OPTION]...\n\n",
                  command->name, *command->operands ? " " : "", command->operands);
    paragraph_render(&out, "", command->description, MIN(HELP_WIDTH, terminal_width()));
    strbuf_puts(&out, "\nOptions:\n");
    add_option_help(&out, command->options);
    add_option_help(&out, command->more_options);
    add_option_help(&out, command->build_options);
    add_option_help(&out, command->shared_options);
    add_option_help(&out, help_option);
    strbuf_printf(&out, "\nExample:\n  %s\n", command->example);
    return terminal_print(&out);
}

static bool store(const struct option *option, const char *value, void *settings, struct error *err)
{
    void *at = (char *)settings + option->offset;
    const char *expected = "a value";
    switch (option->kind) {
    case OPTION_FLAG:
        *(bool *)at = true;
        return true;
    case OPTION_TEXT:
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

static bool find_option(const struct option **found, const struct cli_command *command,
                        const char *word, struct error *err)
{
    const struct option *tables[] = {command->options, command->more_options,
                                     command->build_options, command->shared_options};
    AUTO(strlist) known = {0};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (*found = tables[i]; *found && (*found)->name; (*found)++) {
            strlist_take(&known, xasprintf("--%s", (*found)->name));
            if (text_equal(known.items[known.count - 1], word) || word[1] == (*found)->letter)
                return true;
        }
    strlist_add(&known, "--help");
    AUTO_FREE char *hint = text_suggest(word, &known);
    return error_set(err, "unknown option '%s' (%s)", word, hint);
}

/* Takes the option at **@args, and moves *@args to its last word. */
static bool take_option(const struct cli_command *command, char ***args, void *settings,
                        struct error *err)
{
    const char *word = **args;
    bool is_long = word[1] == '-';
    size_t length = is_long ? strcspn(word, "=") : 2;
    AUTO_FREE char *name = xstrndup(word, length);
    const char *value = word[length] ? word + length + is_long : NULL;
    const struct option *option;
    if (!find_option(&option, command, name, err))
        return false;
    if (option->kind == OPTION_FLAG)
        return value ? error_set(err, "%s takes no value", name) : store(option, "", settings, err);
    if (!value && !(*args)[1])
        return error_set(err, "%s needs a value (%s)", name, option->value_name);
    return store(option, value ? value : *++*args, settings, err);
}

static bool parse(const struct cli_command *command, char **args, void *settings,
                  struct strlist *operands, struct error *err)
{
    for (bool options_ended = false; *args; args++) {
        if (options_ended || (*args)[0] != '-' || !(*args)[1])
            strlist_add(operands, *args);
        else if (text_equal(*args, "--"))
            options_ended = true;
        else if (!take_option(command, &args, settings, err))
            return false;
    }
    if (operands->count < command->min_operands)
        return error_set(err, "'%s' needs %s, as in: %s", command->name, command->operands,
                         command->example);
    if (operands->count > command->max_operands)
        return error_set(err, "'%s' does not expect '%s'; an example: %s", command->name,
                         operands->items[command->max_operands], command->example);
    return true;
}

bool command_line_parse(const struct cli_command *command, char **args, void *settings,
                        struct strlist *operands, int *status)
{
    for (char **word = args; *word && !text_equal(*word, "--"); word++)
        if (text_equal(*word, "--help") || text_equal(*word, "-h")) {
            *status = print_help(command);
            return false;
        }
    struct error err;
    if (parse(command, args, settings, operands, &err))
        return true;
    *status = terminal_fail(&err, EXIT_USAGE);
    return false;
}

bool command_line_choose(int *index, const char *option, const char *word, const char *const *names,
                         struct error *err)
{
    *index = text_index(word, names);
    if (*index >= 0)
        return true;
    AUTO(strlist) known = {0};
    strlist_add_all(&known, names);
    AUTO_FREE char *hint = text_suggest(word, &known);
    return error_set(err, "%s cannot be '%s' (%s)", option, word, hint);
}
