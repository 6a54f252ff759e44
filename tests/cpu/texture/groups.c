#include "cpu/texture/cases.h"

#define OF(item) (1U << (item))
#define FLAT (OF(ROW) | OF(PLANE) | OF(ROWS) | OF(PLANES))
#define GRIDS (FLAT | OF(VOLUME))
#define CUBIC (OF(CUBE) | OF(CUBES))
#define ARRAYS (GRIDS | CUBIC)
#define SAMPLED (GRIDS | OF(PITCHED))
#define INTEGERS (OF(U8) | OF(U16) | OF(U32) | OF(S8) | OF(S16) | OF(S32))
#define FLOATS (OF(F16) | OF(F32))
#define FRACTIONS (OF(UNORM8) | OF(UNORM16) | OF(SNORM8) | OF(SNORM16))
#define CLASSIC (INTEGERS | FLOATS)
#define ANY (CLASSIC | FRACTIONS | OF(PACKED))
#define FILTERABLE (ANY & ~(OF(U32) | OF(S32)))
#define TRILINEAR (FILTERED | MIPMAPPED | BETWEEN_LEVELS)
#define SHOWING_LEVELS (MIPMAPPED | BETWEEN_LEVELS | LEVEL_TEXELS)

#define LEVEL_ERROR (2.0 / 256)

const case_group case_groups[] = {
    {"point", 120, BASE, SAMPLED, ANY, 0, 0},
    {"point_places", 30, BASE, SAMPLED, OF(F32), PLACE_TEXELS, 0},
    {"point_large", 20, BASE, OF(ROW) | OF(PLANE), OF(F32), LARGE | PLACE_TEXELS, 0},
    {"point_far", 30, BASE, SAMPLED, OF(F32), FAR | PLACE_TEXELS, 0},
    {"point_odd", 10, BASE, SAMPLED, FLOATS, ODD_TEXELS, 0},
    {"point_srgb", 30, BASE, SAMPLED, ANY, SRGB, 0},
    {"point_srgb_bytes", 30, BASE, OF(PLANE), OF(UNORM8), SRGB | IN_TEXELS, 0},
    {"point_cube", 20, BASE, CUBIC, OF(F32), PLACE_TEXELS, 0},
    {"point_offset", 20, BASE, SAMPLED, OF(F32), OFFSET | PLACE_TEXELS, 0},
    {"point_half", 20, BASE, SAMPLED, FLOATS | FRACTIONS, HALF_RESULT, 0},
    {"point_mismatched", 100, BASE, SAMPLED | CUBIC | OF(LINEAR), OF(F32),
     MISMATCHED | PLACE_TEXELS, 0},
    {"indexed_linear", 40, INDEXED, OF(LINEAR), CLASSIC, 0, 0},
    {"indexed", 40, INDEXED, SAMPLED, ANY, 0, 0},
    {"indexed_filtered", 20, INDEXED, SAMPLED | OF(LINEAR), OF(F32), FILTERED | PLACE_TEXELS, 0},
    {"indexed_offset", 10, INDEXED, SAMPLED, OF(F32), OFFSET | PLACE_TEXELS, 0},
    {"indexed_mismatched", 40, INDEXED, SAMPLED | OF(LINEAR), OF(F32), MISMATCHED | PLACE_TEXELS,
     0},
    {"indexed_levels", 20, INDEXED, GRIDS, OF(F32), MIPMAPPED | PLACE_TEXELS, 0},
    {"weights_1d", 20, BASE, OF(ROW), OF(F32), FILTERED | CORNER_TEXELS, 0},
    {"weights_2d", 20, BASE, OF(PLANE), OF(F32), FILTERED | CORNER_TEXELS, 0},
    {"weights_3d", 30, BASE, OF(VOLUME), OF(F32), FILTERED | CORNER_TEXELS, 0},
    {"weights_large", 30, BASE, OF(ROW) | OF(PLANE), OF(F32), FILTERED | LARGE | CORNER_TEXELS, 0},
    {"weights_far", 20, BASE, FLAT, OF(F32), FILTERED | FAR | CORNER_TEXELS, 0},
    {"weights_cube", 20, BASE, CUBIC, OF(F32), FILTERED | CORNER_TEXELS, 0},
    {"weights_levels", 30, LEVEL, GRIDS, OF(F32), TRILINEAR | CORNER_TEXELS, 0},
    {"linear_f32", 50, BASE, SAMPLED, OF(F32), FILTERED, 0},
    {"linear_f16", 40, BASE, SAMPLED, OF(F16), FILTERED, 0},
    {"linear_odd", 30, BASE, SAMPLED, FLOATS, FILTERED | ODD_TEXELS, 0},
    {"linear_u8", 30, BASE, SAMPLED, OF(U8) | OF(UNORM8), FILTERED, 0},
    {"linear_u16", 30, BASE, SAMPLED, OF(U16) | OF(UNORM16), FILTERED, 0},
    {"linear_s8", 30, BASE, SAMPLED, OF(S8) | OF(SNORM8), FILTERED, 0},
    {"linear_s16", 30, BASE, SAMPLED, OF(S16) | OF(SNORM16), FILTERED, 0},
    {"linear_packed", 10, BASE, GRIDS, OF(PACKED), FILTERED, 0},
    {"linear_srgb", 20, BASE, SAMPLED, OF(U8) | OF(UNORM8), FILTERED | SRGB, 0},
    {"linear_offset", 20, BASE, SAMPLED, OF(F32), FILTERED | OFFSET, 0},
    {"linear_half", 20, BASE, SAMPLED, FLOATS | FRACTIONS, FILTERED | HALF_RESULT, 0},
    {"linear_cube", 20, BASE, CUBIC, OF(F32) | OF(U8), FILTERED, 0},
    {"linear_seamless", 20, BASE, CUBIC, OF(F32), FILTERED | SEAMLESS, 0},
    {"linear_mismatched", 40, BASE, SAMPLED, OF(F32), FILTERED | MISMATCHED | CORNER_TEXELS, 0},
    {"level_nearest", 40, LEVEL, ARRAYS, OF(F32), MIPMAPPED | PLACE_TEXELS, 0},
    {"level_between", 20, LEVEL, ARRAYS, OF(F32), SHOWING_LEVELS, 0},
    {"level_biased", 40, LEVEL, GRIDS, OF(F32), SHOWING_LEVELS | BIASED, 0},
    {"level_nearest_biased", 30, LEVEL, GRIDS, OF(F32), MIPMAPPED | PLACE_TEXELS | BIASED, 0},
    {"level_base", 30, BASE, GRIDS, OF(F32), SHOWING_LEVELS | BIASED, 0},
    {"level_plain", 10, LEVEL, SAMPLED, OF(F32), FILTERED, 0},
    {"level_trilinear", 60, LEVEL, GRIDS, FILTERABLE, TRILINEAR, 0},
    {"level_points", 20, LEVEL, GRIDS, FILTERABLE, MIPMAPPED | BETWEEN_LEVELS, 0},
    {"level_in_texels", 20, LEVEL, GRIDS, OF(F32), MIPMAPPED | IN_TEXELS | PLACE_TEXELS, 0},
    {"gradient_axes", 10, GRADIENT, GRIDS, OF(F32), SHOWING_LEVELS | ALONG_AXES, LEVEL_ERROR},
    {"gradient", 10, GRADIENT, GRIDS, OF(F32), SHOWING_LEVELS, LEVEL_ERROR},
    {"gradient_biased", 10, GRADIENT, GRIDS, OF(F32), SHOWING_LEVELS | BIASED | FILTERED,
     LEVEL_ERROR},
    {"gradient_cube", 10, GRADIENT, CUBIC, OF(F32), SHOWING_LEVELS, LEVEL_ERROR},
    {"gather", 50, GATHER, OF(PLANE) | OF(PLANES), ANY, 0, 0},
    {"gather_srgb", 10, GATHER, OF(PLANE), OF(U8), SRGB, 0},
    {"gather_offset", 10, GATHER, OF(PLANE) | OF(PLANES), OF(F32), OFFSET | FILTERED, 0},
    {"gather_cube", 10, GATHER, CUBIC, OF(F32), 0, 0},
    {"gather_seamless", 10, GATHER, CUBIC, OF(F32), SEAMLESS | FILTERED, 0},
    {"view", 40, LEVEL, ARRAYS, CLASSIC, MIPMAPPED | VIEWED, 0},
    {"view_queried", 20, QUERY, ARRAYS, CLASSIC, MIPMAPPED | VIEWED, 0},
    {"query", 60, QUERY, ARRAYS | OF(PITCHED) | OF(LINEAR), CLASSIC, 0, 0},
    {"query_levels", 30, QUERY, ARRAYS, OF(F32), MIPMAPPED, 0},
    {"surface_load", 60, SURFACE_LOAD, ARRAYS, CLASSIC, 0, 0},
    {"surface_load_mismatched", 60, SURFACE_LOAD, GRIDS, CLASSIC, MISMATCHED, 0},
    {"surface_store", 60, SURFACE_STORE, ARRAYS, CLASSIC, 0, 0},
    {"surface_store_mismatched", 60, SURFACE_STORE, GRIDS, CLASSIC, MISMATCHED, 0},
    {"surface_formatted", 60, SURFACE_FORMATTED_STORE, OF(ROW) | OF(PLANE) | OF(VOLUME),
     CLASSIC | FRACTIONS, 0, 0},
    {"surface_reduce", 60, SURFACE_REDUCE, OF(ROW) | OF(PLANE) | OF(VOLUME), OF(U32) | OF(S32), 0,
     0},
    {"surface_query", 30, SURFACE_QUERY, ARRAYS, CLASSIC, 0, 0},
};
const size_t case_group_count = sizeof case_groups / sizeof *case_groups;
