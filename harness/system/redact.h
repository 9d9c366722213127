/* Keeps the user out of what a study stores. */
#pragma once

/* @text with "~" for home folders, and "USER" and "HOST" for this user's and this machine's name.
 */
char *redact_person(const char *text);
