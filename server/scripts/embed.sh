#!/bin/sh
# Prints a C file that embeds each named file under its path; see base/embedded.h.
set -eu
echo '#include "base/embedded.h"'
number=0
for path; do
    number=$((number + 1))
    # The checksum makes this file change with the content, which the compiler never sees.
    printf '/* %s */\nextern const char embedded_%d[];\n' "$(cksum <"$path")" $number
    printf '__asm__(".pushsection .rodata\\nembedded_%d: .incbin \\"%s\\"\\n.byte 0\\n.popsection");\n' $number "$path"
done
echo 'const struct embedded_file embedded_files[] = {'
number=0
for path; do
    number=$((number + 1))
    printf '    { "%s", embedded_%d, %d },\n' "$path" $number "$(wc -c <"$path")"
done
echo '    { 0 },'
echo '};'
