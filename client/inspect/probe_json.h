/* A .probe file as JSON, and back. */
#pragma once

#include "client/inspect/kind.h"
#include "worker/formats/probe_file.h"

extern const char *const probe_type_names[PROBE_DIRECTIONAL + 1];

bool probe_print_json(struct bytes bytes, FILE *out, struct error *error);
bool probe_from_json(const json_t *json, struct buffer *bytes, struct error *error);
