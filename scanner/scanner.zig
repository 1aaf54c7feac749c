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
    /// Offsets in the block.
    start: usize,
    end: usize,
    /// Whether it is written as the schedd would: `Name = value` and a bare newline.
    is_tidy: bool,
};

/// What is known of the record that is being read.
const Record = struct {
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

    record: Record = .{ .first_line = 0 },
    /// The record's attributes, without those that are dropped.
    lines: std.ArrayList(Line) = .empty,
    chosen: std.ArrayList(*const Line) = .empty,

    pub fn init(self: *Scanner) !void {
        self.* = .{};
        for (&self.identity, [_][]const u8{ "GlobalJobId", "ClusterId", "ProcId" }) |*attribute, name| {
            attribute.* = try self.names.attribute(name);
        }
    }

    pub fn deinit(self: *Scanner) void {
        for (0..self.columnCount()) |number| self.column(number).deinit();
        self.lines.deinit(allocator);
        self.chosen.deinit(allocator);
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
        while (try self.nextLine()) |line| {
            const role = line.name.role orelse return line.name;
            self.position = line.end;
            self.line_number += 1;
            switch (role) {
                .attribute, .copied_from_machine => try self.takeAttribute(line),
                .dropped => try self.takeDropped(line),
                .malformed => self.record.is_damaged = true,
                .banner => self.record.banner = self.data[line.start .. line.end - 1],
                .ignored => {},
            }
            if (self.ends) |ends| {
                if (ends.len == 0 or ends[0] > line.end) continue;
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

    inline fn nextLine(self: *Scanner) !?Line {
        const start = self.position;
        const newline = strides.findNewline(self.data, start) orelse return null;
        if (self.expectedName()) |name| {
            const value_start = start + name.text.len + " = ".len;
            const value = self.data[value_start..newline];
            if (value.len > 0 and value[0] > ' ' and value[value.len - 1] > ' ') {
                return .{ .name = name, .value = value, .start = start, .end = newline + 1, .is_tidy = true };
            }
        }
        return try self.unexpectedLine(start, newline);
    }

    inline fn expectedName(self: *const Scanner) ?*names.Name {
        const last = self.record.last_name orelse return null;
        const next = last.next orelse return null;
        return if (strides.startsWith(self.data[self.position..], next.padded_head)) next else null;
    }

    fn unexpectedLine(self: *Scanner, start: usize, newline: usize) !Line {
        const text = self.data[start..newline];
        const halves = std.mem.cutScalar(u8, text, '=');
        var head, const tail = halves orelse .{ text, text[text.len..] };
        while (std.mem.cutPrefix(u8, head, byte_order_mark)) |rest| head = rest;
        head = std.mem.trim(u8, head, whitespace);
        // A line with a value and no name is not an empty line.
        const name = try self.names.named(if (head.len == 0 and halves != null) "=" else head);
        const value = std.mem.trim(u8, tail, whitespace);
        const is_tidy = text.len == head.len + " = ".len + value.len and strides.startsWith(text, name.padded_head);
        return .{ .name = name, .value = value, .start = start, .end = newline + 1, .is_tidy = is_tidy };
    }

    fn offsetOf(self: *const Scanner, value: []const u8) usize {
        return @intFromPtr(value.ptr) - @intFromPtr(self.data.ptr);
    }

    inline fn noteName(self: *Scanner, name: *names.Name) !void {
        const record = &self.record;
        if (record.last_name) |last| {
            const falls = last.fallsTo(name);
            record.falls.by_alphabet +%= falls.by_alphabet;
            record.falls.by_length +%= falls.by_length;
        } else record.first_name = name.text;
        record.last_name = name;
        if (name.attribute == self.identity[0]) record.falls_before_job_id = record.falls;
        if (name.last_block != self.block_number) {
            try self.out(.name).addText(name.text);
            name.last_block = self.block_number;
            name.plain_value = "";
        }
    }

    inline fn takeAttribute(self: *Scanner, line: Line) !void {
        try self.noteName(line.name);
        if (line.value.len == 0) {
            self.record.is_damaged = true;
            return;
        }
        if (!strides.areDigits(self.data[self.offsetOf(line.value)..], line.value.len)) try self.inspect(line);
        const attribute = line.name.attribute;
        if (attribute.line != null) {
            // Old versions repeat attributes all over an ad. A torn write repeats the ad's start.
            self.record.has_repeat = true;
            for (self.identity) |identifying| {
                if (attribute == identifying) self.record.is_damaged = true;
            }
        }
        attribute.line = @intCast(self.lines.items.len);
        (try columns.grow(Line, &self.lines, 1))[0] = line;
    }

    fn inspect(self: *Scanner, line: Line) !void {
        if (std.mem.eql(u8, line.value, line.name.plain_value)) return;
        if (values.mayBeCut(line.value) or self.hints.areIn(line.value)) return self.doubt(line);
        line.name.plain_value = line.value;
    }

    fn takeDropped(self: *Scanner, line: Line) !void {
        if (values.mayBeCut(line.value)) try self.doubt(line);
    }

    fn doubt(self: *Scanner, line: Line) !void {
        try self.out(.doubtful_record).addNumber(usize, self.out(.ad).rows);
        try self.out(.doubtful_offset).addNumber(usize, self.offsetOf(line.value));
        try self.out(.doubtful_value).addText(line.value);
    }

    fn finishRecord(self: *Scanner) !void {
        try self.writeFields();
        try self.writeTexts();
        try self.writeSigns();
        self.previous_banner = self.record.banner orelse "";
        self.forgetRecord();
    }

    fn forgetRecord(self: *Scanner) void {
        for (self.lines.items) |line| line.name.attribute.line = null;
        self.lines.items.len = 0;
        self.record = .{ .first_line = self.line_number };
    }

    /// The fields that the last records lack.
    pub fn finishColumns(self: *Scanner) !void {
        for (self.fields.items) |*field| try field.column.addNullsUpTo(self.out(.ad).rows, field.is_number);
    }

    fn writeFields(self: *Scanner) !void {
        for (self.fields.items, 0..) |*field, field_number| {
            const line = &self.lines.items[field.attribute.line orelse continue];
            if (values.isMissing(line.value)) continue;
            try field.column.addNullsUpTo(self.out(.ad).rows, field.is_number);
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
    fn writeExpression(self: *Scanner, line: *const Line, field_number: usize) !void {
        self.chosen.items.len = 0;
        try self.chosen.append(allocator, line);
        line.name.attribute.is_mentioned = true;
        defer for (self.chosen.items) |each| {
            each.name.attribute.is_mentioned = false;
        };
        var searched: usize = 0;
        while (searched < self.chosen.items.len) : (searched += 1) {
            var rest = self.chosen.items[searched].value;
            while (values.nextWord(&rest)) |word| {
                const attribute = try self.names.known(word) orelse continue;
                if (attribute.is_mentioned) continue;
                try self.chosen.append(allocator, &self.lines.items[attribute.line orelse continue]);
                attribute.is_mentioned = true;
            }
        }
        try self.out(.expression_record).addNumber(usize, self.out(.ad).rows);
        try self.out(.expression_field).addNumber(usize, field_number);
        for (self.chosen.items) |each| self.record.expression_bytes += each.end - each.start;
        if (self.record.expression_bytes > most_expression_bytes) return self.out(.expression_ad).addText(null);
        try self.writeChosen(self.out(.expression_ad));
    }

    fn writeChosen(self: *Scanner, target: *Column) !void {
        for (self.chosen.items) |line| try writeLine(line, target);
        try target.endText(true);
    }

    /// The text that is stored, and the part of it that came from the machine.
    fn writeTexts(self: *Scanner) !void {
        const ad = self.out(.ad);
        self.chosen.items.len = 0;
        var count: i32 = 0;
        // Tidy lines that follow each other are copied together.
        var copied_start: usize = 0;
        var copied_end: usize = 0;
        for (self.lines.items, 0..) |*line, number| {
            if (self.record.has_repeat and line.name.attribute.line.? != number) continue;
            count += 1;
            if (line.name.role == .copied_from_machine) try self.chosen.append(allocator, line);
            if (line.start != copied_end or !line.is_tidy) {
                try ad.write(self.data[copied_start..copied_end]);
                if (!line.is_tidy) try writeLine(line, ad);
                copied_start = if (line.is_tidy) line.start else line.end;
            }
            copied_end = line.end;
        }
        try ad.write(self.data[copied_start..copied_end]);
        try ad.endText(true);
        try self.out(.attribute_count).addNumber(i32, count);
        // Most are in order already, and a sort begins by filling its stack.
        if (!std.sort.isSorted(*const Line, self.chosen.items, {}, comesBefore)) {
            std.mem.sortUnstable(*const Line, self.chosen.items, {}, comesBefore);
        }
        try self.writeChosen(self.out(.machine_attributes));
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
            follows_odd_banner = attribute == null or attribute.?.line == null;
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

fn writeLine(line: *const Line, target: *Column) !void {
    try target.write(line.name.text);
    try target.write(" = ");
    try target.write(line.value);
    try target.write("\n");
}

fn comesBefore(_: void, one: *const Line, other: *const Line) bool {
    return std.mem.lessThan(u8, one.name.attribute.lower_case, other.name.attribute.lower_case);
}
