#include "harness/exec/endpoint.h"

#include <arpa/inet.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/files/tree.h"
#include "harness/process/env.h"

static bool add_port(struct endpoints *endpoints, struct error *err)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t length = sizeof(address);
    AUTO_CLOSE int probe = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (probe < 0 || bind(probe, (struct sockaddr *)&address, length) != 0 ||
        getsockname(probe, (struct sockaddr *)&address, &length) != 0)
        return error_errno(err, "cannot find a free port on loopback");
    /* While the probe holds a port that was given before, the kernel must offer another. */
    for (size_t i = 0; i < endpoints->count; i++)
        if (endpoints->ports[i] == ntohs(address.sin_port))
            return add_port(endpoints, err);
    *ARRAY_PUSH(endpoints->ports, endpoints->count) = ntohs(address.sin_port);
    return true;
}

/* These paths are equally long, so that the sides' environments are too. */
static char *folder_of(const struct endpoints *endpoints, size_t index)
{
    return xasprintf("%s/%04zu", endpoints->dir, index);
}

bool endpoints_reserve(struct endpoints *endpoints, size_t count, struct error *err)
{
    /* Not in the cache, whose path may be longer than a socket's can be. */
    char dir[] = "/tmp/fpab-XXXXXX";
    if (!endpoints->dir && !(endpoints->dir = xstrdup(mkdtemp(dir))))
        return error_errno(err, "cannot create a folder for the server's socket in /tmp");
    while (endpoints->count < count) {
        AUTO_FREE char *folder = folder_of(endpoints, endpoints->count);
        if (!dir_create(folder, err) || !add_port(endpoints, err))
            return false;
    }
    return true;
}

void endpoints_export(const struct endpoints *endpoints, size_t index, struct strlist *env)
{
    if (index >= endpoints->count)
        return;
    AUTO_FREE char *folder = folder_of(endpoints, index);
    AUTO_FREE char *socket = path_join(folder, "socket");
    AUTO_FREE char *port = xasprintf("%d", endpoints->ports[index]);
    env_set(env, "SOCKET", socket);
    env_set(env, "PORT", port);
}

bool endpoint_scan(const char **cursor)
{
    const char *after = *cursor;
    AUTO_FREE char *name = env_scan_reference(&after);
    bool found = text_equal(name, "SOCKET") || text_equal(name, "PORT");
    *cursor = found ? after : *cursor;
    return found;
}

bool endpoint_is_named(const char *command)
{
    while (*command && !endpoint_scan(&(const char *){command}))
        command++;
    return *command;
}

bool endpoint_is_among(const struct strlist *addresses, const struct strlist *env)
{
    AUTO_FREE char *port = xasprintf("port %s", env_get(env, "PORT"));
    return strlist_has(addresses, port) || strlist_has(addresses, env_get(env, "SOCKET"));
}

void endpoints_release(struct endpoints *endpoints)
{
    struct error ignored; /* at worst, an empty folder stays in /tmp */
    if (endpoints->dir)
        tree_remove(endpoints->dir, &ignored);
    free(endpoints->dir);
    free(endpoints->ports);
}
