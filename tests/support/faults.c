#include "tests/support/faults.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/support/folders.h"
#include "tests/support/server.h"

static struct path folder, preload, file_variable;

struct opencl_faults *faults;
const char *fault_variables[3] = { preload.text, file_variable.text, SERVER_ASAN_OPTIONS ":verify_asan_link_order=0" };

void faults_open(void)
{
    char program[400];

    server_program(program, sizeof program);
    *strrchr(program, '/') = '\0';
    preload = path_of("LD_PRELOAD=%s/tests/opencl_faults.so", program);
    folder = folder_create_temporary();
    file_variable = path_of(FAULTS_FILE_VARIABLE "=%s/faults", folder.text);
    const int file = open(strchr(file_variable.text, '=') + 1, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    EXPECT(file >= 0 && ftruncate(file, sizeof *faults) == 0, "cannot create the file of faults");
    faults = mmap(NULL, sizeof *faults, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    EXPECT(faults != MAP_FAILED, "cannot map the file of faults");
    close(file);
}

void faults_close(void)
{
    folder_remove(folder.text);
}

void faults_gather_devices(int count)
{
    assert_in_range(count, 2, MOST_GATHERED);
    for (size_t i = 0; i < MOST_GATHERED; i++)
        faults->gathered[i] = 0;
    faults->awaited_devices = count;
}
