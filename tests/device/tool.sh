#!/bin/sh
# A stand-in for bisheng and ld.lld. It logs its arguments, and writes its inputs, joined, to its output.
{ printf '%s\t' "${0##*/}" "$@"; echo; } >> "$FAKE_TOOL_LOG"
if [ "${0##*/}" = "$FAKE_TOOL_FAIL" ]; then
    echo "error: the tool's own words" >&2
    exit 3
fi
for output; do :; done
for word; do
    case $word in "$output") ;; *.cce | *.o) cat "$word" >> "$output" ;; esac
done
