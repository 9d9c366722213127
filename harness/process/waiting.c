#include "harness/process/waiting.h"

#include <math.h>
#include <pwd.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/process/clock.h"
#include "harness/process/interrupt.h"
#include "harness/process/phase_clock.h"
#include "harness/process/process.h"

/* A build hands over a core within this time, which is not worth a message. */
#define QUIET_S 0.7
#define LINE_INTERVAL_S 10
enum { MOST_NAMED = 2 };

static const char *const activity_words[ACTIVITIES] = {
    [ACTIVITY_MEASURING] = "measuring",
    [ACTIVITY_BUILDING] = "building",
    [ACTIVITY_BUILDING_ONLY_HERE] = "building",
    [ACTIVITY_WAITING_TO_MEASURE] = "in the queue to measure",
    [ACTIVITY_WAITING_TO_BUILD] = "in the queue to build",
    [ACTIVITY_USING_CACHE] = "at it",
};

/* Adds what /proc shows this user of the process. That may be nothing. */
static void add_facts(struct strlist *facts, pid_t pid)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/cmdline", pid);
    AUTO(strbuf) words = {0};
    struct error hidden;
    struct stat info;
    if (!file_read(path, &words, &hidden) || stat(path, &info) != 0)
        return;
    const char *program = strbuf_text(&words);
    const char *command = strlen(program) < words.length ? program + strlen(program) + 1 : "";
    if (text_starts_with(path_base(program), "fpab") && text_fits("+([a-z])", command))
        strlist_take(facts, xasprintf("fpab %s", command));
    if (info.st_uid != geteuid()) {
        const struct passwd *user = getpwuid(info.st_uid);
        strlist_take(facts, user ? xasprintf("user %s", user->pw_name)
                                 : xasprintf("user %u", info.st_uid));
    }
    if (process_is_suspended(pid))
        strlist_add(facts, "suspended");
}

static char *describe_one(struct notice notice)
{
    AUTO(strlist) facts = {0};
    add_facts(&facts, notice.pid);
    AUTO_FREE char *known = strlist_join(&facts, ", ");
    AUTO_FREE char *age = clock_format(notice_age_seconds(notice));
    return xasprintf("process %d%s%s%s, %s for %s", notice.pid, *known ? " (" : "", known,
                     *known ? ")" : "", activity_words[notice.activity], age);
}

char *waiting_describe(const struct notices *others)
{
    struct strbuf text = {0};
    size_t processes = 0;
    for (size_t i = 0; i < others->count; i++) {
        size_t first = 0;
        while (others->items[first].pid != others->items[i].pid)
            first++;
        if (first < i || processes++ >= MOST_NAMED)
            continue;
        AUTO_FREE char *one = describe_one(others->items[i]);
        strbuf_printf(&text, "%s %s", text.length ? ";" : ":", one);
    }
    if (processes > MOST_NAMED)
        strbuf_printf(&text, "; and %zu more", processes - MOST_NAMED);
    return strbuf_take(&text);
}

bool waiting_is_due(struct waiting *waiting)
{
    if (waiting->due_s == 0) {
        waiting->started_s = clock_seconds();
        waiting->due_s = QUIET_S;
    }
    return waiting->observer && clock_seconds() - waiting->started_s >= waiting->due_s;
}

/* The first message is a line that stays. The later ones are a status, which a terminal redraws
 * and a log thins out, or more lines for an observer that shows no status. */
void waiting_tell(struct waiting *waiting, const char *doing, const struct notices *others)
{
    double waited_s = clock_seconds() - waiting->started_s;
    bool as_status = waiting->told && waiting->observer->status;
    AUTO_FREE char *who = waiting_describe(others);
    AUTO_FREE char *waited = clock_format(waited_s);
    observer_tell(waiting->observer, as_status ? OBSERVER_STATUS : OBSERVER_WAIT,
                  "another fpab is %s%s; %s %s", doing, who, waiting->told ? "waited" : "waiting",
                  waiting->told ? waited : "for it");
    waiting->told = true;
    waiting->due_s = floor(waited_s) + (as_status ? 1 : LINE_INTERVAL_S);
}

bool waiting_nap(const struct waiting *waiting, struct error *err)
{
    PHASE_SCOPE(waiting->observer, PHASE_WAIT);
    return interrupt_nap(err);
}
