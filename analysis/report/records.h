/* FORWARD */
#include "analysis/wording/worded_json.h"
