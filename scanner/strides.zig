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

pub const Survey = struct { lines: usize = 0, is_ascii: bool = true };

pub fn survey(data: []const u8) Survey {
    var found = Survey{};
    var rest = data;
    var joined = all(0);
    // A byte can count to 255.
    while (rest.len >= 128 * size) : (rest = rest[128 * size ..]) {
        var counts = all(0);
        for (0..128) |step| {
            // The processor's own guesses stop at each page.
            @prefetch(rest.ptr + step * size + 4096, .{});
            const stride = strideAt(rest[0 .. 128 * size], step * size);
            counts -%= @select(u8, stride == all('\n'), all(255), all(0));
            joined |= stride;
        }
        found.lines += @reduce(.Add, @as(@Vector(size, u16), counts));
    }
    found.is_ascii = std.ascii.isAscii(@reduce(.Or, joined));
    for (rest) |byte| {
        found.lines += @intFromBool(byte == '\n');
        found.is_ascii &= std.ascii.isAscii(byte);
    }
    return found;
}
