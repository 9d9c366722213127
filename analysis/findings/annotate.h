/* What a reader must know beside the figures: notes, advice, and the threats to validity. */
#pragma once

#include "analysis/findings/findings.h"

/* Adds all of these to the findings of one study, whose figures must be set. */
void annotate_findings(struct findings *findings);

/* The two parts of that which the findings of several studies share. The first adds a threat for
 * each weakness that some workloads have, such as a single layout. */
void threats_add_workloads(struct findings *findings);
/* Adds a threat if @machine is virtual or has no counters. With @in_full, one more lists its other
 * harmful conditions. */
void threats_add_machine(struct notes *threats, const struct machine *machine, bool in_full);
