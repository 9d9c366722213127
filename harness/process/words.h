/* FORWARD */
#include "harness/tool/words.h"
