/* Parses the numbers that people type. A decimal mark is a point under every locale. The functions
 * that return bool give false unless all of the text is such a number. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

bool quantity_count(const char *text, uint64_t *count);
/* Positive and finite: "2" or "2%". */
bool quantity_percent(const char *text, double *percent);
/* Positive and finite: "90", "90s", "500ms", "2m", "1h" or "3d". */
bool quantity_seconds(const char *text, double *seconds);
/* NaN unless all of @text is a number. */
double quantity_number(const char *text);
/* What to add to the message if @text was refused; may be empty. */
const char *quantity_advice(const char *text);
