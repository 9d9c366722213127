#include "harness/cli/topics.h"

#include <ctype.h>

#include "analysis/base/text.h"
#include "analysis/render/table.h"
#include "analysis/wording/wordings.h"
#include "harness/cli/terminal.h"
#include "harness/suite/keys.h"

static void list_keys(struct strbuf *out, const struct topic_style *style, const char *title,
                      const struct key *key)
{
    style->heading(out, title);
    for (; key->name; key++) {
        AUTO_FREE char *text = xasprintf("%s%s", key->example ? "required: " : "", key->help);
        style->entry(out, key->name, text);
    }
}

static void list_suite(struct strbuf *out, const struct topic_style *style)
{
    list_keys(out, style, "The top level", header_keys);
    list_keys(out, style, "A target", target_keys);
    list_keys(out, style, "Its source", source_keys);
    list_keys(out, style, "Its needs, as a map", needs_keys);
    list_keys(out, style, "Its train, as a map", training_keys);
    list_keys(out, style, "A workload", workload_keys);
    list_keys(out, style, "Its report", report_keys);
    list_keys(out, style, "A variant", definition_keys);
}

static void list_policy(struct strbuf *out, const struct topic_style *style)
{
    list_keys(out, style, "The top level", policy_keys);
    list_keys(out, style, "An exception", exception_keys);
    list_keys(out, style, "An acknowledged change", acknowledgement_keys);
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

const struct topic topics[] = {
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
    AUTO_FREE char *lead = xasprintf("  %-24s ", name);
    paragraph_render(out, lead, text, terminal_width());
}

bool topic_render(struct strbuf *out, const char *name)
{
    for (const struct topic *topic = topics; topic->name; topic++)
        if (text_equal(topic->name, name)) {
            paragraph_render(out, "", topic->description, terminal_width());
            topic->list(out, &(struct topic_style){add_heading, add_entry});
            return true;
        }
    return false;
}
