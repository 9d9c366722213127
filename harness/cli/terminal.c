#include "harness/cli/terminal.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/secrets.h"
#include "analysis/base/text.h"
#include "analysis/render/table.h"
#include "harness/process/clock.h"

bool terminal_print(const struct strbuf *text, struct error *err)
{
    sighandler_t before = signal(SIGPIPE, SIG_DFL);
    bool ok = fd_write_all(STDOUT_FILENO, text->data, text->length) ||
              error_errno(err, "cannot write the result");
    signal(SIGPIPE, before);
    return ok;
}

/* Messages end up in the logs of CI. */
static char *make_public(const char *text)
{
    AUTO_FREE char *hidden = secrets_hide(text);
    return text_printable(hidden);
}

void terminal_print_error(const struct error *err)
{
    AUTO_FREE char *text = make_public(err->text);
    fprintf(stderr, "fpab: %s\n", text);
}

static size_t width_of(int fd)
{
    struct winsize size;
    return ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : FULL_WIDTH;
}

size_t terminal_width(void)
{
    return width_of(STDOUT_FILENO);
}

void progress_clear(struct progress *progress)
{
    if (progress->line_open)
        fputs("\r\033[K", stderr);
    progress->line_open = false;
}

static void show_note(void *context, const char *text)
{
    progress_clear(context);
    AUTO_FREE char *safe = make_public(text);
    fprintf(stderr, "%s\n", safe);
}

static void show_status(void *context, const char *text)
{
    struct progress *progress = context;
    double now = clock_seconds();
    if (progress->redraws ? progress->line_open && now - progress->last_s < 0.2
                          : now - progress->last_s < 10)
        return;
    progress->last_s = now;
    if (!progress->redraws) {
        show_note(context, text);
        return;
    }
    AUTO_FREE char *hidden = secrets_hide(text);
    AUTO_FREE char *cut = xstrndup(hidden, width_of(STDERR_FILENO) - 1);
    AUTO_FREE char *safe = text_printable(cut);
    fprintf(stderr, "\r%s\033[K", safe);
    progress->line_open = true;
}

void progress_init(struct progress *progress)
{
    *progress = (struct progress){
        .observer = {show_note, show_status, show_note, progress, &progress->phases},
        .redraws = isatty(STDERR_FILENO) && !text_equal(getenv("TERM"), "dumb"),
        .last_s = clock_seconds()};
}
