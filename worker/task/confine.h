/* Shuts the baker in before it reads a user's file. docs/confinement.md says what is left to it. */
#pragma once

#include "common/error.h"

/* With this variable set to 1, confine only changes the working folder. */
#define UNCONFINED_VARIABLE "BAKEFARM_UNCONFINED"

/* For good, and while the process has one thread. `folder` becomes its working folder, and must be
 * reached by relative paths from then on. It may read the files below there and add new ones. */
bool confine(const char *folder, struct error *error);
