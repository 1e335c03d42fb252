/* The server's log: one line for each event, on standard error. Any thread may write to it. */
#pragma once

/* Puts the time first. Control characters become '?', so users' text cannot forge a line. */
void log_line(const char *format, ...) __attribute__((format(printf, 1, 2)));
