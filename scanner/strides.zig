//! Three searches that look at 32 bytes in one step, since every line needs them.

const std = @import("std");

pub const size = 32;
const Stride = @Vector(size, u8);

inline fn strideAt(data: []const u8, start: usize) Stride {
    return data[start..][0..size].*;
}

inline fn all(byte: u8) Stride {
    return @splat(byte);
}

/// The place of the first true, or `size`.
inline fn first(matches: @Vector(size, bool)) usize {
    return @ctz(@as(u32, @bitCast(matches)));
}

pub inline fn findNewline(data: []const u8, start: usize) ?usize {
    var at = start;
    while (at + size <= data.len) : (at += size) {
        const found = first(strideAt(data, at) == all('\n'));
        if (found < size) return at + found;
    }
    return std.mem.findScalarPos(u8, data, at, '\n');
}

/// `padded` is the prefix, and one more stride that does not count.
pub inline fn startsWith(data: []const u8, padded: []const u8) bool {
    const prefix = padded[0 .. padded.len - size];
    if (prefix.len > size or data.len < size) return std.mem.startsWith(u8, data, prefix);
    return first(strideAt(data, 0) != strideAt(padded, 0)) >= prefix.len;
}

/// Whether the first `count` bytes are known to be digits and points.
pub inline fn areDigits(data: []const u8, count: usize) bool {
    // Between the point and the 0 there is only the slash.
    return data.len >= size and first(strideAt(data, 0) -% all('.') > all('9' - '.')) >= count;
}
