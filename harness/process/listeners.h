/* Where processes wait for clients, as /proc tells it. Asking connects to nothing. */
#pragma once

#include <sys/types.h>

#include "analysis/base/strlist.h"

/* Adds each address on which some socket in the network namespace of @pid listens: "port 80" for
 * TCP or UDP, the path of a Unix socket, or "@" and an abstract name. */
void listeners_in_network(struct strlist *addresses, pid_t pid);
/* The same, but only of the sockets that the process @pid has open. */
void listeners_of_process(struct strlist *addresses, pid_t pid);
/* Whether some descendant of @ancestor listens on @address, which is written as above. */
bool listeners_below(pid_t ancestor, const char *address);
