; The `scan` operation: the index of the first element that meets a condition, or the count if none does. An element
; is compared with one value, or with the element at the same index of a second array.
;
; Vectors are 32 bytes wide, or 64 where the processor and the count allow. Fewer than 32 bytes are read as one whole
; vector too, and the surplus lanes are ignored. If that read could reach into the next page, which may be unmapped,
; they are compared one by one.

; These two define `%hits.TAG`, with a bit for each of the elements from `index` on that meets the condition.
macro compare_with_value(tag, index, lanes, bits, predicate)
  expand load_vector(result=%left.${tag}, array=%elements)
  expand broadcast(result=%right.${tag}, value=%wanted)
  %meets.${tag} = icmp ${predicate} <${lanes} x i${bits}> %left.${tag}, %right.${tag}
  expand bit_mask(result=%hits.${tag}, flags=%meets.${tag})
end

macro compare_with_array(tag, index, lanes, bits, predicate)
  expand load_vector(result=%left.${tag}, array=%elements)
  expand load_vector(result=%right.${tag}, array=%others)
  %meets.${tag} = icmp ${predicate} <${lanes} x i${bits}> %left.${tag}, %right.${tag}
  expand bit_mask(result=%hits.${tag}, flags=%meets.${tag})
end

; `compare` names one of the two macros above.
macro scan_loop(compare, lanes, if_fewer, bits, predicate)
  expand loop_head()
  expand ${compare}(tag=${lanes}, index=%index.${lanes})
  expand return_first_hit()
  expand loop_tail()
end

; Goes on at `short` if the elements do not fill 32 bytes.
macro vector_scans(compare, lanes, wide_lanes, bits, predicate)
  br i1 ${has_wide_scans}, label %enter.${wide_lanes}, label %enter.${lanes}
  expand scan_loop(lanes=${wide_lanes}, if_fewer=enter.${lanes})
  expand scan_loop(if_fewer=short)
end

; Goes to the scalar loop unless 32 bytes at `array` end within a page of 4,096 that is known to be mapped. That is
; the page of the byte before the elements, since there may be no element at all.
macro check_page(array, if_safe)
  ${array}.address = ptrtoint ${ref} ${array} to i64
  ${array}.byte_before = add i64 ${array}.address, -1
  ${array}.page_offset = and i64 ${array}.byte_before, 4095
  ${array}.may_cross = icmp uge i64 ${array}.page_offset, 4064
  br i1 ${array}.may_cross, label %enter.1, label %${if_safe}, !prof !0
end

; An extra bit behind the last element hides the surplus lanes, and makes the result the count if nothing is hit.
macro scan_partial_vector(compare, lanes, bits, predicate)
partial_vector:
  expand ${compare}(tag=partial, index=0)
  %end_bit = shl i64 1, %length
  %hits_or_end = or i64 %hits.partial, %end_bit
  %position = call i64 @llvm.cttz.i64(i64 %hits_or_end, i1 true)
  %result = trunc i64 %position to i32
  ret i32 %result
end

; The value arrives as a `value_type`, and `narrow` is the cast from that to an element.
macro scans_for_condition(condition, predicate, bits, lanes, wide_lanes, value_type, narrow)
late i32 @scan.${bits}.${condition}(${ref} %array, i64 %offset, ${value_type} %value, i32 %count) | memory(argmem: read) willreturn {
entry:
  %elements = getelementptr i8, ${ref} %array, i64 %offset
  %length = zext i32 %count to i64
  %wanted = ${narrow} ${value_type} %value to i${bits}
  expand vector_scans(compare=compare_with_value)
short:
  expand check_page(array=%elements, if_safe=partial_vector)
  expand scan_partial_vector(compare=compare_with_value)
  expand scan_loop(compare=compare_with_value, lanes=1, if_fewer=done)
done:
  ret i32 %count
}

late i32 @scan.${bits}.${condition}.arrays(${ref} %array, i64 %offset, ${ref} %other_array, i64 %other_offset, i32 %count) | memory(argmem: read) willreturn {
entry:
  %elements = getelementptr i8, ${ref} %array, i64 %offset
  %length = zext i32 %count to i64
  %others = getelementptr i8, ${ref} %other_array, i64 %other_offset
  expand vector_scans(compare=compare_with_array)
short:
  expand check_page(array=%elements, if_safe=check_others)
check_others:
  expand check_page(array=%others, if_safe=partial_vector)
  expand scan_partial_vector(compare=compare_with_array)
  expand scan_loop(compare=compare_with_array, lanes=1, if_fewer=done)
done:
  ret i32 %count
}
end

; `condition` is the name in Lanner's IR, and `predicate` is LLVM's.
macro scans(bits, lanes, wide_lanes, value_type, narrow)
  expand scans_for_condition(condition=eq, predicate=eq)
  expand scans_for_condition(condition=ne, predicate=ne)
  expand scans_for_condition(condition=lt, predicate=slt)
  expand scans_for_condition(condition=le, predicate=sle)
  expand scans_for_condition(condition=gt, predicate=sgt)
  expand scans_for_condition(condition=ge, predicate=sge)
  expand scans_for_condition(condition=below, predicate=ult)
  expand scans_for_condition(condition=below_eq, predicate=ule)
  expand scans_for_condition(condition=above, predicate=ugt)
  expand scans_for_condition(condition=above_eq, predicate=uge)
end

expand scans(bits=8, lanes=32, wide_lanes=64, value_type=i32, narrow=trunc)
expand scans(bits=16, lanes=16, wide_lanes=32, value_type=i32, narrow=trunc)
expand scans(bits=32, lanes=8, wide_lanes=16, value_type=i32, narrow=bitcast)
expand scans(bits=64, lanes=4, wide_lanes=8, value_type=i64, narrow=bitcast)
