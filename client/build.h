/* Bringing a project's levels up to date. */
#pragma once

#include "client/arguments.h"

reporting_function command_build;
