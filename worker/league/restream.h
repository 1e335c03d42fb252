/* Giving a mesh of a .mapgeo new lightmap UVs. Seams split vertices, so all its buffers are written
 * anew; the old ones, which other meshes may share, are left alone. */
#pragma once

#include "worker/league/mapgeo.h"

typedef ARRAY(struct mapgeo_mesh) mesh_list;

/* `uvs` has one for each corner of the mesh's triangles, submesh by submesh. Adds buffers and
 * declarations to `map`, and to `parts` copies of the mesh that use them: one, or more if its
 * vertices would be too many. Triangles keep their order. */
bool restream(struct mapgeo *map, const struct mapgeo_mesh *mesh, const vec2 *uvs, mesh_list *parts,
              struct error *error);

/* Makes `mesh` draw the triangles of `part`. */
void restream_adopt(struct mapgeo_mesh *mesh, const struct mapgeo_mesh *part);
