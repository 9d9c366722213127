#include "harness/process/listeners.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/process/process.h"

/* A line is "NUMBER: ADDRESS:PORT PEER:PORT STATE ...". A TCP socket that listens has the state 0A,
 * and a UDP socket without a peer has 07. */
static char *internet_address(const struct strlist *fields)
{
    const char *port = strchr(fields->items[1], ':');
    return port && text_fits("+(0):0000", fields->items[2]) && text_fits("0[A7]", fields->items[3])
               ? xasprintf("port %lu", strtoul(port + 1, NULL, 16))
               : NULL;
}

/* A line is "ADDRESS: USERS PROTOCOL FLAGS TYPE STATE INODE NAME". A stream that listens has a flag
 * for that. Datagrams need none, but a client's socket may have an abstract name too. */
static char *unix_address(const struct strlist *fields)
{
    const struct strlist name = {fields->items + 7, fields->count - 7};
    return text_equal(fields->items[3], "00010000") ||
                   (text_equal(fields->items[4], "0002") && name.items[0][0] != '@')
               ? strlist_join(&name, " ")
               : NULL;
}

static const struct socket_table {
    const char *name;
    size_t inode_field, least_fields;
    char *(*address)(const struct strlist *fields); /* NULL unless the socket listens */
} tables[] = {{"tcp", 9, 10, internet_address},
              {"tcp6", 9, 10, internet_address},
              {"udp", 9, 10, internet_address},
              {"udp6", 9, 10, internet_address},
              {"unix", 6, 8, unix_address}};

/* With @open, only the sockets that are among those targets of links in /proc/PID/fd count. */
static void read_table(struct strlist *addresses, pid_t pid, const struct socket_table *table,
                       const struct strlist *open)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/net/%s", pid, table->name);
    AUTO_FREE char *text = file_peek(path);
    AUTO(strlist) lines = {0};
    strlist_split(&lines, text ? text : "", "\n");
    for (size_t i = 1; i < lines.count; i++) {
        AUTO(strlist) fields = {0};
        strlist_split(&fields, lines.items[i], " ");
        if (fields.count < table->least_fields)
            continue;
        AUTO_FREE char *address = table->address(&fields);
        AUTO_FREE char *target = xasprintf("socket:[%s]", fields.items[table->inode_field]);
        if (address && (!open || strlist_has(open, target)))
            strlist_add_unique(addresses, address);
    }
}

void listeners_in_network(struct strlist *addresses, pid_t pid)
{
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        read_table(addresses, pid, &tables[i], NULL);
}

void listeners_of_process(struct strlist *addresses, pid_t pid)
{
    AUTO(strlist) open = process_open_files(pid);
    bool has_socket = false;
    for (size_t i = 0; i < open.count; i++)
        has_socket |= text_starts_with(open.items[i], "socket:");
    for (size_t i = 0; has_socket && i < COUNT_OF(tables); i++)
        read_table(addresses, process_live_thread(pid), &tables[i], &open);
}

bool listeners_below(pid_t ancestor, const char *address)
{
    AUTO(pids) below = {0};
    AUTO(strlist) addresses = {0};
    process_descendants(&below, ancestor);
    for (size_t i = 0; i < below.count; i++)
        listeners_of_process(&addresses, below.items[i]);
    return strlist_has(&addresses, address);
}
