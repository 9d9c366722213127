/* FORWARD */
#include "analysis/proof/proof.h"
