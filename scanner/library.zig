//! The functions that classads/library.py declares. A scanner's return false or null when memory runs out.

const std = @import("std");
const allocator = @import("column.zig").allocator;
const names = @import("names.zig");
const Scanner = @import("scanner.zig").Scanner;
const strides = @import("strides.zig");

/// A failed bounds check prints its cause and ends the process, before the load is committed.
pub const panic = std.debug.simple_panic;

/// Counts the newlines, and tells in the same pass whether all bytes are ASCII.
export fn survey(data: [*]const u8, size: usize, is_ascii: *bool) usize {
    const found = strides.survey(data[0..size]);
    is_ascii.* = found.is_ascii;
    return found.lines;
}

export fn scanner_new() ?*Scanner {
    const scanner = allocator.create(Scanner) catch return null;
    scanner.init() catch return null;
    return scanner;
}

export fn scanner_free(scanner: *Scanner) void {
    scanner.deinit();
    allocator.destroy(scanner);
}

export fn scanner_add_field(scanner: *Scanner, name: [*]const u8, size: usize, is_number: bool, is_evaluated: bool) bool {
    const attribute = scanner.names.attribute(name[0..size]) catch return false;
    const memory = scanner.names.arena.allocator();
    scanner.fields.append(memory, .{ .attribute = attribute, .is_number = is_number, .is_evaluated = is_evaluated }) catch return false;
    return true;
}

export fn scanner_add_hint(scanner: *Scanner, word: [*]const u8, size: usize) bool {
    scanner.hints.add(scanner.names.arena.allocator(), word[0..size]) catch return false;
    return true;
}

export fn scanner_begin(
    scanner: *Scanner,
    data: [*]const u8,
    size: usize,
    ends: ?[*]const i64,
    end_count: usize,
    banner: [*]const u8,
    banner_size: usize,
    ad_room: [*]u8,
    ad_room_size: usize,
) bool {
    scanner.begin(data[0..size], if (ends) |given| given[0..end_count] else null, banner[0..banner_size], ad_room[0..ad_room_size]) catch return false;
    return true;
}

/// Sets `name` to null at the end of the block, and else to a name that needs a role.
export fn scanner_run(scanner: *Scanner, name: *?[*]const u8, size: *usize) bool {
    const unknown = scanner.run() catch return false;
    name.* = if (unknown) |found| found.text.ptr else null;
    size.* = if (unknown) |found| found.text.len else 0;
    return true;
}

export fn scanner_learn(scanner: *Scanner, name: [*]const u8, size: usize, role: names.Role) bool {
    const found = scanner.names.named(name[0..size]) catch return false;
    found.role = role;
    return true;
}

/// For each column: its rows, and the sizes of its three buffers.
export fn scanner_measure(scanner: *Scanner, sizes: [*][4]usize, count: usize) bool {
    std.debug.assert(count == scanner.columnCount());
    scanner.finishColumns() catch return false;
    for (sizes[0..count], 0..) |*four, number| {
        const column = scanner.column(number);
        const validity, const offsets, const values = column.buffers();
        four.* = .{ column.rows, validity.len, offsets.len, values.len };
    }
    return true;
}

/// Copies all buffers, in that order, each to a multiple of 8 bytes.
export fn scanner_copy(scanner: *Scanner, target: [*]u8, size: usize) bool {
    var room = target[0..size];
    for (0..scanner.columnCount()) |number| {
        for (scanner.column(number).buffers()) |buffer| {
            @memcpy(room[0..buffer.len], buffer);
            room = room[std.mem.alignForward(usize, buffer.len, 8)..];
        }
    }
    return true;
}
