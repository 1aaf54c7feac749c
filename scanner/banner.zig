//! The line that ends a record: `*** [TYPE] [Offset = N] [ClusterId = N ProcId = N] ...`.

const std = @import("std");
const values = @import("values.zig");

pub const Banner = struct {
    kind: []const u8 = "",
    cluster_id: ?f64 = null,
    proc_id: ?f64 = null,
};

pub fn read(line: []const u8) Banner {
    var banner = Banner{};
    var rest = std.mem.cutPrefix(u8, line, "***") orelse return banner;
    skip(&rest, " ");
    var capitals: usize = 0;
    while (capitals < rest.len and std.ascii.isUpper(rest[capitals])) capitals += 1;
    if (capitals >= 4 and std.mem.startsWith(u8, rest[capitals..], " ")) {
        banner.kind = rest[0..capitals];
        rest = rest[capitals + 1 ..];
    } else if (std.mem.find(u8, rest, " RunInstanceId") != null) {
        // The epochs of versions before 23 have no word in their banner.
        banner.kind = "EPOCH";
    }
    _ = takeNumber(&rest, "Offset");
    const cluster_id = takeNumber(&rest, "ClusterId") orelse return banner;
    banner.proc_id = takeNumber(&rest, "ProcId") orelse return banner;
    banner.cluster_id = if (cluster_id >= 0) cluster_id else null;
    return banner;
}

fn skip(rest: *[]const u8, prefix: []const u8) void {
    rest.* = std.mem.cutPrefix(u8, rest.*, prefix) orelse rest.*;
}

/// Takes `key = N ` off the front of `rest`. Without the last space, N may be cut short.
fn takeNumber(rest: *[]const u8, key: []const u8) ?f64 {
    var text = std.mem.cutPrefix(u8, rest.*, key) orelse return null;
    skip(&text, " ");
    text = std.mem.cutPrefix(u8, text, "=") orelse return null;
    skip(&text, " ");
    const sign: f64 = if (std.mem.startsWith(u8, text, "-")) -1 else 1;
    skip(&text, "-");
    const digits, const after = std.mem.cutScalar(u8, text, ' ') orelse return null;
    const size = values.wholeNumber(digits) orelse return null;
    rest.* = after;
    return sign * size;
}

/// The name before the last ` = `, unless it is one that banners end with. In a banner that was
/// cut short, that belongs to the first line of the next record.
pub fn oddLastName(line: []const u8) ?[]const u8 {
    var end = line.len;
    while (end >= 3 and !std.mem.eql(u8, line[end - 3 .. end], " = ")) end -= 1;
    if (end < 3) return null;
    var start = end - 3;
    while (start > 0 and values.isNameByte(line[start - 1])) start -= 1;
    const name = line[start .. end - 3];
    for ([_][]const u8{ "CompletionDate", "CurrentTime", "Offset" }) |usual| {
        if (std.mem.eql(u8, name, usual)) return null;
    }
    return name;
}
