//! Searches that look at 32 bytes in one step, since every line needs them.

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

pub inline fn commonPrefix(one: *const [2 * size]u8, other: *const [2 * size]u8) usize {
    const length = first(strideAt(one, 0) != strideAt(other, 0));
    return if (length < size) length else size + first(strideAt(one, size) != strideAt(other, size));
}

/// Points count as digits. It is less than `size`.
pub inline fn leadingDigits(data: *const [size]u8) usize {
    // Between the point and the 0 there is only the slash.
    return @min(first(strideAt(data, 0) -% all('.') > all('9' - '.')), size - 1);
}
