#include "device/program.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/bytes.h"
#include "base/embedded.h"
#include "base/log.h"
#include "device/compiler.h"

#define MOST_INCLUDE_DEPTH 8
#define POCL_SMALL_GRID 65535

struct launch_gate {
    struct launch_gate *next;
    char function[64];
    pthread_mutex_t turnstile; /* Held by a launch that waits, so that later ones cannot starve it. */
    pthread_mutex_t lock;
    pthread_cond_t emptied;
    size_t inside, global_size;
    struct bytes launched_forms; /* Of size_t, from form_of(). */
};

struct program {
    struct program *next;
    pthread_mutex_t lock; /* Held while building. */
    cl_program handle;
    struct launch_gate *gates;
    char key[];
};

/* Appends a file of kernels/ with its includes spliced in, since a driver can only include from a disk. */
static bool append_source(struct bytes *source, const char *name, unsigned depth, struct error *err)
{
    char path[160], included[128];

    snprintf(path, sizeof path, "kernels/%s", name);
    const struct embedded_file *file = embedded_find(path);
    if (!file || depth > MOST_INCLUDE_DEPTH)
        return error_set(err, ERROR_INTERNAL, "%s is missing or includes itself", path);

    bytes_printf(source, "#line 1 \"%s\"\n", path);
    unsigned number = 1;
    for (const char *line = file->data; *line; number++) {
        const size_t length = strcspn(line, "\n");

        if (*line == '#' && sscanf(line, "#include \"%127[^\"]\"", included) == 1) {
            if (!append_source(source, included, depth + 1, err))
                return false;
            bytes_printf(source, "#line %u \"%s\"", number + 1, path);
        } else {
            bytes_append(source, line, length);
        }
        bytes_append_byte(source, '\n');
        line += length + (line[length] == '\n');
    }
    return bytes_check(source, err);
}

static void log_build_failure(const struct open_device *device, cl_program handle, const char *key)
{
    struct bytes text = { 0 };
    size_t size = 0;

    clGetProgramBuildInfo(handle, device->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    void *room = bytes_extend(&text, size);
    if (room && clGetProgramBuildInfo(handle, device->id, CL_PROGRAM_BUILD_LOG, size, room, NULL) == CL_SUCCESS)
        log_error("%s does not build on %s: %s", key, device->device.name, bytes_text(&text));
    bytes_free(&text);
}

static bool build(struct open_device *device, struct program *program, const char *file, const char *options,
                  struct error *err)
{
    struct bytes source = { 0 }, all_options = { 0 };
    cl_program handle = NULL;
    cl_int status;

    bytes_printf(&all_options, "-cl-std=CL1.2 -w -DVECTOR_BYTES=%u -DHAS_PTX=%d -DHAS_DPX=%d %s",
                 device->device.vector_bytes, device->device.has_ptx, device->device.has_dpx, options);
    if ((device->is_pocl && !compiler_secure_room(err)) || !append_source(&source, file, 0, err))
        goto out;
    /* Other builds stay the same for every size, in the driver's cache. */
    if (strstr(bytes_text(&source), "MAX_GROUP_SIZE"))
        bytes_printf(&all_options, " -DMAX_GROUP_SIZE=%zu", device->device.max_group_size);
    if (!bytes_check(&all_options, err))
        goto out;
    handle = clCreateProgramWithSource(device->context, 1, &(const char *){ (const char *)source.data }, &source.size,
                                       &status);
    if (!opencl_check(status, "clCreateProgramWithSource", err))
        goto out;
    compiler_enter();
    status = clBuildProgram(handle, 1, &device->id, bytes_text(&all_options), NULL, NULL);
    compiler_leave();
    if (opencl_check(status, "clBuildProgram", err)) {
        program->handle = handle;
    } else {
        if (!device->is_pocl || compiler_secure_room(err))
            log_build_failure(device, handle, program->key);
        clReleaseProgram(handle);
    }
out:
    bytes_free(&source);
    bytes_free(&all_options);
    return program->handle != NULL;
}

struct program *program_get(struct open_device *device, const char *file, const char *options, struct error *err)
{
    char key[512];

    snprintf(key, sizeof key, "%s %s", file, options);
    pthread_mutex_lock(&device->lock);
    struct program *program = device->programs;
    while (program && strcmp(program->key, key) != 0)
        program = program->next;
    if (!program && (program = allocate(1, sizeof *program + strlen(key) + 1, err))) {
        memcpy(program->key, key, strlen(key) + 1);
        pthread_mutex_init(&program->lock, NULL);
        program->next = device->programs;
        device->programs = program;
    }
    pthread_mutex_unlock(&device->lock);
    if (!program)
        return NULL;

    pthread_mutex_lock(&program->lock);
    const bool ok = program->handle || build(device, program, file, options, err);
    pthread_mutex_unlock(&program->lock);
    return ok ? program : NULL;
}

cl_program program_handle(const struct program *program)
{
    return program->handle;
}

void programs_destroy(struct open_device *device)
{
    while (device->programs) {
        struct program *program = device->programs;

        device->programs = program->next;
        for (struct launch_gate *gate = program->gates, *next; gate; gate = next) {
            next = gate->next;
            bytes_free(&gate->launched_forms);
            free(gate);
        }
        if (program->handle)
            clReleaseProgram(program->handle);
        free(program);
    }
}

struct launch_gate *program_gate(struct program *program, const char *function, struct error *err)
{
    pthread_mutex_lock(&program->lock);
    struct launch_gate *gate = program->gates;
    while (gate && strncmp(gate->function, function, sizeof gate->function - 1) != 0)
        gate = gate->next;
    if (!gate && (gate = allocate(1, sizeof *gate, err))) {
        snprintf(gate->function, sizeof gate->function, "%s", function);
        pthread_mutex_init(&gate->turnstile, NULL);
        pthread_mutex_init(&gate->lock, NULL);
        pthread_cond_init(&gate->emptied, NULL);
        gate->next = program->gates;
        program->gates = gate;
    }
    pthread_mutex_unlock(&program->lock);
    return gate;
}

/* Sizes must be equal, not merely no larger: a launch that has entered may not have reached POCL yet. */
void launch_gate_enter(struct launch_gate *gate, size_t global_size)
{
    pthread_mutex_lock(&gate->turnstile);
    pthread_mutex_lock(&gate->lock);
    while (gate->inside && global_size != gate->global_size)
        pthread_cond_wait(&gate->emptied, &gate->lock);
    gate->inside++;
    gate->global_size = global_size;
    pthread_mutex_unlock(&gate->lock);
    pthread_mutex_unlock(&gate->turnstile);
}

void launch_gate_leave(struct launch_gate *gate)
{
    pthread_mutex_lock(&gate->lock);
    if (--gate->inside == 0)
        pthread_cond_signal(&gate->emptied);
    pthread_mutex_unlock(&gate->lock);
}

static size_t form_of(size_t global_size, size_t group_size)
{
    return 2 * group_size + (global_size < POCL_SMALL_GRID);
}

bool launch_gate_is_compiled(struct launch_gate *gate, size_t global_size, size_t group_size)
{
    bool is_found = false;

    pthread_mutex_lock(&gate->lock);
    for (size_t i = 0; i < BYTES_COUNT(&gate->launched_forms, size_t); i++)
        is_found |= BYTES_ITEMS(&gate->launched_forms, size_t)[i] == form_of(global_size, group_size);
    pthread_mutex_unlock(&gate->lock);
    return is_found;
}

void launch_gate_set_compiled(struct launch_gate *gate, size_t global_size, size_t group_size)
{
    const size_t form = form_of(global_size, group_size);

    pthread_mutex_lock(&gate->lock);
    bytes_append(&gate->launched_forms, &form, sizeof form);
    pthread_mutex_unlock(&gate->lock);
}
