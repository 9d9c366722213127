/* FORWARD */
#include "harness/files/redact.h"
