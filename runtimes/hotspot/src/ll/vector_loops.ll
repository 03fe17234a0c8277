; The skeleton of Lanner's own loops over arrays.
;
; A loop takes whole vectors. If elements are left over, it runs once more on the last vector of the array, which
; overlaps the one before. So its body must be harmless to repeat on an element.
;
; The function around a loop defines `%length`, the number of elements, and the label `done`. It may hold loops of
; several widths, so each name in a loop ends with its number of lanes.

; A function enters the loop at `enter.N`, and leaves at once for `if_fewer` if the elements do not fill one vector.
; The body follows this macro. It works on the vector at `%index.N`, and goes on at `advance.N`.
macro loop_head(lanes, if_fewer)
enter.${lanes}:
  %last_index.${lanes} = sub i64 %length, ${lanes}
  %too_few.${lanes} = icmp slt i64 %last_index.${lanes}, 0
  br i1 %too_few.${lanes}, label %${if_fewer}, label %loop.${lanes}
loop.${lanes}:
  %index.${lanes} = phi i64 [0, %enter.${lanes}], [%next_index.${lanes}, %advance.${lanes}], [%last_index.${lanes}, %tail.${lanes}]
end

macro loop_tail(lanes)
advance.${lanes}:
  %next_index.${lanes} = add i64 %index.${lanes}, ${lanes}
  %next_fits.${lanes} = icmp ule i64 %next_index.${lanes}, %last_index.${lanes}
  br i1 %next_fits.${lanes}, label %loop.${lanes}, label %tail.${lanes}
tail.${lanes}:
  %none_left.${lanes} = icmp eq i64 %next_index.${lanes}, %length
  br i1 %none_left.${lanes}, label %done, label %loop.${lanes}
end

; Ends the body of a search. `%hits.N` has a bit for each lane, and the index of the first that is set is returned.
macro return_first_hit(lanes)
  %any_hit.${lanes} = icmp ne i64 %hits.${lanes}, 0
  br i1 %any_hit.${lanes}, label %found.${lanes}, label %advance.${lanes}
found.${lanes}:
  %lane.${lanes} = call i64 @llvm.cttz.i64(i64 %hits.${lanes}, i1 true)
  %position.${lanes} = add i64 %index.${lanes}, %lane.${lanes}
  %result.${lanes} = trunc i64 %position.${lanes} to i32
  ret i32 %result.${lanes}
end

; Defines `result` as the elements of `array` from `index` on.
macro load_vector(result, array, index, lanes, bits)
  ${result}.at = getelementptr i${bits}, ${ref} ${array}, i64 ${index}
  ${result} = load <${lanes} x i${bits}>, ${ref} ${result}.at, align 1
end

; Defines `result` as a vector with `value` in every lane.
macro broadcast(result, value, lanes, bits)
  ${result}.first = insertelement <${lanes} x i${bits}> poison, i${bits} ${value}, i64 0
  ${result} = shufflevector <${lanes} x i${bits}> ${result}.first, <${lanes} x i${bits}> poison, <${lanes} x i32> zeroinitializer
end

; Defines `result` as an i64 with one bit for each lane of `flags`, which is a vector of i1.
macro bit_mask(result, flags, lanes)
  ${result}.packed = bitcast <${lanes} x i1> ${flags} to i${lanes}
  ; A `zext` to i64 would be refused for 64 lanes.
  ${result}.extended = zext i${lanes} ${result}.packed to i128
  ${result} = trunc i128 ${result}.extended to i64
end

; It reads what a safepoint writes, so LLVM does not keep the answer beyond one.
late i64 @vm.offset_in_line(${ref} readnone %object, i64 %offset) | memory(inaccessiblemem: read) willreturn {
  %start = ptrtoint ${ref} %object to i64
  %address = add i64 %start, %offset
  %result = and i64 %address, 63
  ret i64 %result
}
