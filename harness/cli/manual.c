#include "harness/cli/manual.h"

#include <string.h>

#include "analysis/base/text.h"
#include "analysis/study/study.h"
#include "harness/cli/topics.h"

typedef void option_writer(struct strbuf *out, const struct option *option);

static void each_option(struct strbuf *out, const struct cli_command *command, option_writer *write)
{
    const struct option *tables[] = {command->options, command->more_options,
                                     command->build_options, command->shared_options, help_option};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (const struct option *option = tables[i]; option && option->name; option++)
            write(out, option);
}

static void add_roff(struct strbuf *out, const char *lead, const char *text)
{
    strbuf_printf(out, "%s\\&", lead);
    for (; *text; text++)
        if (strchr("-'\\", *text))
            strbuf_puts(out, *text == '-' ? "\\-" : *text == '\\' ? "\\e" : "\\(aq");
        else
            strbuf_putc(out, *text);
    strbuf_putc(out, '\n');
}

static void add_man_heading(struct strbuf *out, const char *title)
{
    add_roff(out, ".SS ", title);
}

static void add_man_entry(struct strbuf *out, const char *name, const char *text)
{
    add_roff(out, ".TP\n.B ", name);
    add_roff(out, "", text);
}

static void add_man_option(struct strbuf *out, const struct option *option)
{
    AUTO_FREE char *letter = option->letter ? xasprintf("-%c, ", option->letter) : xstrdup("");
    AUTO_FREE char *head =
        xasprintf("%s--%s %s", letter, option->name, option->value_name ? option->value_name : "");
    add_man_entry(out, text_chomp(head), option->help);
}

static void render_man(struct strbuf *out, const struct cli_command *const *commands)
{
    strbuf_puts(out, ".TH FPAB 1 \"\" \"fpab " FPAB_VERSION
                     "\"\n.SH NAME\nfpab \\- measure what frame pointers cost, and what they "
                     "buy\n.SH SYNOPSIS\n.B fpab\nCOMMAND [OPTION]...\n.SH COMMANDS\n");
    for (; *commands; commands++) {
        AUTO_FREE char *head = xasprintf("fpab %s %s", (*commands)->name, (*commands)->operands);
        add_man_heading(out, text_chomp(head));
        add_roff(out, "", (*commands)->description);
        add_roff(out, ".PP\nExample:\n.B ", (*commands)->example);
        each_option(out, *commands, add_man_option);
    }
    for (const struct topic *topic = topics; topic->name; topic++) {
        add_roff(out, ".SH ", topic->title);
        add_roff(out, "", topic->description);
        topic->list(out, &(struct topic_style){add_man_heading, add_man_entry});
    }
    strbuf_puts(out, ".SH EXIT STATUS\n" EXIT_STATUSES
                     "\n.SH FILES\nDownloads and builds are cached in $XDG_CACHE_HOME/fpab. The "
                     "guides are in share/doc/fpab, beside the folder of the program.\n");
}

static void add_bash_option(struct strbuf *out, const struct option *option)
{
    strbuf_printf(out, " --%s", option->name);
}

static void render_bash(struct strbuf *out, const struct cli_command *const *commands)
{
    strbuf_puts(out, "_fpab()\n{\n    local word=${COMP_WORDS[COMP_CWORD]} words=\n    case "
                     "$COMP_CWORD:${COMP_WORDS[1]}:$word in\n    1:*) words='--help --version");
    for (size_t i = 0; commands[i]; i++)
        strbuf_printf(out, " %s", commands[i]->name);
    for (; *commands; commands++) {
        strbuf_printf(out, "' ;;\n    *:%s:-*) words='", (*commands)->name);
        each_option(out, *commands, add_bash_option);
    }
    strbuf_puts(out, "' ;;\n    esac\n    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- "
                     "\"$word\")\n}\ncomplete -o default -F _fpab fpab\n");
}

static void add_zsh_word(struct strbuf *out, char *owned)
{
    AUTO_FREE char *text = owned;
    AUTO_FREE char *word = text_shell_word(text);
    strbuf_printf(out, " \\\n        %s", word);
}

static void add_zsh_option(struct strbuf *out, const struct option *option)
{
    AUTO_FREE char *help = text_replace(option->help, ":", "\\:");
    add_zsh_word(out, xasprintf(option->value_name ? "--%s=[%s]:%s:_files" : "--%s[%s]%.0s",
                                option->name, help, option->value_name ? option->value_name : ""));
}

static void render_zsh(struct strbuf *out, const struct cli_command *const *commands)
{
    strbuf_puts(out,
                "#compdef fpab\nif ((CURRENT == 2)); then\n    local -a names\n    set -A names");
    for (size_t i = 0; commands[i]; i++)
        add_zsh_word(out, xasprintf("%s:%s", commands[i]->name, commands[i]->summary));
    strbuf_puts(out, "\n    _describe command names\n    return\nfi\nshift "
                     "words\n((CURRENT--))\ncase $words[1] in\n");
    for (; *commands; commands++) {
        strbuf_printf(out, "%s)\n    _arguments '*:file:_files'", (*commands)->name);
        each_option(out, *commands, add_zsh_option);
        strbuf_puts(out, " ;;\n");
    }
    strbuf_puts(out, "esac\n");
}

bool manual_render(struct strbuf *out, const char *kind, const struct cli_command *const *commands)
{
    static void (*const renderers[])(struct strbuf *, const struct cli_command *const *) = {
        render_man, render_bash, render_zsh};
    int index = text_index(kind, (const char *const[]){"man", "bash", "zsh", NULL});
    if (index >= 0)
        renderers[index](out, commands);
    return index >= 0;
}
