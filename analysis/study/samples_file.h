/* Reads a target's samples.jsonl. Damage, such as the zeros that a power cut leaves, loses only
 * the lines that it hit. */
#pragma once

#include "analysis/study/study.h"

/* A last line without its newline was cut short, and is left out. Pairs that damage has taken
 * from among the others keep their places, without values. */
bool samples_file_load(struct target_record *target, const char *path, struct error *err);
