/* FORWARD */
#include "analysis/findings/profile_findings.h"
