//! What a value is, as far as its text alone shows it.

const std = @import("std");
const Column = @import("column.zig").Column;
const isWord = std.ascii.eqlIgnoreCase;

pub fn isMissing(value: []const u8) bool {
    return isWord(value, "undefined") or isWord(value, "error");
}

fn isQuoted(value: []const u8) bool {
    return value.len >= 2 and value[0] == '"' and value[value.len - 1] == '"';
}

/// An open string, or an assignment outside a nested ad, which may be the next record's first line.
pub fn mayBeCut(value: []const u8) bool {
    if (value.len == 0 or (value[0] == '[' and value[value.len - 1] == ']')) return false;
    if (value[0] == '"' and !isQuoted(value)) return true;
    var searched: usize = 1;
    while (std.mem.findScalarPos(u8, value[0 .. value.len - 1], searched, '=')) |at| : (searched = at + 1) {
        if (value[at - 1] == ' ' and value[at + 1] == ' ') return true;
    }
    return false;
}

pub fn number(value: []const u8) ?f64 {
    if (wholeNumber(std.mem.cutSuffix(u8, value, ".0") orelse value)) |whole| return whole;
    if (isWord(value, "true")) return 1;
    if (isWord(value, "false")) return 0;
    // $$() substitution leaves numbers as strings: MATCH_EXP_JOB_GLIDEIN_Cpus = "8".
    const digits = if (isQuoted(value)) value[1 .. value.len - 1] else value;
    // The library would also read words such as nan, which are attribute names here.
    for (digits) |byte| switch (byte) {
        '0'...'9', '+', '-', '.', 'e', 'E' => {},
        else => return null,
    };
    return std.fmt.parseFloat(f64, digits) catch null;
}

/// Up to 15 digits, which a double holds exactly.
pub fn wholeNumber(digits: []const u8) ?f64 {
    if (digits.len == 0 or digits.len > 15) return null;
    var whole: i64 = 0;
    for (digits) |byte| {
        if (!std.ascii.isDigit(byte)) return null;
        whole = whole *% 10 +% (byte - '0');
    }
    return @floatFromInt(whole);
}

/// Writes a string without its quotes. Writes nothing, and returns false, for any other value.
pub fn writeString(value: []const u8, column: *Column) !bool {
    if (!isQuoted(value)) return false;
    var inner = value[1 .. value.len - 1];
    // The old syntax has one escape, \", so any other inner quote makes an expression.
    var searched: usize = 0;
    while (std.mem.findScalarPos(u8, inner, searched, '"')) |quote| : (searched = quote + 1) {
        if (quote == 0 or inner[quote - 1] != '\\') return false;
    }
    while (searched > 0) {
        const quote = std.mem.findScalar(u8, inner, '"') orelse break;
        try column.write(inner[0 .. quote - 1]);
        try column.write("\"");
        inner = inner[quote + 1 ..];
    }
    try column.write(inner);
    return true;
}

pub fn isNameByte(byte: u8) bool {
    return std.ascii.isAlphanumeric(byte) or byte == '_';
}

/// Takes the next word that could be an attribute's name off the front of `rest`.
pub fn nextWord(rest: *[]const u8) ?[]const u8 {
    const text = rest.*;
    var start: usize = 0;
    while (start < text.len and !std.ascii.isAlphabetic(text[start]) and text[start] != '_') start += 1;
    var end = start;
    while (end < text.len and isNameByte(text[end])) end += 1;
    rest.* = text[end..];
    return if (end > start) text[start..end] else null;
}

/// Words without which a value cannot hold a secret.
pub const Hints = struct {
    words: std.ArrayList([]const u8) = .empty,
    starts_a_word: [4096]bool = @splat(false),

    /// The lowest three bytes, without regard to case, as a place in that table.
    inline fn place(bytes: u32) u12 {
        return @truncate(((bytes | 0x202020) *% 0x3779B100) >> 20);
    }

    pub fn add(self: *Hints, memory: std.mem.Allocator, word: []const u8) !void {
        try self.words.append(memory, try memory.dupe(u8, word));
        self.starts_a_word[place(std.mem.readInt(u24, word[0..3], .little))] = true;
    }

    pub fn areIn(self: *const Hints, value: []const u8) bool {
        var rest = value;
        while (rest.len >= 3) : (rest = rest[1..]) {
            while (rest.len >= 8 and !self.mayStartIn(rest[0..8])) rest = rest[5..];
            if (!self.starts_a_word[place(std.mem.readInt(u24, rest[0..3], .little))]) continue;
            for (self.words.items) |word| {
                if (word[0] | 0x20 == rest[0] | 0x20 and std.ascii.startsWithIgnoreCase(rest, word)) return true;
            }
        }
        return false;
    }

    /// At any of the first five bytes.
    inline fn mayStartIn(self: *const Hints, bytes: *const [8]u8) bool {
        var found: u1 = 0;
        inline for (0..5) |start| {
            found |= @intFromBool(self.starts_a_word[place(std.mem.readInt(u32, bytes[start..][0..4], .little))]);
        }
        return found == 1;
    }
};
