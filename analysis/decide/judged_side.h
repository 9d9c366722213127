/* FORWARD */
#include "analysis/decide/decision.h"
