; Array copying, by the VM's own routines. They never tear an element, and handle overlap and barriers.

declare hidden preserve_nonecc i32 @"call.StubRoutines::_generic_arraycopy"(i64, i64, i64, i64, ${ref}, i32, ${ref}, i32, i32) nounwind

; Defines `%fits.ARRAY`. A negative index or count is too large once it is extended with zeros.
macro fits_array(array, first)
  %length.${array} = call i32 @array_length(${ref} %${array})
  %wide_length.${array} = zext i32 %length.${array} to i64
  %end.${array} = add i64 %${first}, %elements
  %fits.${array} = icmp ule i64 %end.${array}, %wide_length.${array}
end

; It checks nothing, and has no barriers.
late void @copy_references(${ref} %source, i64 %from, ${ref} %destination, i64 %to, i64 %count) | memory(argmem: readwrite) willreturn {
  %shift = sub i64 3, ${narrow_references}
  %source_offset = shl i64 %from, %shift
  %destination_offset = shl i64 %to, %shift
  br i1 ${narrow_references}, label %narrow, label %wide
narrow:
  call void @vm.copy32(${ref} %source, i64 %source_offset, ${ref} %destination, i64 %destination_offset, i64 %count)
  ret void
wide:
  call void @vm.copy64(${ref} %source, i64 %source_offset, ${ref} %destination, i64 %destination_offset, i64 %count)
  ret void
}

declare hidden void @"call.StubRoutines::_oop_arraycopy"(${ref}, ${ref}, i64) nounwind
declare hidden void @"call.StubRoutines::_oop_disjoint_arraycopy_uninit"(${ref}, ${ref}, i64) nounwind

early ${ref} @reference_element(${ref} %array, i64 %index) {
  %shift = sub i64 3, ${narrow_references}
  %skipped = shl i64 %index, %shift
  %offset = add i64 %skipped, ${reference_base}
  %element = getelementptr i8, ${ref} %array, i64 %offset
  ret ${ref} %element
}

; The destination was allocated since the last safepoint, and may hold anything.
late void @fill_new_array(${ref} %source, i64 %from, ${ref} %destination, i64 %count) | willreturn {
  %as_numbers = call i1 @can_copy_bits()
  br i1 %as_numbers, label %numbers, label %routine
numbers:
  call void @copy_references(${ref} %source, i64 %from, ${ref} %destination, i64 0, i64 %count)
  ret void
routine:
  %first_read = call ${ref} @reference_element(${ref} %source, i64 %from)
  %first_written = call ${ref} @reference_element(${ref} %destination, i64 0)
  call void @"call.StubRoutines::_oop_disjoint_arraycopy_uninit"(${ref} %first_read, ${ref} %first_written, i64 %count)
  ret void
}

; Copies to the start of a cleared array that needs no barriers. It gives up, and returns false, at the first element
; whose class is not exactly the one that the destination is declared to hold.
late i1 @copy_exact_elements(${ref} %source, i64 %from, ${ref} %destination, i64 %count) | willreturn {
entry:
  %shift = sub i64 3, ${narrow_references}
  %base = select i1 ${narrow_references}, i64 ${int_base}, i64 ${long_base}
  %array_class = call ptr @class(${ref} %destination)
  %wanted = call ptr @class_pointer(ptr %array_class, i64 ${class_element})
  %skipped = shl i64 %from, %shift
  %first_read = getelementptr i8, ${ref} %source, i64 %skipped
  %bytes = shl i64 %count, %shift
  %end = add i64 %base, %bytes
  %step = shl i64 1, %shift
  br label %loop
loop:
  %offset = phi i64 [%base, %entry], [%following, %next]
  %has_more = icmp ult i64 %offset, %end
  br i1 %has_more, label %read, label %done
read:
  %read_at = getelementptr i8, ${ref} %first_read, i64 %offset
  %element = call ${ref} @load(${ref} %read_at)
  %null = icmp eq ${ref} %element, null
  br i1 %null, label %next, label %test, !prof !0
test:
  %class = call ptr @class(${ref} %element)
  %differs = icmp ne ptr %class, %wanted
  br i1 %differs, label %give_up, label %write, !prof !0
write:
  %write_at = getelementptr i8, ${ref} %destination, i64 %offset
  call void @write(${ref} %write_at, ${ref} %element)
  br label %next
next:
  %following = add i64 %offset, %step
  br label %loop
give_up:
  ret i1 false
done:
  ret i1 true
}

; False if `System.arraycopy` would throw. The routine needs the heap base in r12, this convention's first argument.
late i1 @copy_with_checks(${ref} %source, i32 %from, ${ref} %destination, i32 %to, i32 %count) | willreturn {
  %left = call preserve_nonecc i32 @"call.StubRoutines::_generic_arraycopy"(i64 ${heap_base}, i64 poison, i64 poison, i64 poison, ${ref} %source, i32 %from, ${ref} %destination, i32 %to, i32 %count)
  %done = icmp eq i32 %left, 0
  ret i1 %done
}

; The VM's routine calls into the collector even for a few references, so a copy that needs neither a test of each
; element nor a barrier goes as numbers.
late i1 @vm.try_copy(${ref} %source, i32 %from, ${ref} %destination, i32 %to, i32 %count) | willreturn {
  %no_source = icmp eq ${ref} %source, null
  %no_destination = icmp eq ${ref} %destination, null
  %null = or i1 %no_source, %no_destination
  br i1 %null, label %generic, label %classes, !prof !0
classes:
  %same = call i1 @vm.same_class(${ref} %source, ${ref} %destination)
  %references = call i1 @vm.is_reference_array(${ref} %destination)
  %fit = and i1 %same, %references
  br i1 %fit, label %bounds, label %generic
bounds:
  %elements = zext i32 %count to i64
  %first_read = zext i32 %from to i64
  %first_written = zext i32 %to to i64
  expand fits_array(array=source, first=first_read)
  expand fits_array(array=destination, first=first_written)
  %inside = and i1 %fits.source, %fits.destination
  br i1 %inside, label %barriers, label %generic
barriers:
  %unwatched = call i1 @needs_no_barriers(${ref} %destination)
  br i1 %unwatched, label %numbers, label %watched
watched:
  %read_at = call ${ref} @reference_element(${ref} %source, i64 %first_read)
  %write_at = call ${ref} @reference_element(${ref} %destination, i64 %first_written)
  call void @"call.StubRoutines::_oop_arraycopy"(${ref} %read_at, ${ref} %write_at, i64 %elements)
  ret i1 true
numbers:
  call void @copy_references(${ref} %source, i64 %first_read, ${ref} %destination, i64 %first_written, i64 %elements)
  ret i1 true
generic:
  %done = call i1 @copy_with_checks(${ref} %source, i32 %from, ${ref} %destination, i32 %to, i32 %count)
  ret i1 %done
}

; The copies of primitives take offsets in bytes from the first element, and a count of elements.

declare hidden void @"call.StubRoutines::_jbyte_arraycopy"(${ref}, ${ref}, i64) nounwind
declare hidden void @"call.StubRoutines::_jshort_arraycopy"(${ref}, ${ref}, i64) nounwind
declare hidden void @"call.StubRoutines::_jint_arraycopy"(${ref}, ${ref}, i64) nounwind
declare hidden void @"call.StubRoutines::_jlong_arraycopy"(${ref}, ${ref}, i64) nounwind

; Defines `%from` and `%to`. `base` is the offset of an array's first element.
macro copy_addresses(base)
  %source_elements = getelementptr i8, ${ref} %source, i64 ${base}
  %destination_elements = getelementptr i8, ${ref} %destination, i64 ${base}
  %from = getelementptr i8, ${ref} %source_elements, i64 %source_offset
  %to = getelementptr i8, ${ref} %destination_elements, i64 %destination_offset
end

; Copies between `size` and twice `size` bytes with one move from each end, and returns. With fewer bytes it goes on
; behind this macro. Both loads come before the stores, so the two ranges may overlap.
macro copy_both_ends(size)
  %fills.${size} = icmp uge i64 %bytes, ${size}
  br i1 %fills.${size}, label %move.${size}, label %fewer_than.${size}
move.${size}:
  %tail_offset.${size} = sub i64 %bytes, ${size}
  %tail_from.${size} = getelementptr i8, ${ref} %from, i64 %tail_offset.${size}
  %tail_to.${size} = getelementptr i8, ${ref} %to, i64 %tail_offset.${size}
  %head.${size} = load <${size} x i8>, ${ref} %from, align 1
  %tail.${size} = load <${size} x i8>, ${ref} %tail_from.${size}, align 1
  store <${size} x i8> %head.${size}, ${ref} %to, align 1
  store <${size} x i8> %tail.${size}, ${ref} %tail_to.${size}, align 1
  ret void
fewer_than.${size}:
end

; Most arrays of bytes or chars belong to short strings, so up to 32 bytes of them are copied without a call.
late void @vm.copy8(${ref} %source, i64 %source_offset, ${ref} %destination, i64 %destination_offset, i64 %bytes) | memory(argmem: readwrite) willreturn {
  expand copy_addresses(base=${byte_base})
  %is_short = icmp sle i64 %bytes, 32
  br i1 %is_short, label %short, label %long
short:
  expand copy_both_ends(size=16)
  expand copy_both_ends(size=8)
  expand copy_both_ends(size=4)
  expand copy_both_ends(size=2)
  expand copy_both_ends(size=1)
  ret void
long:
  call void @"call.StubRoutines::_jbyte_arraycopy"(${ref} %from, ${ref} %to, i64 %bytes)
  ret void
}

late void @vm.copy16(${ref} %source, i64 %source_offset, ${ref} %destination, i64 %destination_offset, i64 %count) | memory(argmem: readwrite) willreturn {
  expand copy_addresses(base=${short_base})
  %bytes = mul i64 %count, 2
  %is_short = icmp sle i64 %bytes, 32
  br i1 %is_short, label %short, label %long
short:
  expand copy_both_ends(size=16)
  expand copy_both_ends(size=8)
  expand copy_both_ends(size=4)
  expand copy_both_ends(size=2)
  ret void
long:
  call void @"call.StubRoutines::_jshort_arraycopy"(${ref} %from, ${ref} %to, i64 %count)
  ret void
}

macro copy_by_call(bits, element, base)
late void @vm.copy${bits}(${ref} %source, i64 %source_offset, ${ref} %destination, i64 %destination_offset, i64 %count) | memory(argmem: readwrite) willreturn {
  expand copy_addresses()
  call void @"call.StubRoutines::_${element}_arraycopy"(${ref} %from, ${ref} %to, i64 %count)
  ret void
}
end

expand copy_by_call(bits=32, element=jint, base=${int_base})
expand copy_by_call(bits=64, element=jlong, base=${long_base})

; It reads what a safepoint writes, so LLVM does not keep the answer beyond one.
late i64 @vm.offset_in_page(${ref} readnone %object, i64 %offset) | memory(inaccessiblemem: read) willreturn {
  %start = ptrtoint ${ref} %object to i64
  %address = add i64 %start, %offset
  %result = and i64 %address, 4095
  ret i64 %result
}
