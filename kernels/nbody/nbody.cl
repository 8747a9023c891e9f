/* Gravity between all pairs of bodies, in single or (-DDOUBLE=1) double precision.
 *
 * A work-group takes a block of bodies, held in registers across the lanes of a vector or of a warp, and runs all
 * bodies past them in tiles. Each tile is summed on its own, which keeps rounding small in a large system. On a GPU
 * the group's warps hold the same block and share out the tiles, so that a few thousand bodies fill the device. */
#include "vendor.h"

#include "group_size.h"
#include "nbody/layout.h"

#if DOUBLE
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define REAL double
#else
#define REAL float
#endif

#if GPU_FAMILY
#define ITEM_BYTES GPU_ITEM_BYTES
#define WARP GPU_WARP /* Work-items across which a block lies. */
#define GROUP_WARPS (FITTED_GROUP(GPU_GROUP_WARPS * WARP) / WARP)
#define TILE 32
#define UNROLLED 8
#if !GROUP_WARPS
#error "a work-group must hold a warp"
#endif
#else
#define ITEM_BYTES VECTOR_BYTES
#define WARP 1
#define GROUP_WARPS 1
#define TILE 256
#define UNROLLED 2
#endif

#if ITEM_BYTES >> DOUBLE == 64
#define LANES 16
#elif ITEM_BYTES >> DOUBLE == 32
#define LANES 8
#elif ITEM_BYTES >> DOUBLE == 16
#define LANES 4
#else
#define LANES 2
#endif

#define BLOCK (LANES * WARP)

typedef REAL real;
typedef JOIN(REAL, 3) real3;
typedef JOIN(REAL, 4) real4; /* A position with the mass in w, or a velocity. */
typedef JOIN(REAL, LANES) reals;

union lanes {
    reals whole;
    real lane[LANES];
};

struct vectors {
    reals x, y, z, w;
};

/* What a work-item knows of its own bodies. Lanes past the last body repeat it. */
struct block {
    uint first, end;
    reals offsets; /* Of each lane's body from `first`. */
    struct vectors position, velocity;
};

struct sources {
    global const real4 *positions, *velocities;
    uint count;
    real softening_squared;
};

INLINE reals inverse_root(reals value)
{
#if GPU_FAMILY && HAS_PTX && !DOUBLE
    union lanes roots = { value };

#pragma unroll
    for (int i = 0; i < LANES; i++)
        __asm__("rsqrt.approx.ftz.f32 %0,%0;" : "+f"(roots.lane[i]));
    return roots.whole;
#elif GPU_FAMILY
    return rsqrt(value);
#elif VECTOR_BYTES > 16 && !DOUBLE
#if VECTOR_BYTES == 64
    const reals guess = __builtin_ia32_rsqrt14ps512_mask(value, value, 0xffff);
#else
    const reals guess = __builtin_ia32_rsqrtps256(value);
#endif
    /* One step of Newton's method takes the estimate to the last bit or so. */
    return guess + guess * (0.5f - (0.5f * value * guess) * guess);
#elif VECTOR_BYTES == 64
    /* The estimate has 14 bits, so three terms of the series of 1 / sqrt(1 - error) give all 53. */
    const reals guess = __builtin_ia32_rsqrt14pd512_mask(value, value, 0xff), error = 1 - (value * guess) * guess;

    return guess + (guess * error) * (0.5 + error * (0.375 + error * 0.3125));
#else
    return 1 / sqrt(value);
#endif
}

INLINE uint own_body(uint first, int lane)
{
    return first + get_local_id(0) % WARP * LANES + lane;
}

INLINE struct vectors gather(global const real4 *values, uint first, uint end)
{
    union lanes x, y, z, w;

    for (int i = 0; i < LANES; i++) {
        const real4 value = values[min(own_body(first, i), end - 1)];

        x.lane[i] = value.x;
        y.lane[i] = value.y;
        z.lane[i] = value.z;
        w.lane[i] = value.w;
    }
    return (struct vectors){ x.whole, y.whole, z.whole, w.whole };
}

INLINE struct block load_block(global const real4 *positions, uint first, uint end)
{
    union lanes offsets;

    for (int i = 0; i < LANES; i++)
        offsets.lane[i] = min(own_body(first, i), end - 1) - first;
    return (struct block){ first, min(first + BLOCK, end), offsets.whole, gather(positions, first, end) };
}

INLINE struct vectors difference(real4 source, const struct vectors *own)
{
    return (struct vectors){ source.x - own->x, source.y - own->y, source.z - own->z };
}

INLINE reals plus_square(reals sum, struct vectors vector)
{
    return sum + vector.x * vector.x + vector.y * vector.y + vector.z * vector.z;
}

/* Sums are the acceleration in x, y and z; or when measuring, the potential in x and in w the largest 1 / tau^2. */
INLINE struct vectors combine(struct vectors a, struct vectors b)
{
    return (struct vectors){ a.x + b.x, a.y + b.y, a.z + b.z, b.w > a.w ? b.w : a.w };
}

INLINE struct vectors add_source(struct vectors sums, const struct block *block, const struct sources *sources,
                                 size_t j, const bool may_be_own, const bool is_measuring)
{
    const real4 source = sources->positions[j];
    const struct vectors apart = difference(source, &block->position);
    reals inverse = inverse_root(plus_square(sources->softening_squared, apart));

    if (may_be_own)
        inverse = block->offsets == (real)(int)(j - block->first) ? (reals)0 : inverse;

    /* The mass goes in first, since 1 / s^3 alone leaves single precision at astronomical distances. */
    const reals potential = source.w * inverse, inverse_square = inverse * inverse;
    if (is_measuring) {
        const reals passing = plus_square(0, difference(sources->velocities[j], &block->velocity));
        const reals falling = potential + block->position.w * inverse;
        const reals rate = (passing > falling ? passing : falling) * inverse_square;

        sums.x += potential;
        sums.w = rate > sums.w ? rate : sums.w;
    } else {
        const reals pull = potential * inverse_square;

        sums.x += pull * apart.x;
        sums.y += pull * apart.y;
        sums.z += pull * apart.z;
    }
    return sums;
}

/* Only a tile that is short, or holds the block's own bodies, needs any checks. */
INLINE struct vectors sum_tile(const struct block *block, const struct sources *sources, uint first,
                               const bool is_measuring)
{
    const uint end = min(first + TILE, sources->count);
    struct vectors sums = { 0 };

    if (end < first + TILE || (first < block->end && block->first < end)) {
        for (uint j = first; j < end; j++)
            sums = add_source(sums, block, sources, j, true, is_measuring);
        return sums;
    }
    for (size_t run = first; run < end; run += UNROLLED) {
#pragma unroll
        for (int j = 0; j < UNROLLED; j++)
            sums = add_source(sums, block, sources, run + j, false, is_measuring);
    }
    return sums;
}

/* Every work-item of the group must call this. Only the first warp's result is whole. */
INLINE struct vectors sum_sources(const struct block *block, const struct sources *sources,
                                  local struct vectors *shares, const bool is_measuring)
{
    struct vectors sums = { 0 };

    for (uint first = get_local_id(0) / WARP * TILE; first < sources->count; first += GROUP_WARPS * TILE)
        sums = combine(sums, sum_tile(block, sources, first, is_measuring));
#if GPU_FAMILY
    shares[get_local_id(0)] = sums;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint other = get_local_id(0) + WARP; get_local_id(0) < WARP && other < GROUP_WARPS * WARP; other += WARP)
        sums = combine(sums, shares[other]);
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    return sums;
}

/* For the bodies from `first` to `end`, a block to a group: the sum of m / s over the others, and 1 / tau^2. */
kernel void nbody_measure(global const real4 *bodies, uint count, uint first, uint end, real softening_squared,
                          global real *measures)
{
    local struct vectors shares[GROUP_WARPS * WARP];
    const struct sources sources = { bodies, bodies + count, count, softening_squared };
    struct block block = load_block(bodies, first + get_group_id(0) * BLOCK, end);

    block.velocity = gather(sources.velocities, block.first, end);

    const struct vectors sums = sum_sources(&block, &sources, shares, true);
    const union lanes potentials = { sums.x }, rates = { sums.w };
    for (int i = 0; i < LANES && get_local_id(0) < WARP && own_body(block.first, i) < end; i++) {
        measures[2 * (own_body(block.first, i) - first)] = potentials.lane[i];
        measures[2 * (own_body(block.first, i) - first) + 1] = rates.lane[i];
    }
}

struct motion {
    global const real4 *from;
    global real4 *to, *velocities, *samples;
    global uint *fault;
    real dt, most;
};

/* Leapfrog's closing kick waits for the next pass, which has the forces that it needs. */
INLINE void move_body(const struct passes *passes, uint pass_in_launch, const struct motion *motion, uint body,
                      real3 acceleration)
{
    const ulong pass = passes->first + pass_in_launch;
    const real3 kick = acceleration * (motion->dt / 2);
    real4 position = motion->from[body], velocity = motion->velocities[body];

    if (!passes->is_leapfrog) {
        position.xyz += (velocity.xyz + kick) * motion->dt;
        velocity.xyz += acceleration * motion->dt;
    } else {
        if (pass > 0)
            velocity.xyz += kick;
        if (pass < passes->steps) {
            velocity.xyz += kick;
            position.xyz += velocity.xyz * motion->dt;
        }
    }
    motion->to[body] = position;
    motion->velocities[body] = velocity;
    if (passes->sample_every && pass < passes->steps && (pass + 1) % passes->sample_every == 0)
        motion->samples[((pass + 1) / passes->sample_every - passes->first_sample) * passes->body_count + body] =
            position;

    /* A NaN fails these comparisons too. The complement makes the earliest fault the largest. */
    if (!all(fabs(position.xyz) <= motion->most && fabs(velocity.xyz) <= motion->most))
        atomic_max(motion->fault, ~(((passes->since_check + pass_in_launch) * passes->body_count + body) << 1 |
                                    all(isfinite(acceleration))));
}

/* Positions go back and forth between two buffers, starting in `current`. A launch of several passes must have one
 * work-group, since only its work-items can wait for each other. */
kernel void nbody_advance(global real4 *current, global real4 *other, global real4 *velocities, struct passes passes,
                          real dt, real softening_squared, real most, global real4 *samples, global uint *fault)
{
    local struct vectors shares[GROUP_WARPS * WARP];

    for (uint pass = 0; pass < passes.count; pass++) {
        const struct motion motion = {
            pass % 2 ? other : current, pass % 2 ? current : other, velocities, samples, fault, dt, most
        };
        const struct sources sources = { motion.from, 0, passes.body_count, softening_squared };

        for (uint first = passes.first_body + get_group_id(0) * BLOCK; first < passes.end_body;
             first += get_num_groups(0) * BLOCK) {
            const struct block block = load_block(motion.from, first, passes.end_body);
            const struct vectors sums = sum_sources(&block, &sources, shares, false);
            const union lanes x = { sums.x }, y = { sums.y }, z = { sums.z };

            for (int i = 0; i < LANES && get_local_id(0) < WARP && own_body(first, i) < block.end; i++)
                move_body(&passes, pass, &motion, own_body(first, i), (real3)(x.lane[i], y.lane[i], z.lane[i]));
#if GPU_FAMILY
            barrier(CLK_GLOBAL_MEM_FENCE);
#endif
        }
    }
}
