/* The sockets on which servers listen, as /proc lists them. Asking connects to nothing. */
#pragma once

#include <sys/types.h>

#include "analysis/base/strlist.h"

/* Adds the name of each Unix socket that is bound in the network namespace of @pid: a path as its
 * server gave it, or "@" and an abstract name. */
void sockets_list_unix(struct strlist *names, pid_t pid);
/* Whether a TCP or UDP server in the network namespace of @pid has that @port. */
bool sockets_port_is_served(pid_t pid, unsigned port);
/* The same, but a connection that such a server has accepted is enough. */
bool sockets_port_is_taken(pid_t pid, unsigned port);
/* Whether @path is a socket or a named pipe, through which another process can be reached. */
bool path_is_channel(const char *path);
