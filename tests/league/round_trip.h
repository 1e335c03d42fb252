/* Reading a League file and writing it again. */
#pragma once

#include "worker/league/bin.h"
#include "worker/league/mapgeo.h"

/* The file as it is written after being read; empty if it is refused. */
static inline struct buffer round_trip(struct bytes file, struct error *error)
{
    struct buffer again = {0};
    if (bytes_start_with(file, "OEGM")) {
        struct mapgeo map;
        if (mapgeo_read(&map, file, error))
            again = mapgeo_write(&map);
        mapgeo_free(&map);
    } else {
        struct bin bin;
        if (bin_read(&bin, file, error))
            again = bin_write(&bin);
        bin_free(&bin);
    }
    return again;
}

static inline bool is_same_file(struct buffer again, struct bytes file)
{
    return again.data && file.data && again.size == file.size &&
           memcmp(again.data, file.data, file.size) == 0;
}
