/* Regular expressions as JSON Schema writes them, run by the C library's POSIX matcher. */
#pragma once

enum pattern_result {
    PATTERN_FOUND,
    PATTERN_ABSENT,
    PATTERN_UNSUPPORTED, /* Look-around, back references, Unicode classes, or bad syntax. */
};

enum pattern_result pattern_search(const char *pattern, const char *text);
