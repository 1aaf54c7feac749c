//! A growing column in Arrow's memory layout.

const std = @import("std");

pub const allocator = std.heap.page_allocator;

pub const Column = struct {
    rows: usize = 0,
    /// One bit for each row, which is 0 for null.
    validity: std.ArrayList(u8) = .empty,
    /// Where each text starts in `values`, and where the last one ends.
    offsets: std.ArrayList(i32) = .empty,
    values: std.ArrayList(u8) = .empty,
    /// Whether `values` lies in the caller's memory, which saves copying it.
    is_lent: bool = false,

    pub fn clear(self: *Column) !void {
        self.rows = 0;
        // The list's own function would overwrite the items, and lent ones are still in use.
        self.validity.items.len = 0;
        self.values.items.len = 0;
        self.offsets.items.len = 0;
        try self.offsets.append(allocator, 0);
    }

    pub fn deinit(self: *Column) void {
        self.validity.deinit(allocator);
        self.offsets.deinit(allocator);
        if (!self.is_lent) self.values.deinit(allocator);
    }

    pub fn writeInto(self: *Column, room: []u8) void {
        self.values = .initBuffer(room);
        self.is_lent = true;
    }

    pub fn buffers(self: *const Column) [3][]const u8 {
        return .{ self.validity.items, std.mem.sliceAsBytes(self.offsets.items), if (self.is_lent) "" else self.values.items };
    }

    /// Adds to the text of the row that `endText` will complete.
    pub inline fn write(self: *Column, bytes: []const u8) !void {
        if (self.values.capacity - self.values.items.len < bytes.len and self.is_lent) return error.OutOfMemory;
        @memcpy(try grow(u8, &self.values, bytes.len), bytes);
    }

    pub fn restartText(self: *Column) void {
        self.values.items.len = @intCast(self.offsets.items[self.rows]);
    }

    pub inline fn endText(self: *Column, is_present: bool) !void {
        const end = std.math.cast(i32, self.values.items.len) orelse return error.OutOfMemory;
        (try grow(i32, &self.offsets, 1))[0] = end;
        try self.endRow(is_present);
    }

    pub fn addText(self: *Column, text: ?[]const u8) !void {
        try self.write(text orelse "");
        try self.endText(text != null);
    }

    pub inline fn addNumber(self: *Column, comptime T: type, number: ?T) !void {
        try self.write(&std.mem.toBytes(number orelse 0));
        try self.endRow(number != null);
    }

    pub inline fn addNullsUpTo(self: *Column, rows: usize, is_number: bool) !void {
        if (self.rows == rows) return;
        const count = rows - self.rows;
        if (is_number) {
            @memset(try grow(u8, &self.values, count * @sizeOf(f64)), 0);
        } else {
            const end = self.offsets.items[self.rows];
            @memset(try grow(i32, &self.offsets, count), end);
        }
        @memset(try grow(u8, &self.validity, (rows + 7) / 8 - self.validity.items.len), 0);
        self.rows = rows;
    }

    inline fn endRow(self: *Column, is_present: bool) !void {
        const bit: u3 = @truncate(self.rows);
        if (bit == 0) (try grow(u8, &self.validity, 1))[0] = 0;
        self.validity.items[self.rows / 8] |= @as(u8, @intFromBool(is_present)) << bit;
        self.rows += 1;
    }
};

/// The list's own functions would first fill the new items with a pattern, which takes time.
pub inline fn grow(comptime T: type, list: *std.ArrayList(T), count: usize) ![]T {
    if (list.capacity - list.items.len < count) try list.ensureUnusedCapacity(allocator, count);
    list.items.len += count;
    return list.items[list.items.len - count ..];
}
