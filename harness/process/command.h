/* FORWARD */
#include "harness/tool/command.h"
