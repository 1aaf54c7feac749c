//! Reads a block of `Name = value` lines once, record by record, into columns.
//! What needs judgement is only listed: expressions, doubtful values and signs of torn writes.

const std = @import("std");
const banner = @import("banner.zig");
const columns = @import("column.zig");
const names = @import("names.zig");
const strides = @import("strides.zig");
const values = @import("values.zig");
const allocator = columns.allocator;
const Column = columns.Column;

const most_falls_if_sorted = 3;
/// A record has a value in every column, so tiny ones would take far more memory than their text.
const most_records = 32768;
const most_expression_bytes = 32 << 20;
const whitespace = " \t\r\x0b\x0c";
const byte_order_mark = "\xef\xbb\xbf";

/// The same order as `_OUTPUTS` in scanner.py, which explains them.
const Output = enum {
    ad,
    machine_attributes,
    attribute_count,
    first_name,
    first_line,
    end_offset,
    is_suspect,
    follows_odd_banner,
    banner_type,
    banner_cluster_id,
    banner_proc_id,
    expression_record,
    expression_field,
    expression_ad,
    doubtful_record,
    doubtful_offset,
    doubtful_value,
    name,
};

pub const Field = struct {
    attribute: *names.Attribute,
    is_number: bool,
    is_evaluated: bool,
    column: Column = .{},
};

const Line = struct {
    name: *names.Name,
    value: []const u8,
};

/// What is known of the record that is being read.
const Record = struct {
    number: usize,
    first_line: usize,
    last_name: ?*names.Name = null,
    first_name: ?[]const u8 = null,
    falls: names.Falls = .{},
    falls_before_job_id: names.Falls = .{},
    expression_bytes: usize = 0,
    has_repeat: bool = false,
    is_damaged: bool = false,
    banner: ?[]const u8 = null,
};

pub const Scanner = struct {
    names: names.Names = .{},
    hints: values.Hints = .{},
    fields: std.ArrayList(Field) = .empty,
    outputs: std.EnumArray(Output, Column) = .initFill(.{}),
    identity: [3]*names.Attribute = undefined,

    block_number: usize = 0,
    data: []const u8 = "",
    /// The offsets at which the remaining records end. Null if they end at banners.
    ends: ?[]const i64 = null,
    position: usize = 0,
    line_number: usize = 0,
    previous_banner: []const u8 = "",

    record: Record = .{ .number = 0, .first_line = 0 },
    /// The record's attributes, without those that are dropped.
    lines: std.ArrayList(Line) = .empty,
    machine_lines: std.ArrayList(Line) = .empty,
    mentioned: std.ArrayList(Line) = .empty,

    pub fn init(self: *Scanner) !void {
        self.* = .{};
        for (&self.identity, [_][]const u8{ "GlobalJobId", "ClusterId", "ProcId" }) |*attribute, name| {
            attribute.* = try self.names.attribute(name);
        }
    }

    pub fn deinit(self: *Scanner) void {
        for (0..self.columnCount()) |number| self.column(number).deinit();
        self.lines.deinit(allocator);
        self.machine_lines.deinit(allocator);
        self.mentioned.deinit(allocator);
        self.names.arena.deinit();
    }

    pub fn columnCount(self: *const Scanner) usize {
        return self.outputs.values.len + self.fields.items.len;
    }

    pub fn column(self: *Scanner, number: usize) *Column {
        const outputs = self.outputs.values.len;
        return if (number < outputs) &self.outputs.values[number] else &self.fields.items[number - outputs].column;
    }

    inline fn out(self: *Scanner, comptime output: Output) *Column {
        return self.outputs.getPtr(output);
    }

    pub fn begin(self: *Scanner, data: []const u8, ends: ?[]const i64, previous_banner: []const u8, ad_room: []u8) !void {
        for (0..self.columnCount()) |number| try self.column(number).clear();
        self.out(.ad).writeInto(ad_room);
        self.block_number += 1;
        self.data = data;
        self.ends = ends;
        self.previous_banner = previous_banner;
        self.position = 0;
        self.line_number = 0;
        self.forgetRecord();
    }

    /// Reads until the block ends or the columns are full, or stops at a name whose role it must be told.
    pub fn run(self: *Scanner) !?*names.Name {
        while (true) {
            try self.takeUsualLines();
            const start = self.position;
            const newline = strides.findNewline(self.data, start) orelse break;
            const line = try self.split(self.data[start..newline]);
            const role = line.name.role orelse return line.name;
            self.position = newline + 1;
            self.line_number += 1;
            switch (role) {
                .attribute, .copied_from_machine => try self.takeAttribute(line),
                .dropped => if (values.mayBeCut(line.value)) try self.doubt(line.value),
                .malformed => self.record.is_damaged = true,
                .banner => self.record.banner = self.data[start..newline],
                .ignored => {},
            }
            if (self.ends) |ends| {
                if (ends.len == 0 or ends[0] > self.position) continue;
                self.ends = ends[1..];
                self.record.banner = null;
            } else if (role != .banner) continue;
            try self.finishRecord();
            const expression_bytes = self.out(.expression_ad).values.items.len;
            if (self.out(.ad).rows >= most_records or expression_bytes > most_expression_bytes) return null;
        }
        // What follows the last banner is a record too, so that no line goes unseen.
        if (self.line_number > self.record.first_line) try self.finishRecord();
        return null;
    }

    /// Nearly every line is tidy, and has the name that followed the one before it last time.
    /// This does for a run of such lines what `takeAttribute` does for any line.
    fn takeUsualLines(self: *Scanner) !void {
        var last = self.record.last_name orelse return;
        // A record's last line is left to the caller.
        const data = if (self.ends) |ends| self.data[0..if (ends.len > 0) @intCast(ends[0] - 1) else 0] else self.data;
        try self.lines.ensureUnusedCapacity(allocator, 64);
        const lines = self.lines.allocatedSlice();
        const record_number, const block_number = .{ self.record.number, self.block_number };
        var count, var position, var falls = .{ self.lines.items.len, self.position, self.record.falls };
        while (count < lines.len) : (count += 1) {
            const name = last.next orelse break;
            const attribute = name.attribute;
            if (name.usual_in_block != block_number or attribute.record == record_number) break;
            if (position +% name.head.len +% strides.size > data.len) break;
            const head_size = name.text.len +% " = ".len;
            if (strides.commonPrefix(data[position..][0..name.head.len], &name.head) < head_size) break;
            const value_start = position +% head_size;
            var newline = value_start +% strides.leadingDigits(data[value_start..][0..strides.size]);
            if (newline == value_start or data[newline] != '\n') {
                newline = strides.findNewline(data, value_start) orelse break;
                if (data[value_start] <= ' ' or data[newline - 1] <= ' ') break;
                try self.inspect(name, data[value_start..newline]);
            }
            lines[count] = .{ .name = name, .value = data[value_start..newline] };
            if (name.role == .copied_from_machine) try self.machine_lines.append(allocator, lines[count]);
            attribute.record, attribute.line = .{ record_number, count };
            falls = falls.plus(last.falls_to_next);
            if (attribute == self.identity[0]) self.record.falls_before_job_id = falls;
            last, position = .{ name, newline +% 1 };
        }
        try self.out(.ad).write(self.data[self.position..position]);
        self.line_number += count - self.lines.items.len;
        self.lines.items.len, self.position = .{ count, position };
        self.record.last_name, self.record.falls = .{ last, falls };
    }

    fn split(self: *Scanner, text: []const u8) !Line {
        const halves = std.mem.cutScalar(u8, text, '=');
        var head, const tail = halves orelse .{ text, text[text.len..] };
        while (std.mem.cutPrefix(u8, head, byte_order_mark)) |rest| head = rest;
        head = std.mem.trim(u8, head, whitespace);
        // A line with a value and no name is not an empty line.
        const name = try self.names.named(if (head.len == 0 and halves != null) "=" else head);
        return .{ .name = name, .value = std.mem.trim(u8, tail, whitespace) };
    }

    fn noteName(self: *Scanner, name: *names.Name) !void {
        const record = &self.record;
        if (record.last_name) |last| {
            record.falls = record.falls.plus(last.fallsTo(name));
        } else record.first_name = name.text;
        record.last_name = name;
        if (name.attribute == self.identity[0]) record.falls_before_job_id = record.falls;
        if (name.last_block != self.block_number) {
            try self.out(.name).addText(name.text);
            name.last_block = self.block_number;
            if (name.hasHead()) name.usual_in_block = self.block_number;
            name.plain_value = "";
        }
    }

    fn takeAttribute(self: *Scanner, line: Line) !void {
        try self.noteName(line.name);
        if (line.value.len == 0) {
            self.record.is_damaged = true;
            return;
        }
        try self.inspect(line.name, line.value);
        const attribute = line.name.attribute;
        if (attribute.record == self.record.number) {
            // Old versions repeat attributes all over an ad. A torn write repeats the ad's start.
            self.record.has_repeat = true;
            for (self.identity) |identifying| {
                if (attribute == identifying) self.record.is_damaged = true;
            }
        }
        attribute.record, attribute.line = .{ self.record.number, self.lines.items.len };
        try self.lines.append(allocator, line);
        try self.keep(line);
    }

    fn keep(self: *Scanner, line: Line) !void {
        try writeLine(line, self.out(.ad));
        if (line.name.role == .copied_from_machine) try self.machine_lines.append(allocator, line);
    }

    inline fn inspect(self: *Scanner, name: *names.Name, value: []const u8) !void {
        if (std.mem.eql(u8, value, name.plain_value)) return;
        if (values.mayBeCut(value) or self.hints.areIn(value)) return self.doubt(value);
        name.plain_value = value;
    }

    fn doubt(self: *Scanner, value: []const u8) !void {
        try self.out(.doubtful_record).addNumber(usize, self.out(.ad).rows);
        try self.out(.doubtful_offset).addNumber(usize, @intFromPtr(value.ptr) - @intFromPtr(self.data.ptr));
        try self.out(.doubtful_value).addText(value);
    }

    /// The line of the present record that has the last word on it.
    inline fn lineOf(self: *const Scanner, attribute: *const names.Attribute) ?Line {
        return if (attribute.record == self.record.number) self.lines.items[attribute.line] else null;
    }

    fn finishRecord(self: *Scanner) !void {
        try self.writeFields();
        try self.writeTexts();
        try self.writeSigns();
        self.previous_banner = self.record.banner orelse "";
        self.forgetRecord();
    }

    fn forgetRecord(self: *Scanner) void {
        self.lines.items.len = 0;
        self.machine_lines.items.len = 0;
        self.record = .{ .number = self.record.number + 1, .first_line = self.line_number };
    }

    /// The fields that the last records lack.
    pub fn finishColumns(self: *Scanner) !void {
        for (self.fields.items) |*field| try field.column.addNullsUpTo(self.out(.ad).rows, field.is_number);
    }

    fn writeFields(self: *Scanner) !void {
        const row = self.out(.ad).rows;
        for (self.fields.items, 0..) |*field, field_number| {
            const line = self.lineOf(field.attribute) orelse continue;
            if (values.isMissing(line.value)) continue;
            try field.column.addNullsUpTo(row, field.is_number);
            var is_literal = false;
            if (field.is_number) {
                const number = values.number(line.value);
                is_literal = number != null;
                try field.column.addNumber(f64, number);
            } else {
                is_literal = try values.writeString(line.value, &field.column);
                if (!is_literal) try field.column.write(line.value);
                try field.column.endText(true);
            }
            if (!is_literal and field.is_evaluated) try self.writeExpression(line, field_number);
        }
    }

    /// An ad of just this line and those that it mentions, directly or not. Many jobs share one.
    fn writeExpression(self: *Scanner, line: Line, field_number: usize) !void {
        self.mentioned.items.len = 0;
        try self.mentioned.append(allocator, line);
        line.name.attribute.is_mentioned = true;
        defer for (self.mentioned.items) |each| {
            each.name.attribute.is_mentioned = false;
        };
        var searched: usize = 0;
        while (searched < self.mentioned.items.len) : (searched += 1) {
            const each = self.mentioned.items[searched];
            self.record.expression_bytes += each.name.text.len + each.value.len + " = \n".len;
            var rest = each.value;
            while (values.nextWord(&rest)) |word| {
                const attribute = try self.names.known(word) orelse continue;
                if (attribute.is_mentioned) continue;
                try self.mentioned.append(allocator, self.lineOf(attribute) orelse continue);
                attribute.is_mentioned = true;
            }
        }
        try self.out(.expression_record).addNumber(usize, self.out(.ad).rows);
        try self.out(.expression_field).addNumber(usize, field_number);
        if (self.record.expression_bytes > most_expression_bytes) return self.out(.expression_ad).addText(null);
        try writeLines(self.mentioned.items, self.out(.expression_ad));
    }

    /// Ends the text that is stored, and writes the part of it that came from the machine.
    fn writeTexts(self: *Scanner) !void {
        var count = self.lines.items.len;
        if (self.record.has_repeat) {
            self.out(.ad).restartText();
            self.machine_lines.items.len = 0;
            for (self.lines.items, 0..) |line, number| {
                if (line.name.attribute.line == number) try self.keep(line) else count -= 1;
            }
        }
        try self.out(.ad).endText(true);
        try self.out(.attribute_count).addNumber(i32, @intCast(count));
        // Most are in order already, and a sort begins by filling its stack.
        if (!std.sort.isSorted(Line, self.machine_lines.items, {}, comesBefore)) {
            std.mem.sortUnstable(Line, self.machine_lines.items, {}, comesBefore);
        }
        try writeLines(self.machine_lines.items, self.out(.machine_attributes));
    }

    fn writeSigns(self: *Scanner) !void {
        const record = &self.record;
        const is_by_length = record.falls.by_length < record.falls.by_alphabet;
        const is_sorted = @min(record.falls.by_length, record.falls.by_alphabet) <= most_falls_if_sorted;
        // Names that are appended to a sorted ad come after its id. A fragment comes before it.
        const early = record.falls_before_job_id;
        const restarts = (if (is_by_length) early.by_length else early.by_alphabet) > 0;
        const is_suspect = record.is_damaged or (is_sorted and (record.has_repeat or restarts));
        try self.out(.is_suspect).addNumber(u8, @intFromBool(is_suspect));

        var follows_odd_banner = false;
        if (banner.oddLastName(self.previous_banner)) |name| {
            const attribute = try self.names.known(name);
            follows_odd_banner = attribute == null or self.lineOf(attribute.?) == null;
        }
        try self.out(.follows_odd_banner).addNumber(u8, @intFromBool(follows_odd_banner));

        const stated = banner.read(std.mem.trimStart(u8, record.banner orelse "", whitespace ++ byte_order_mark));
        try self.out(.banner_type).addText(if (record.banner == null) null else stated.kind);
        try self.out(.banner_cluster_id).addNumber(f64, stated.cluster_id);
        try self.out(.banner_proc_id).addNumber(f64, stated.proc_id);
        try self.out(.first_name).addText(record.first_name);
        try self.out(.first_line).addNumber(usize, record.first_line);
        try self.out(.end_offset).addNumber(usize, self.position);
    }
};

fn writeLine(line: Line, target: *Column) !void {
    try target.write(line.name.text);
    try target.write(" = ");
    try target.write(line.value);
    try target.write("\n");
}

fn writeLines(lines: []const Line, target: *Column) !void {
    for (lines) |line| try writeLine(line, target);
    try target.endText(true);
}

fn comesBefore(_: void, one: Line, other: Line) bool {
    return std.mem.lessThan(u8, one.name.attribute.lower_case, other.name.attribute.lower_case);
}
