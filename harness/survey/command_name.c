#include "harness/survey/command_name.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/base/file.h"
#include "analysis/base/hash.h"
#include "analysis/base/secrets.h"
#include "analysis/base/text.h"
#include "harness/files/redact.h"
#include "harness/tool/words.h"

enum { MAX_PARTS = 3, MAX_READABLE_BYTES = 24, HASH_DIGITS = 6 };

/* Words that may come before the program that does the work. */
#define PRELUDE "@(env|exec|time|nice|nohup|do|then|else|!|{|+([A-Za-z0-9_])=*)"
/* Commands of a script that say nothing about what it measures. */
#define CHORES "@(cd|set|export|test|true|echo|rm|mkdir|for|while|until|if|done|fi)"

static void add_part(struct strlist *parts, const char *word)
{
    AUTO_FREE char *public = redact_person(word);
    if (text_equal(public, word) && text_fits("[A-Za-z0-9]*([-A-Za-z0-9_.+])", word))
        strlist_add_unique(parts, word);
}

/* Adds the first word of each stage of @command to @programs, and its plain options to @options. A
 * longer word after one dash may be an option with its value. */
static void read_command(struct strlist *programs, struct strlist *options, const char *command)
{
    AUTO_FREE char *public = secrets_conceal(command);
    AUTO(strlist) words = {0};
    words_split(&words, public);
    bool starts_stage = true;
    for (size_t i = 0; i < words.count; i++) {
        char *word = words.items[i];
        bool ends_stage = text_fits("@(*;|[|&]|[|&][|&])", word);
        word[strcspn(word, ";")] = '\0';
        if (starts_stage && text_fits(PRELUDE, word) && !ends_stage)
            continue;
        if (starts_stage && !text_fits(CHORES, word))
            add_part(programs, path_base(word));
        else if (text_fits("@(-[A-Za-z0-9]?([A-Za-z])|--[a-z]+([-a-z]))", word))
            add_part(options, word + strspn(word, "-"));
        starts_stage = ends_stage;
    }
}

static char *hash_command(const struct survey *survey)
{
    const char *const parts[] = {survey->command, survey->server, survey->input};
    struct hash hash;
    hash_init(&hash);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        /* The first step would undo the placeholders of the second. */
        AUTO_FREE char *bare = secrets_omit(parts[i] ? parts[i] : "");
        AUTO_FREE char *public = secrets_conceal(bare);
        hash_add_text(&hash, public);
    }
    return hash_finish(&hash);
}

char *command_name(const struct survey *survey)
{
    AUTO(strlist) parts = {0};
    AUTO(strlist) options = {0};
    if (survey->server)
        read_command(&parts, &options, survey->server);
    read_command(&parts, &options, survey->command);
    /* Beside several programs, it would not be clear whose an option is. */
    if (parts.count == 1)
        strlist_extend(&parts, &options);
    struct strbuf name = {0};
    for (size_t i = 0; i < parts.count && i < MAX_PARTS; i++)
        if (!i || name.length + strlen(parts.items[i]) <= MAX_READABLE_BYTES)
            strbuf_printf(&name, "%.*s-", MAX_READABLE_BYTES, parts.items[i]);
    AUTO_FREE char *hash = hash_command(survey);
    strbuf_printf(&name, "%s%.*s", parts.count ? "" : "script-", HASH_DIGITS, hash);
    return strbuf_take(&name);
}
