/* Forms as clients write them, cut anywhere. */
#include <stdlib.h>

#include "tests/support/random.h"
#include "tests/support/reading.h"
#include "tests/support/testing.h"

#define TYPE "multipart/form-data; boundary=cut"
#define DISPOSITION "--cut\r\nContent-Disposition: form-data; "
#define PLAIN DISPOSITION "name=\"a\"\r\n\r\n1\r\n"
#define END "--cut--\r\n"

static const struct {
    const char *type, *body, *wanted;
} cases[] = {
    { TYPE, PLAIN DISPOSITION "name=\"b\"; filename=\"b.fa\"\r\n\r\n>b\r\nAC\r\n\r\n" END, "[a|1][b*|>b\r\nAC\r\n]" },
    /* .NET, Apache HttpClient, and a browser's empty file control. */
    { "multipart/form-data; boundary=\"cut\"",
      "--cut\r\nContent-Type: text/plain; charset=utf-8\r\nContent-Disposition: form-data; name=a; filename=a.fa; "
      "filename*=utf-8''a.fa\r\n\r\n1\r\n" END,
      "[a*|1]" },
    { TYPE "; charset=ISO-8859-1", DISPOSITION "name=\"a\"\r\nContent-Transfer-Encoding: 8bit\r\n\r\n1\r\n" END,
      "[a|1]" },
    { TYPE, DISPOSITION "name=\"a\"; filename=\"\"\r\n\r\n\r\n" END, "[a|]" },
    /* What else the RFCs allow, and forms typed by hand. */
    { "Multipart/Form-Data;charset=\"a;boundary=b\";BOUNDARY = cut ", PLAIN END, "[a|1]" },
    { "multipart/form-data; boundary=\"c: t\"", "--c: t\r\nContent-Disposition: form-data; name=a\r\n\r\n1\r\n--c: t--",
      "[a|1]" },
    { TYPE, "A preamble\r\n" PLAIN END "An epilogue\r\n" PLAIN, "[a|1]" },
    { TYPE, "--cut \t\r\ncontent-disposition:FORM-DATA;\r\n\tNAME = \"a\"\r\n\r\n1\r\n" END, "[a|1]" },
    { TYPE, DISPOSITION "filename=\"x\\\";name=b\"; name=\"a\"\r\n\r\n1\r\n" END, "[a*|1]" },
    { TYPE, DISPOSITION "filename=\"C:\\x\\\"; name=\"a\"\r\n\r\n1\r\n" END, "[a*|1]" },
    { TYPE, DISPOSITION "name=a\r\n\r\n" PLAIN END, "[a|][a|1]" },
    { TYPE, DISPOSITION "name=a\r\n\r\n\r\r\n--cu\r\nx--cut\r\r\n" END, "[a|\r\r\n--cu\r\nx--cut\r]" },
    { TYPE, "--cut\nContent-Disposition: form-data; name=a\n\n1\n--cut--", "[a|1]" },
    /* Faults. */
    { "multipart/form-data; xboundary=cut", PLAIN END, "unreadable: the form's Content-Type names no usable boundary" },
    { TYPE, PLAIN "--cut-", "unreadable: the form is cut off: its closing boundary is missing" },
    { TYPE, PLAIN, "unreadable: the form is cut off: its closing boundary is missing" },
    { TYPE, END, "unreadable: the form has no part that starts with its boundary" },
    { TYPE, PLAIN "--cutlery\r\n" END, "unreadable: the form's parts do not follow its boundary" },
    { TYPE, DISPOSITION "filename=a\r\n\r\n1\r\n" END,
      "unreadable: a part of the form has no name=\"...\" in its Content-Disposition" },
    { TYPE, DISPOSITION "name=a\r\nContent-Transfer-Encoding: base64\r\n\r\nQUNH\r\n" END,
      "unreadable: the form's part \"a\" has Content-Transfer-Encoding base64; send its bytes as they are" },
};

static void expect_form(const char *type, const char *body, size_t chunk, const char *wanted)
{
    struct bytes outcome = form_outcome(type, text_view_of(body), chunk);

    EXPECT(strcmp(bytes_text(&outcome), wanted) == 0, "for %.300s in chunks of %zu\nwanted %.300s\ngot %.300s", body,
           chunk, wanted, bytes_text(&outcome));
    bytes_free(&outcome);
}

static void test_cases_at_every_cut(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        for (size_t chunk = 1; chunk <= strlen(cases[i].body); chunk++)
            expect_form(cases[i].type, cases[i].body, chunk, cases[i].wanted);
}

/* The delimiter meets the end of the parser's window at every offset. */
static void test_long_content_comes_out_as_it_went_in(void **state)
{
    struct random random = { 3 };

    (void)state;
    for (size_t length = 16300; length < 16400; length++) {
        char *content = random_letters(&random, "\r\n--cu", length);
        struct bytes body = { 0 }, wanted = { 0 };

        bytes_printf(&body, DISPOSITION "name=b\r\n\r\n%s\r\n" PLAIN END, content);
        bytes_printf(&wanted, "[b|%s][a|1]", content);
        expect_form(TYPE, bytes_text(&body), SIZE_MAX, bytes_text(&wanted));
        bytes_free(&body);
        bytes_free(&wanted);
        free(content);
    }
}

static void test_headers_are_bounded(void **state)
{
    struct bytes body = { 0 };

    (void)state;
    bytes_printf(&body, DISPOSITION "name=a; x=%09000d\r\n\r\n1\r\n" END, 0);
    expect_form(TYPE, bytes_text(&body), 100, "unreadable: a part of the form has more than 8192 bytes of headers");
    bytes_free(&body);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_cases_at_every_cut),
        cmocka_unit_test(test_long_content_comes_out_as_it_went_in),
        cmocka_unit_test(test_headers_are_bounded),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
