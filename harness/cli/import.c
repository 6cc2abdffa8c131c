#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/command.h"
#include "os/driver.h"

static bool check_out(const char *capture, const char *out, struct error *err)
{
    if (!out || !*out || text_equal(out, "-"))
        return bad_input(err, "import needs --out FILE, such as --out bug.trace.jsonl");
    if (is_same_file(capture, out))
        return bad_input(err, "%s: --out is the capture itself; give the trace another name", out);
    return !file_is_folder(out) ||
           bad_input(err, "%s: this is a folder, and --out needs the name of a file", out);
}

/* The driver does the whole import, so that no frame has to cross a pipe. */
static enum status import(const struct args *args, struct error *err)
{
    const char *capture = args->operands.items[0];
    const char *out = args_value(args, "out");
    const char *path = check_out(capture, out, err)
                           ? driver_path(args->arena, "import", "libpcap-dev", err)
                           : NULL;

    if (!path)
        return err->status;
    execl(path, path, capture, out, args_has(args, "json") ? "json" : "text",
          args_has(args, "check") ? "check" : "write", (char *)NULL);
    (void)bad_surroundings(err, "%s: cannot run it: %s", path, strerror(errno));
    return err->status;
}

const struct command import_command = {
    .name = "import",
    .operands = "CAPTURE",
    .summary = "Turn the VNC and RDP in a pcap or pcapng file into a trace, and judge it",
    .example = "deskproof import gateway.pcap.gz --out gateway.trace.jsonl --check",
    .options =
        (const struct option_spec[]){
            { "out", "FILE", "where the trace goes; compressed if it ends in .zst" },
            { "json", NULL, "print the connections and the findings as JSON" },
            { "check", NULL, "exit 1 if there are findings" },
            { 0 },
        },
    .run = import,
};
