/* Finds what a traced run would share with a copy of itself in another lane: the files that it
 * changes or locks, the addresses that it binds or reaches, and the kernel's objects that it names.
 * Only calls that succeed count. The findings go into the outcome's struct sharing, and
 * probe/shares.c judges those of all sides together. */
#pragma once

#include "harness/exec/child.h"

/* Looks at the call that @task is about to make. Returns whether the next function must see it
 * return. */
bool sharing_before_call(const struct watched_task *task);
void sharing_after_call(const struct watched_task *task);
/* Adds what a server's @client shares to the findings of its @server. */
void sharing_add_client(struct sharing *server, const struct sharing *client);
