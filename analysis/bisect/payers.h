/* FORWARD */
#include "analysis/bisect/function_changes.h"
