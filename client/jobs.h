/* The commands for jobs that a farm already has. */
#pragma once

#include "client/arguments.h"
#include "client/session.h"

reporting_function command_jobs, command_status, command_fetch;
command_function command_log;
command_function command_cancel, command_pause, command_resume, command_retry, command_delete;
command_function command_priority;
