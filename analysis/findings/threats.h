/* The threats to validity that apply to one study. */
#pragma once

#include "analysis/findings/findings.h"

/* Adds them to a tree that has its figures. */
void threats_find(struct findings *findings);
