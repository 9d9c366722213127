#include "harness/process/sockets.h"

#include <stdio.h>
#include <sys/stat.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"

static struct strlist read_table(pid_t pid, const char *name)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/net/%s", pid, name);
    AUTO_FREE char *text = file_peek(path);
    struct strlist lines = {0};
    strlist_split(&lines, text ? text : "", "\n");
    return lines;
}

/* The name follows seven columns, and may hold spaces. */
void sockets_list_unix(struct strlist *names, pid_t pid)
{
    AUTO(strlist) lines = read_table(pid, "unix");
    for (size_t i = 1; i < lines.count; i++) {
        int start = 0;
        sscanf(lines.items[i], "%*s %*s %*s %*s %*s %*s %*s %n", &start);
        if (start && lines.items[i][start])
            strlist_add_unique(names, lines.items[i] + start);
    }
}

/* A line starts "NUMBER: ADDRESS:PORT PEER:PORT". @peer is a pattern for the last of those. */
static bool has_socket(pid_t pid, unsigned port, const char *peer)
{
    static const char *const tables[] = {"tcp", "tcp6", "udp", "udp6"};
    AUTO_FREE char *pattern = xasprintf("*([ 0-9]): +([0-9A-F]):%04X %s *", port, peer);
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        AUTO(strlist) lines = read_table(pid, tables[i]);
        for (size_t line = 1; line < lines.count; line++)
            if (text_fits(pattern, lines.items[line]))
                return true;
    }
    return false;
}

bool sockets_port_is_served(pid_t pid, unsigned port)
{
    return has_socket(pid, port, "+(0):0000");
}

bool sockets_port_is_taken(pid_t pid, unsigned port)
{
    return has_socket(pid, port, "*");
}

bool path_is_channel(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 && (S_ISSOCK(info.st_mode) || S_ISFIFO(info.st_mode));
}
