#include "harness/cli/help.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/base/text.h"
#include "analysis/render/table.h"
#include "analysis/study/study.h"
#include "analysis/wording/wordings.h"
#include "harness/suite/keys.h"

enum { HELP_WIDTH = 80, HELP_INDENT = 24 };

#define EXIT_STATUSES "0 done, 1 a check failed, 2 bad usage or input, 3 a target failed."

void help_overview(struct strbuf *out, const struct subcommand *const *commands)
{
    strbuf_puts(out, "Usage: fpab COMMAND [OPTION]...\n\n");
    paragraph_render(
        out, "", "Measures what frame pointers cost a package, with honest intervals.\n\nCommands:",
        terminal_width());
    for (size_t i = 0; commands[i]; i++) {
        AUTO_FREE char *prefix = xasprintf("  %-10s ", commands[i]->name);
        paragraph_render(out, prefix, commands[i]->summary, terminal_width());
    }
    strbuf_putc(out, '\n');
    paragraph_render(out, "",
                     "'fpab COMMAND --help' gives its options, 'fpab --version' the version. "
                     "'fpab help suite' and 'fpab help policy' list those files' keys, and 'fpab "
                     "help codes' the reason codes.",
                     terminal_width());
    paragraph_render(out, "Exit status: ", EXIT_STATUSES, terminal_width());
    strbuf_printf(out, "\nExample:\n  %s\n", measure_command.example);
}

static void each_option(struct strbuf *out, const struct subcommand *command,
                        void (*add)(struct strbuf *out, const struct option *option))
{
    const struct option *option;
    for (size_t i = 0; (option = subcommand_option(command, i)); i++) {
        struct option listed = *option;
        listed.help = subcommand_help(command, option);
        if (listed.help)
            add(out, &listed);
    }
    add(out, &(struct option){.name = "help", .letter = 'h', .help = "show this help"});
}

/* As in "-o, --output DIR". */
static char *option_synopsis(const struct option *option)
{
    AUTO_FREE char *letter = option->letter ? xasprintf("-%c, ", option->letter) : xstrdup("");
    return xasprintf("%s--%s %s", letter, option->name,
                     option->value_name ? option->value_name : "");
}

static void add_option(struct strbuf *out, const struct option *option)
{
    AUTO_FREE char *synopsis = option_synopsis(option);
    AUTO_FREE char *prefix = xasprintf("  %-*s ", HELP_INDENT - 3, synopsis);
    paragraph_render(out, prefix, option->help, MIN(HELP_WIDTH, terminal_width()));
}

void help_command(struct strbuf *out, const struct subcommand *command)
{
    strbuf_printf(out,
                  text_starts_with(command->operands, "--") ? "Usage: fpab %s [OPTION]...%s%s\n\n"
                                                            : "Usage: fpab %s%s%s [OPTION]...\n\n",
                  command->name, *command->operands ? " " : "", command->operands);
    paragraph_render(out, "", command->description, MIN(HELP_WIDTH, terminal_width()));
    strbuf_puts(out, "\nOptions:\n");
    each_option(out, command, add_option);
    strbuf_printf(out, "\nExample:\n  %s\n", command->example);
}

/* How a topic's headings and entries are written: for a terminal, or for the manual page. */
struct topic_style {
    void (*heading)(struct strbuf *out, const char *title);
    void (*entry)(struct strbuf *out, const char *name, const char *text);
};

static void list_keys(struct strbuf *out, const struct topic_style *style,
                      const struct key_table *table)
{
    for (; table->title; table++) {
        style->heading(out, table->title);
        for (const struct key *key = table->keys; key->name; key++) {
            AUTO_FREE char *text = xasprintf("%s%s", key->example ? "required: " : "", key->help);
            style->entry(out, key->name, text);
        }
    }
}

static void list_suite(struct strbuf *out, const struct topic_style *style)
{
    list_keys(out, style, suite_key_tables);
}

static void list_policy(struct strbuf *out, const struct topic_style *style)
{
    list_keys(out, style, policy_key_tables);
}

static void list_wordings(struct strbuf *out, const struct topic_style *style, const char *title,
                          const struct wording *wording)
{
    style->heading(out, title);
    for (; wording->code; wording++) {
        AUTO(strbuf) text = {0};
        bool in_detail = false;
        for (const char *at = wording->text; *at; at++)
            if (*at == '{' || *at == '}')
                in_detail = *at == '{';
            else if (in_detail)
                strbuf_putc(&text, (char)toupper((unsigned char)*at));
            else
                strbuf_putc(&text, *at);
        style->entry(out, wording->code, strbuf_text(&text));
    }
}

static void list_codes(struct strbuf *out, const struct topic_style *style)
{
    for (const struct wording_group *group = sentence_wordings; group->title; group++)
        list_wordings(out, style, group->title, group->wordings);
    list_wordings(out, style, "Why no decision is possible", obstacle_wordings);
    list_wordings(out, style, "Threats to validity", threat_wordings);
}

static const struct help_topic {
    const char *name; /* NULL ends the table */
    const char *title;
    const char *description;
    void (*list)(struct strbuf *out, const struct topic_style *style);
} topics[] = {
    {"suite", "SUITE KEYS",
     "The keys of a suite's YAML. Those that start with x- are ignored, and so can hold anchors.",
     list_suite},
    {"policy", "POLICY KEYS", "The keys of the YAML that --policy takes.", list_policy},
    {"codes", "REASON CODES",
     "Each failure, reason and note has a code that keeps its name and meaning in later releases. "
     "Test those and not the sentences, and expect codes that you do not know. Below, CAPITALS "
     "stand for details, and what is in [brackets] may be absent.",
     list_codes},
    {0},
};

static void add_heading(struct strbuf *out, const char *title)
{
    strbuf_printf(out, "\n%s:\n", title);
}

static void add_entry(struct strbuf *out, const char *name, const char *text)
{
    AUTO_FREE char *prefix = xasprintf("  %-24s ", name);
    paragraph_render(out, prefix, text, terminal_width());
}

bool help_topic(struct strbuf *out, const char *name)
{
    for (const struct help_topic *topic = topics; topic->name; topic++)
        if (text_equal(topic->name, name)) {
            paragraph_render(out, "", topic->description, terminal_width());
            topic->list(out, &(struct topic_style){add_heading, add_entry});
            return true;
        }
    return false;
}

static void add_roff(struct strbuf *out, const char *prefix, const char *text)
{
    strbuf_printf(out, "%s\\&", prefix);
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
    AUTO_FREE char *synopsis = option_synopsis(option);
    add_man_entry(out, text_chomp(synopsis), option->help);
}

static void render_man(struct strbuf *out, const struct subcommand *const *commands)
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
    for (const struct help_topic *topic = topics; topic->name; topic++) {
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

static void render_bash(struct strbuf *out, const struct subcommand *const *commands)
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

static void render_zsh(struct strbuf *out, const struct subcommand *const *commands)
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

bool help_manual(struct strbuf *out, const char *kind, const struct subcommand *const *commands)
{
    static void (*const renderers[])(struct strbuf *, const struct subcommand *const *) = {
        render_man, render_bash, render_zsh};
    int index = text_index(kind, (const char *const[]){"man", "bash", "zsh", NULL});
    if (index >= 0)
        renderers[index](out, commands);
    return index >= 0;
}
