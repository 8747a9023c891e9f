/* Reading the limits of control groups of both versions, from a made-up tree. */
#include <math.h>
#include <sys/stat.h>

#include "base/control_group.h"
#include "tests/support/folders.h"

static void write_under(const char *root, const char *name, const char *text)
{
    struct path path = path_of("%s/%s", root, name);

    for (char *slash = path.text + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path.text, 0700);
    }
    file_write_text(path.text, text);
}

static void test_the_lowest_limit_along_the_parents_counts(void **state)
{
    static const struct {
        const char *name, *membership, *files[4][2];
        double memory_bytes, cores;
    } cases[] = {
        { "no limits",
          "0::/a\n",
          { { "a/memory.max", "max\n" }, { "a/cpu.max", "max 100000\n" } },
          INFINITY,
          INFINITY },
        { "version 2",
          "0::/a/b\n",
          { { "a/b/memory.max", "9000\n" }, { "a/memory.max", "4096\n" }, { "a/b/cpu.max", "150000 100000\n" } },
          4096,
          1.5 },
        { "a container that sees its group as the root",
          "0::/host/name\n",
          { { "memory.max", "512\n" } },
          512,
          INFINITY },
        { "version 1",
          "5:memory:/a\n4:cpu,cpuacct:/a\n",
          { { "memory/a/memory.limit_in_bytes", "2048\n" },
            { "cpu,cpuacct/a/cpu.cfs_quota_us", "200000\n" },
            { "cpu,cpuacct/a/cpu.cfs_period_us", "50000\n" },
            { "cpu,cpuacct/cpu.cfs_quota_us", "-1\n" } },
          2048,
          4 },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct path root = folder_create_temporary();

        write_under(root.text, "membership", cases[i].membership);
        for (size_t file = 0; file < COUNT_OF(cases[i].files) && cases[i].files[file][0]; file++)
            write_under(root.text, cases[i].files[file][0], cases[i].files[file][1]);
        const struct control_group group = control_group_read(path_of("%s/membership", root.text).text, root.text);
        folder_remove(root.text);
        EXPECT(group.memory_bytes == cases[i].memory_bytes && group.cores == cases[i].cores, "%s: %g bytes, %g cores",
               cases[i].name, group.memory_bytes, group.cores);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(test_the_lowest_limit_along_the_parents_counts) };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
