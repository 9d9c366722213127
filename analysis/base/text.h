/* Small operations on strings. The caller frees each new string. */
#pragma once

#include "analysis/base/strlist.h"

#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"

/* NULL equals only NULL. */
bool text_equal(const char *a, const char *b);
bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);
/* Whether each of its bytes is one of the @bytes. */
bool text_consists_of(const char *text, const char *bytes);
/* Whether all of @text matches @pattern, a shell's glob with the extended forms such as @(a|b). */
bool text_fits(const char *pattern, const char *text);
const char *text_or_unknown(const char *text);
/* What follows @prefix, or NULL if @text does not start with it. */
const char *text_after(const char *text, const char *prefix);
/* The place of @text among the NULL-terminated @names, or -1. */
int text_index(const char *text, const char *const *names);
/* The next line at *@cursor that is not empty, cut to 64 KiB; NULL at the end. */
char *text_next_line(const char **cursor);
/* Cuts trailing white space in place, and returns @text. */
char *text_chomp(char *text);
char *text_replace(const char *text, const char *from, const char *to);
/* The last @lines lines of @text, indented, with long lines cut. */
char *text_tail(const char *text, size_t lines);
/* The length in bytes of the character at @text, or 0 if that is not UTF-8. */
size_t text_character_length(const char *text);
/* A copy with '?' for each byte that is not UTF-8. */
char *text_valid_utf8(const char *text);
/* A copy that is valid UTF-8, with '?' for each control character but newline and tab. */
char *text_printable(const char *text);
/* How many columns @text takes on a terminal. */
size_t text_width(const char *text);
/* A copy of at most @width columns, which ends in ".." if it was cut. */
char *text_shorten(const char *text, size_t width);
/* A file's bytes as UTF-8, without a byte-order mark. UTF-16 is known by its mark. */
char *text_decode(const char *bytes, size_t length);
/* A pattern for fnmatch() that matches @text, and holds no comma. */
char *text_literal_glob(const char *text);
/* @text as one word of a shell script, in quotes if it needs them. */
char *text_shell_word(const char *text);
/* "did you mean 'x'?" if one of @known is close to @word, otherwise "choose from ...". */
char *text_suggest(const char *word, const struct strlist *known);
