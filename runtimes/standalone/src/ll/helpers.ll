; The runtime's own functions. `template.rs` fills in the placeholders.
; %arena points to the newest allocation. Each starts with 16 bytes that hold the address of the one before.

declare ptr @calloc(${size_t}, ${size_t})
declare void @free(ptr)

; Null if there is no room.
define internal ptr @lanner.zeroed(i64 %bytes) {
  %fits = icmp ule i64 %bytes, ${max_bytes}
  br i1 %fits, label %ask, label %none
ask:
  %size = ${narrow} i64 %bytes to ${size_t}
  %block = call ptr @calloc(${size_t} %size, ${size_t} 1)
  ret ptr %block
none:
  ret ptr null
}

define internal ptr @lanner.allocate(ptr %arena, i32 %length, i64 %each) {
  %count = zext i32 %length to i64
  %bytes = mul i64 %count, %each
  %total = add i64 %bytes, 16
  %block = call ptr @lanner.zeroed(i64 %total)
  %failed = icmp eq ptr %block, null
  br i1 %failed, label %none, label %link
link:
  %newest = load ptr, ptr %arena
  store ptr %newest, ptr %block
  store ptr %block, ptr %arena
  %data = getelementptr inbounds i8, ptr %block, i32 16
  ret ptr %data
none:
  ret ptr null
}

; Frees what is newer than %mark.
define internal void @lanner.release(ptr %arena, ptr %mark) {
  br label %test
test:
  %newest = load ptr, ptr %arena
  %is_done = icmp eq ptr %newest, %mark
  br i1 %is_done, label %done, label %drop
drop:
  %older = load ptr, ptr %newest
  store ptr %older, ptr %arena
  call void @free(ptr %newest)
  br label %test
done:
  ret void
}

; Frees one array, unless it is null.
define internal void @lanner.discard(ptr %arena, ptr %data) {
entry:
  %block = getelementptr i8, ptr %data, i32 -16
  %is_null = icmp eq ptr %data, null
  br i1 %is_null, label %done, label %search
search:
  %link = phi ptr [ %arena, %entry ], [ %next, %search ]
  %next = load ptr, ptr %link
  %is_found = icmp eq ptr %next, %block
  br i1 %is_found, label %drop, label %search
drop:
  %older = load ptr, ptr %block
  store ptr %older, ptr %link
  call void @free(ptr %block)
  br label %done
done:
  ret void
}

; Offsets are in bytes.
define internal void @lanner.copy(ptr %source, i64 %from, ptr %target, i64 %to, i64 %count, i64 %shift) {
  %start = getelementptr i8, ptr %source, i64 %from
  %place = getelementptr i8, ptr %target, i64 %to
  %bytes = shl i64 %count, %shift
  %size = ${narrow} i64 %bytes to ${size_t}
  call void @llvm.memmove(ptr %place, ptr %start, ${size_t} %size, i1 false)
  ret void
}

; A result for the caller to free. Null only for null, or if there is no room.
define internal ptr @lanner.detach(ptr %data, i32 %length, i64 %shift) {
  %is_null = icmp eq ptr %data, null
  br i1 %is_null, label %none, label %ask
ask:
  %count = zext i32 %length to i64
  %bytes = shl i64 %count, %shift
  %never_zero = or i64 %bytes, 1
  %copy = call ptr @lanner.zeroed(i64 %never_zero)
  %failed = icmp eq ptr %copy, null
  br i1 %failed, label %none, label %fill
fill:
  call void @lanner.copy(ptr %data, i64 0, ptr %copy, i64 0, i64 %count, i64 %shift)
  ret ptr %copy
none:
  ret ptr null
}

define internal { i32 } @lanner.arraycopy(ptr %arena, i32 %depth, ptr %source, i32 %have, i32 %tag, i32 %from,
                                          ptr %target, i32 %room, i32 %target_tag, i32 %to, i32 %count) {
  %no_source = icmp eq ptr %source, null
  %no_target = icmp eq ptr %target, null
  %has_null = or i1 %no_source, %no_target
  br i1 %has_null, label %null, label %types
types:
  %kind = xor i32 %tag, -1
  %is_array = icmp ult i32 %kind, 8
  %is_same = icmp eq i32 %tag, %target_tag
  %agree = and i1 %is_array, %is_same
  br i1 %agree, label %bounds, label %mixed
bounds:
  %starts = or i32 %from, %to
  %all = or i32 %starts, %count
  %none_negative = icmp sge i32 %all, 0
  %read_end = add i32 %from, %count
  %write_end = add i32 %to, %count
  %can_read = icmp ule i32 %read_end, %have
  %can_write = icmp ule i32 %write_end, %room
  %can_copy = and i1 %can_read, %can_write
  %is_inside = and i1 %none_negative, %can_copy
  br i1 %is_inside, label %copy, label %outside
copy:
  ; The logarithm of each kind's size is one hexadecimal digit.
  %digit = shl i32 %kind, 2
  %digits = lshr i32 u0x32321100, %digit
  %log = and i32 %digits, 3
  %shift = zext i32 %log to i64
  %wide_from = zext i32 %from to i64
  %wide_to = zext i32 %to to i64
  %wide_count = zext i32 %count to i64
  %start = shl i64 %wide_from, %shift
  %place = shl i64 %wide_to, %shift
  call void @lanner.copy(ptr %source, i64 %start, ptr %target, i64 %place, i64 %wide_count, i64 %shift)
  ret { i32 } { i32 0 }
null:
  ret { i32 } { i32 ${null_pointer} }
mixed:
  ret { i32 } { i32 ${array_store} }
outside:
  ret { i32 } { i32 ${out_of_bounds} }
}
