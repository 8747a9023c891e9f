#include "report/formats.h"

#include <strings.h>

#include "report/columns.h"
#include "report/writer.h"

#define FORMAT_NAME(constant, name, media_type, writer) name,
const char *const format_names[FORMAT_COUNT + 1] = { FORMATS(FORMAT_NAME) };

const char *format_media_type(enum result_format format)
{
#define FORMAT_MEDIA_TYPE(constant, name, media_type, writer) media_type,
    static const char *const media_types[] = { FORMATS(FORMAT_MEDIA_TYPE) };

    return media_types[format];
}

const struct writer no_writer = { 0 };

const struct writer *format_writer(enum result_format format)
{
#define FORMAT_WRITER(constant, name, media_type, writer) &(writer),
    static const struct writer *const writers[] = { FORMATS(FORMAT_WRITER) };

    return writers[format];
}

enum result_format format_find(const char *name)
{
    enum result_format format = FORMAT_JSON;

    while (name && format < FORMAT_COUNT && strcasecmp(name, format_names[format]) != 0)
        format++;
    return format;
}

static bool choose_format(const char *name, const struct output_offer *offer, enum result_format *format,
                          struct error *err)
{
    struct bytes choices = { 0 };

    *format = format_find(name);
    if (offer->formats & FORMAT_BIT(*format))
        return true;
    for (enum result_format each = FORMAT_JSON; each < FORMAT_COUNT; each++)
        if (offer->formats & FORMAT_BIT(each))
            bytes_printf(&choices, "%s%s", choices.size ? ", " : "", format_names[each]);
    if (*format < FORMAT_COUNT && offer->reasons[*format])
        bytes_printf(&choices, "; %s %s", format_names[*format], offer->reasons[*format]);
    error_fill(err, ERROR_INVALID, "", "format is \"%.40s\"; here it must be one of %s", name, bytes_text(&choices));
    bytes_free(&choices);
    return false;
}

bool output_choose(const struct output_request *asked, const struct output_offer *offer, struct output *output,
                   struct error *err)
{
    const char *table_parameter = asked->columns ? "columns" : asked->header ? "header" : NULL;

    *output = (struct output){ .limits = asked->limits,
                               .has_header = asked->header && strcasecmp(asked->header, "true") == 0 };
    if (!choose_format(asked->format, offer, &output->format, err))
        return false;
    if (!table_parameter)
        return true;
    if (output->format != FORMAT_TSV)
        return error_set(err, ERROR_INVALID, "%s goes with format tsv, and this is %s", table_parameter,
                         format_names[output->format]);
    if (!offer->has_columns)
        return error_set(err, ERROR_INVALID, "%s is for tables of traced alignments; this result's table is fixed",
                         table_parameter);
    if (asked->header && !output->has_header && strcasecmp(asked->header, "false") != 0)
        return error_set(err, ERROR_INVALID, "header is \"%.40s\"; it must be true or false", asked->header);
    return !asked->columns || columns_parse(asked->columns, output, err);
}
