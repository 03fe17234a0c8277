; Allocation in the thread's buffer.

late i1 @has_room(i64 %size) | memory(inaccessiblemem: readwrite) willreturn {
  %top.at = call ptr @thread(i64 ${tlab + tlab_top})
  %end.at = call ptr @thread(i64 ${tlab + tlab_end})
  %top = load i64, ptr %top.at
  %end = load i64, ptr %end.at
  %next = add i64 %top, %size
  %fits = icmp ule i64 %next, %end
  ret i1 %fits
}

; No safepoint or allocation may come between `has_room` and this. Their effects keep LLVM from putting one there.
late ${ref} @bump(i64 %size) | memory(inaccessiblemem: readwrite) willreturn {
  %top.at = call ptr @thread(i64 ${tlab + tlab_top})
  %top = load i64, ptr %top.at
  %next = add i64 %top, %size
  store i64 %next, ptr %top.at
  %ahead = add i64 %next, 256
  %line = inttoptr i64 %ahead to ptr
  call void @llvm.prefetch.p0(ptr %line, i32 1, i32 3, i32 1)
  %object = inttoptr i64 %top to ${ref}
  ret ${ref} %object
}

late void @set_header(${ref} %object, i32 %class) | willreturn {
  br i1 ${compact_headers}, label %compact, label %separate
compact:
  %wide = zext i32 %class to i64
  %high = shl i64 %wide, ${mark_class_shift}
  %mark = or i64 %high, ${mark_unlocked}
  store i64 %mark, ${ref} %object
  ret void
separate:
  store i64 ${mark_unlocked}, ${ref} %object
  %at = getelementptr i8, ${ref} %object, i64 ${class_offset}
  store i32 %class, ${ref} %at
  ret void
}

; The size is a constant. A large object is left to `clear`, since a `memset` could become a library call.
late nonnull ${ref} @new_instance(i64 %size, i32 %class) | memory(inaccessiblemem: readwrite) willreturn {
  %object = call ${ref} @bump(i64 %size)
  %is.small = icmp ule i64 %size, 128
  br i1 %is.small, label %small, label %large
small:
  %body = getelementptr i8, ${ref} %object, i64 8
  %rest = sub i64 %size, 8
  call void @llvm.memset.inline.p1.i64(${ref} align 8 %body, i8 0, i64 %rest, i1 false)
  br label %header
large:
  call void @clear(${ref} %object, i64 0, i64 %size)
  br label %header
header:
  call void @set_header(${ref} %object, i32 %class)
  ret ${ref} %object
}

; It may run over by 24 bytes, into free space or the reserve behind the buffer's end.
late void @clear(${ref} %object, i64 %from, i64 %size) | willreturn {
entry:
  br label %loop
loop:
  %offset = phi i64 [%from, %entry], [%next, %loop]
  %at = getelementptr i8, ${ref} %object, i64 %offset
  store <4 x i64> zeroinitializer, ${ref} %at, align 8
  %next = add i64 %offset, 32
  %more = icmp ult i64 %next, %size
  br i1 %more, label %loop, label %done
done:
  ret void
}

early i64 @array_size(i32 %length, i64 %base, i64 %shift) {
  %count = zext i32 %length to i64
  %bytes = shl i64 %count, %shift
  %end = add i64 %bytes, %base
  %mask = sub i64 ${object_alignment}, 1
  %padded = add i64 %end, %mask
  %size = and i64 %padded, -${object_alignment}
  ret i64 %size
}

; A negative length counts as too large.
late i1 @has_room_for_array(i32 %length, i64 %base, i64 %shift) | memory(inaccessiblemem: readwrite) willreturn {
  %huge = icmp ugt i32 %length, 16777216
  br i1 %huge, label %fail, label %test, !prof !0
test:
  %size = call i64 @array_size(i32 %length, i64 %base, i64 %shift)
  %fits = call i1 @has_room(i64 %size)
  ret i1 %fits
fail:
  ret i1 false
}

; The caller is about to write the first `%filled` bytes of the elements.
late nonnull ${ref} @new_array(i32 %length, i64 %base, i64 %shift, i32 %class, i64 %filled) | memory(inaccessiblemem: readwrite) willreturn {
  %size = call i64 @array_size(i32 %length, i64 %base, i64 %shift)
  %array = call ${ref} @bump(i64 %size)
  %written = add i64 %base, %filled
  %word = and i64 %written, -8
  %last = sub i64 %size, 8
  %from = call i64 @llvm.umin.i64(i64 %word, i64 %last)
  call void @clear(${ref} %array, i64 %from, i64 %size)
  call void @set_header(${ref} %array, i32 %class)
  %at = getelementptr i8, ${ref} %array, i64 ${length_offset}
  store i32 %length, ${ref} %at
  ret ${ref} %array
}

; This and the helpers below return null when the buffer is full.
early ${ref} @try_new_array_by_layout(ptr %class, i32 %length, i64 %filled) {
  %layout = call i32 @class_int(ptr %class, i64 ${class_layout})
  %wide = zext i32 %layout to i64
  %shift = and i64 %wide, 63
  %header = lshr i64 %wide, ${layout_header_shift}
  %base = and i64 %header, 255
  %fits = call i1 @has_room_for_array(i32 %length, i64 %base, i64 %shift)
  %full = xor i1 %fits, true
  br i1 %full, label %fail, label %take, !prof !0
take:
  %address = ptrtoint ptr %class to i64
  %origin = load i64, ptr @"value.CompilerToVM::Data::Universe_narrow_klass_base"
  %offset = sub i64 %address, %origin
  %scaled = lshr i64 %offset, ${class_shift}
  %narrow = trunc i64 %scaled to i32
  %array = call ${ref} @new_array(i32 %length, i64 %base, i64 %shift, i32 %narrow, i64 %filled)
  ret ${ref} %array
fail:
  ret ${ref} null
}

; The copy is new, so its stores need no barriers.
late ${ref} @vm.try_copy_of(${ref} %original, i32 %from, i32 %count, i32 %length, ${ref} %mirror) | memory(read, inaccessiblemem: readwrite) willreturn {
entry:
  %class = call ptr @class(${ref} %original)
  %wanted = call ptr @mirrored(${ref} %mirror)
  %same = icmp eq ptr %class, %wanted
  br i1 %same, label %allocate, label %other
other:
  %primitive = icmp eq ptr %wanted, null
  br i1 %primitive, label %fail, label %kind, !prof !0
kind:
  %layout = call i32 @class_int(ptr %wanted, i64 ${class_layout})
  %holds_references = call i1 @is_reference_array_layout(i32 %layout)
  br i1 %holds_references, label %test, label %fail
test:
  %fits = call i1 @is_subtype(ptr %class, ptr %wanted)
  %unrelated = xor i1 %fits, true
  br label %allocate
allocate:
  %needs_tests = phi i1 [false, %entry], [%unrelated, %test]
  %shift = sub i64 3, ${narrow_references}
  %first = zext i32 %from to i64
  %elements = zext i32 %count to i64
  %bytes = shl i64 %elements, %shift
  %filled = select i1 %needs_tests, i64 0, i64 %bytes
  %copy = call ${ref} @try_new_array_by_layout(ptr %wanted, i32 %length, i64 %filled)
  %full = icmp eq ${ref} %copy, null
  br i1 %full, label %fail, label %fill, !prof !0
fill:
  br i1 %needs_tests, label %test_each, label %untested, !prof !0
untested:
  call void @fill_new_array(${ref} %original, i64 %first, ${ref} %copy, i64 %elements)
  ret ${ref} %copy
test_each:
  %exact = call i1 @copy_exact_elements(${ref} %original, i64 %first, ${ref} %copy, i64 %elements)
  br i1 %exact, label %done, label %routine
done:
  ret ${ref} %copy
routine:
  %copied = call i1 @copy_with_checks(${ref} %original, i32 %from, ${ref} %copy, i32 0, i32 %count)
  %result = select i1 %copied, ${ref} %copy, ${ref} null
  ret ${ref} %result
fail:
  ret ${ref} null
}

; The mirror names its array class once the VM has made it.
early ${ref} @vm.try_new_array_of(${ref} %mirror, i32 %length) {
  %at = getelementptr inbounds i8, ${ref} %mirror, i64 ${mirror_array_class}
  %class = load atomic ptr, ${ref} %at unordered, align 8
  %unmade = icmp eq ptr %class, null
  br i1 %unmade, label %fail, label %allocate, !prof !0
allocate:
  %array = call ${ref} @try_new_array_by_layout(ptr %class, i32 %length, i64 0)
  ret ${ref} %array
fail:
  ret ${ref} null
}

; The copy is new, so its stores need no barriers. Whole words are copied, so no field is torn.
late ${ref} @vm.try_clone(${ref} %original) | memory(argmem: read, inaccessiblemem: readwrite) willreturn {
entry:
  %class = call ptr @class(${ref} %original)
  %layout = call i32 @class_int(ptr %class, i64 ${class_layout})
  %cloneable = call i1 @has_flag(ptr %class, i8 ${is_cloneable})
  %special = and i32 %layout, ${layout_slow_bit}
  %ordinary = icmp eq i32 %special, 0
  %instance = icmp sgt i32 %layout, 0
  %simple = and i1 %ordinary, %instance
  %allowed = and i1 %simple, %cloneable
  br i1 %allowed, label %mortal, label %fail
mortal:
  %finalizes = call i1 @has_flag(ptr %class, i8 ${has_finalizer})
  br i1 %finalizes, label %fail, label %room, !prof !0
room:
  %size = zext i32 %layout to i64
  %fits = call i1 @has_room(i64 %size)
  %full = xor i1 %fits, true
  br i1 %full, label %fail, label %ask, !prof !0
ask:
  %can_copy = call i1 @can_clone_bits(${ref} %original, i64 %size)
  br i1 %can_copy, label %take, label %fail
take:
  %copy = call ${ref} @bump(i64 %size)
  br label %loop
loop:
  %offset = phi i64 [0, %take], [%next, %loop]
  %from = getelementptr i8, ${ref} %original, i64 %offset
  %to = getelementptr i8, ${ref} %copy, i64 %offset
  %word = load i64, ${ref} %from
  store i64 %word, ${ref} %to
  %next = add i64 %offset, 8
  %more = icmp ult i64 %next, %size
  br i1 %more, label %loop, label %done
done:
  %narrow = call i32 @narrow_class(${ref} %original)
  call void @set_header(${ref} %copy, i32 %narrow)
  ret ${ref} %copy
fail:
  ret ${ref} null
}
