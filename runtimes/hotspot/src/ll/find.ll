; Substring search: the first position of a word in a text, or -1. The word is not empty.
;
; Vectors find the candidates, which are the positions where the word's first and last elements both match. Only
; there are the elements between them compared.

; Defines `result` as the word's element at `index`, in the width of the text's elements.
macro load_from_word(result, index, bits, word_bits, widen)
  ${result}.at = getelementptr i${word_bits}, ${ref} %word, i64 ${index}
  ${result}.stored = load i${word_bits}, ${ref} ${result}.at, align 1
  ${result} = ${widen} i${word_bits} ${result}.stored to i${bits}
end

; Defines `result` as a flag for each position of this step, which is set if `array` holds `value` there.
macro match_element(result, array, value, lanes, bits)
  expand load_vector(result=${result}.text, index=%index.${lanes})
  expand broadcast(result=${result}.wanted)
  ${result} = icmp eq <${lanes} x i${bits}> ${result}.text, ${result}.wanted
end

macro find_loop(lanes, if_fewer, bits, word_bits, widen)
  expand loop_head()
  expand match_element(result=%first_matches.${lanes}, array=%text, value=%word_first)
  expand match_element(result=%last_matches.${lanes}, array=%text_under_last, value=%word_last)
  %both_match.${lanes} = and <${lanes} x i1> %first_matches.${lanes}, %last_matches.${lanes}
  expand bit_mask(result=%candidates.${lanes}, flags=%both_match.${lanes})
  br label %next_candidate.${lanes}

next_candidate.${lanes}:
  %untried.${lanes} = phi i64 [%candidates.${lanes}, %loop.${lanes}], [%later.${lanes}, %compare.${lanes}]
  %all_tried.${lanes} = icmp eq i64 %untried.${lanes}, 0
  br i1 %all_tried.${lanes}, label %advance.${lanes}, label %take_candidate.${lanes}
take_candidate.${lanes}:
  %lane.${lanes} = call i64 @llvm.cttz.i64(i64 %untried.${lanes}, i1 true)
  %position.${lanes} = add i64 %index.${lanes}, %lane.${lanes}
  ; `x & (x - 1)` clears the lowest bit that is set.
  %minus_one.${lanes} = sub i64 %untried.${lanes}, 1
  %later.${lanes} = and i64 %untried.${lanes}, %minus_one.${lanes}
  br label %next_element.${lanes}

next_element.${lanes}:
  %word_index.${lanes} = phi i64 [1, %take_candidate.${lanes}], [%next_word_index.${lanes}, %compare.${lanes}]
  %all_equal.${lanes} = icmp sge i64 %word_index.${lanes}, %word_last_index
  br i1 %all_equal.${lanes}, label %found.${lanes}, label %compare.${lanes}
compare.${lanes}:
  expand load_from_word(result=%wanted.${lanes}, index=%word_index.${lanes})
  %text_index.${lanes} = add i64 %position.${lanes}, %word_index.${lanes}
  %seen_at.${lanes} = getelementptr i${bits}, ${ref} %text, i64 %text_index.${lanes}
  %seen.${lanes} = load i${bits}, ${ref} %seen_at.${lanes}, align 1
  %next_word_index.${lanes} = add i64 %word_index.${lanes}, 1
  %equal.${lanes} = icmp eq i${bits} %seen.${lanes}, %wanted.${lanes}
  br i1 %equal.${lanes}, label %next_element.${lanes}, label %next_candidate.${lanes}

found.${lanes}:
  %result.${lanes} = trunc i64 %position.${lanes} to i32
  ret i32 %result.${lanes}
  expand loop_tail()
end

; `bits` is the width of the text's elements, and `widen` is the cast to that from the word's.
macro find(routine, bits, lanes, word_bits, widen)
late i32 @vm.${routine}(${ref} %text_array, i64 %text_offset, i32 %text_count, ${ref} %word_array, i64 %word_offset, i32 %word_count) | memory(argmem: read) willreturn {
entry:
  %text = getelementptr i8, ${ref} %text_array, i64 %text_offset
  %word = getelementptr i8, ${ref} %word_array, i64 %word_offset
  %text_length = zext i32 %text_count to i64
  %word_length = zext i32 %word_count to i64
  %word_last_index = sub i64 %word_length, 1
  ; The loops run over the positions at which the word fits. A word that is too long makes their number negative.
  %length = sub i64 %text_length, %word_last_index
  %text_under_last = getelementptr i${bits}, ${ref} %text, i64 %word_last_index
  expand load_from_word(result=%word_first, index=0)
  expand load_from_word(result=%word_last, index=%word_last_index)
  br label %enter.${lanes}
  expand find_loop(if_fewer=enter.1)
  expand find_loop(lanes=1, if_fewer=done)
done:
  ret i32 -1
}
end

expand find(routine=find_bytes, bits=8, lanes=32, word_bits=8, widen=bitcast)
expand find(routine=find_chars, bits=16, lanes=16, word_bits=16, widen=bitcast)
expand find(routine=find_bytes_in_chars, bits=16, lanes=16, word_bits=8, widen=zext)
