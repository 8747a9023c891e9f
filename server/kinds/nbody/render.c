/* Writes an N-body result. The cursor's item is 0 for the bodies and then the sample plus one; its part is a body. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text_out.h"
#include "kinds/nbody/task.h"

/* Enough to read back the same value. */
static int digits_of(const struct nbody_system *system)
{
    return system->is_double ? 17 : 9;
}

/* A number that someone typed comes back as it was: 0.1, not 0.10000000000000001. */
static void write_as_given(double value, struct bytes *out)
{
    char text[32];

    snprintf(text, sizeof text, "%.15g", value);
    if (strtod(text, NULL) == value)
        bytes_append_text(out, text);
    else
        json_write_real(out, value, 17);
}

/* `slot` counts groups of four reals. */
static void write_vector(const struct nbody_system *system, const void *reals, size_t slot, char separator,
                         struct bytes *out)
{
    for (size_t axis = 0; axis < 3; axis++) {
        if (axis)
            bytes_append_byte(out, (uint8_t)separator);
        json_write_real(out, nbody_real_at(system, reals, 4 * slot + axis), digits_of(system));
    }
}

static void write_collision_time(const struct nbody_system *system, double inverse_squared, const char *never,
                                 struct bytes *out)
{
    if (inverse_squared > 0)
        json_write_real(out, 1 / sqrt(inverse_squared), digits_of(system));
    else
        bytes_append_text(out, never);
}

/* What stands around a body's four fields. */
struct body_style {
    const char *before_mass, *before_position, *before_velocity, *before_collision_time, *never, *end;
    char separator;
};

static void write_body(const struct nbody_task *job, const struct nbody_state *state, size_t body,
                       const struct body_style *style, struct bytes *out)
{
    const struct nbody_system *system = &job->system;

    bytes_append_text(out, style->before_mass);
    write_as_given(job->masses[body], out);
    bytes_append_text(out, style->before_position);
    write_vector(system, state->snapshot, body, style->separator, out);
    bytes_append_text(out, style->before_velocity);
    write_vector(system, state->snapshot, system->count + body, style->separator, out);
    bytes_append_text(out, style->before_collision_time);
    write_collision_time(system, state->measures[body].inverse_tau_squared, style->never, out);
    bytes_append_text(out, style->end);
}

static void write_summary(const struct nbody_system *system, const struct nbody_state *state, struct bytes *out)
{
    double soonest = 0;

    for (size_t body = 0; body < system->count; body++)
        soonest = MAX(soonest, state->measures[body].inverse_tau_squared);
    bytes_append_text(out, "],\"energy\":{\"initial\":");
    json_write_real(out, state->initial_energy, digits_of(system));
    bytes_append_text(out, ",\"final\":");
    json_write_real(out, state->final_energy, digits_of(system));
    bytes_append_text(out, "},\"collision_time\":");
    write_collision_time(system, soonest, "null", out);
    bytes_append_text(out, ",\"trajectory\":[");
}

static void write_sampled_position(const struct nbody_system *system, const struct nbody_state *state, uint64_t sample,
                                   size_t body, struct bytes *out)
{
    const uint64_t step = sample * system->sample_every, index = sample * system->count + body;

    bytes_append_text(out, index ? "," : "");
    if (body == 0) {
        bytes_append_text(out, "{\"step\":");
        bytes_append_integer(out, (int64_t)step);
        bytes_append_text(out, ",\"time\":");
        json_write_real(out, step ? (double)step * system->dt : 0, 15);
        bytes_append_text(out, ",\"positions\":[");
    }
    bytes_append_byte(out, '[');
    write_vector(system, state->trajectory.data, index, ',', out);
    bytes_append_text(out, body + 1 == system->count ? "]]}" : "]");
}

static void write_json_body(const struct nbody_task *job, const struct nbody_state *state, size_t body,
                            struct bytes *out)
{
    static const struct body_style style = {
        "{\"mass\":", ",\"position\":[", "],\"velocity\":[", "],\"collision_time\":", "null", "}", ',',
    };
    const struct nbody_system *system = &job->system;

    bytes_append_text(out, body ? "," : "{\"bodies\":[");
    write_body(job, state, body, &style, out);
    if (body + 1 == system->count)
        write_summary(system, state, out);
}

static void write_tsv_body(const struct nbody_task *job, const struct nbody_state *state, size_t body,
                           struct bytes *out)
{
    static const struct body_style style = { "", "\t", "\t", "\t", "NA", "\n", '\t' };

    if (body == 0)
        bytes_append_text(out, "mass\tx\ty\tz\tvx\tvy\tvz\tcollision_time\n");
    write_body(job, state, body, &style, out);
}

void nbody_render(const struct task *task, const void *state, enum result_format format, struct render_cursor *cursor,
                  struct bytes *out)
{
    const struct nbody_task *job = (const struct nbody_task *)task;
    const bool is_json = format == FORMAT_JSON;
    const uint64_t items = 1 + (is_json ? nbody_sample_count(&job->system) : 0);

    while (cursor->item < items && out->size < RENDER_CHUNK_BYTES) {
        if (cursor->item == 0)
            (is_json ? write_json_body : write_tsv_body)(job, state, cursor->part, out);
        else
            write_sampled_position(&job->system, state, cursor->item - 1, cursor->part, out);
        if (++cursor->part == job->system.count)
            *cursor = (struct render_cursor){ .item = cursor->item + 1 };
    }
    cursor->is_done = cursor->item == items;
    if (cursor->is_done && is_json)
        bytes_append_text(out, "]}");
}
