#include "harness/exec/endpoint.h"

#include <arpa/inet.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "analysis/base/file.h"
#include "harness/system/env.h"
#include "harness/system/tree.h"

bool endpoint_init(struct endpoint *endpoint, struct error *err)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t length = sizeof(address);
    AUTO_CLOSE int probe = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (probe < 0 || bind(probe, (struct sockaddr *)&address, length) != 0 ||
        getsockname(probe, (struct sockaddr *)&address, &length) != 0)
        return error_errno(err, "cannot find a free port on loopback");
    /* Not in the cache, whose path may be longer than a socket's can be. */
    AUTO_FREE char *dir = xstrdup("/tmp/fpab-XXXXXX");
    if (!mkdtemp(dir))
        return error_errno(err, "cannot create a folder for the server's socket in /tmp");
    *endpoint = (struct endpoint){xstrdup(dir), path_join(dir, "socket"),
                                  xasprintf("%u", ntohs(address.sin_port))};
    return true;
}

void endpoint_export(const struct endpoint *endpoint, struct strlist *env)
{
    if (!endpoint->dir)
        return;
    env_set(env, "SOCKET", endpoint->socket);
    env_set(env, "PORT", endpoint->port);
}

void endpoint_release(struct endpoint *endpoint)
{
    struct error ignored;
    if (endpoint->dir)
        tree_remove(endpoint->dir, &ignored);
    free(endpoint->dir);
    free(endpoint->socket);
    free(endpoint->port);
}
