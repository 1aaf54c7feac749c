//! The names that a scanner has met. Python says once what each of them means.

const std = @import("std");
const strides = @import("strides.zig");
const allocator = @import("column.zig").allocator;

/// The same numbers as `Role` in syntax.py.
pub const Role = enum(u8) { attribute, banner, ignored, malformed, dropped, copied_from_machine };

/// All spellings of one name.
pub const Attribute = struct {
    lower_case: []const u8,
    /// The latest record that had it, and which of its lines has the last word.
    record: usize = 0,
    line: usize = 0,
    is_mentioned: bool = false,
};

/// How often names broke each of the two orders in which HTCondor sorts them.
pub const Falls = packed struct(u64) {
    by_alphabet: u32 = 0,
    by_length: u32 = 0,

    pub inline fn plus(self: Falls, more: Falls) Falls {
        return @bitCast(@as(u64, @bitCast(self)) +% @as(u64, @bitCast(more)));
    }
};

pub const Name = struct {
    text: []const u8,
    /// `Name = ` as the schedd writes it, and then zeros.
    head: [2 * strides.size]u8 = @splat(0),
    attribute: *Attribute,
    role: ?Role = null,
    last_block: usize = 0,
    /// The same, if nothing but its value needs a look for the rest of that block.
    usual_in_block: usize = 0,
    /// The latest value in that block that held no hint. Many values repeat.
    plain_value: []const u8 = "",
    /// Records are much alike, so the name that came next last time will probably do so again.
    next: ?*Name = null,
    falls_to_next: Falls = .{},

    pub fn hasHead(self: *const Name) bool {
        return self.text.len + " = ".len <= self.head.len;
    }

    pub fn fallsTo(self: *Name, next: *Name) Falls {
        if (self.next != next) {
            // Some versions regard case.
            const is_earlier = std.mem.lessThan(u8, next.text, self.text) and
                std.mem.lessThan(u8, next.attribute.lower_case, self.attribute.lower_case);
            const is_shorter = if (next.text.len == self.text.len) is_earlier else next.text.len < self.text.len;
            self.next = next;
            self.falls_to_next = .{ .by_alphabet = @intFromBool(is_earlier), .by_length = @intFromBool(is_shorter) };
        }
        return self.falls_to_next;
    }
};

pub const Names = struct {
    arena: std.heap.ArenaAllocator = .init(allocator),
    spellings: std.StringHashMapUnmanaged(*Name) = .empty,
    attributes: std.StringHashMapUnmanaged(*Attribute) = .empty,
    lowered: std.ArrayList(u8) = .empty,

    pub fn named(self: *Names, text: []const u8) !*Name {
        if (self.spellings.get(text)) |name| return name;
        const memory = self.arena.allocator();
        const name = try memory.create(Name);
        name.* = .{ .text = try memory.dupe(u8, text), .attribute = try self.attribute(text) };
        if (name.hasHead()) {
            @memcpy(name.head[0..text.len], text);
            @memcpy(name.head[text.len..][0..3], " = ");
        }
        try self.spellings.put(memory, name.text, name);
        return name;
    }

    pub fn attribute(self: *Names, text: []const u8) !*Attribute {
        if (try self.known(text)) |found| return found;
        const memory = self.arena.allocator();
        const new = try memory.create(Attribute);
        new.* = .{ .lower_case = try std.ascii.allocLowerString(memory, text) };
        try self.attributes.put(memory, new.lower_case, new);
        return new;
    }

    pub fn known(self: *Names, text: []const u8) !?*Attribute {
        try self.lowered.resize(self.arena.allocator(), text.len);
        return self.attributes.get(std.ascii.lowerString(self.lowered.items, text));
    }
};
