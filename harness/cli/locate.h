/* Finds out whether a stored study can be added to on this machine, and where its suites are. */
#pragma once

#include "analysis/decide/advice.h"

/* It runs nothing, and changes nothing in the study. */
study_locator locate_study;
