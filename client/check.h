/* Checking a scene without baking it. */
#pragma once

#include "client/arguments.h"
#include "client/session.h"

bool command_check(struct session *session, const struct arguments *arguments, struct error *error);
