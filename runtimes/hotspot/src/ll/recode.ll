; Loops between the two forms of a string's contents: one unsigned byte for each character, or one char.

macro recode_loop(lanes, if_fewer, from_bits, cast, to_bits)
  expand loop_head()
  expand load_vector(result=%read.${lanes}, array=%source, index=%index.${lanes}, bits=${from_bits})
  %recoded.${lanes} = ${cast} <${lanes} x i${from_bits}> %read.${lanes} to <${lanes} x i${to_bits}>
  %write_at.${lanes} = getelementptr i${to_bits}, ${ref} %destination, i64 %index.${lanes}
  store <${lanes} x i${to_bits}> %recoded.${lanes}, ${ref} %write_at.${lanes}, align 1
  br label %advance.${lanes}
  expand loop_tail()
end

; Copies elements and changes their width. Some are copied twice, so the two ranges must not overlap.
macro recode(routine, from_bits, cast, to_bits)
late void @vm.${routine}(${ref} %source_array, i64 %source_offset, ${ref} %destination_array, i64 %destination_offset, i32 %count) | memory(argmem: readwrite) willreturn {
entry:
  %source = getelementptr i8, ${ref} %source_array, i64 %source_offset
  %length = zext i32 %count to i64
  %destination = getelementptr i8, ${ref} %destination_array, i64 %destination_offset
  br label %enter.32
  expand recode_loop(lanes=32, if_fewer=enter.8)
  expand recode_loop(lanes=8, if_fewer=enter.1)
  expand recode_loop(lanes=1, if_fewer=done)
done:
  ret void
}
end

expand recode(routine=widen, from_bits=8, cast=zext, to_bits=16)
expand recode(routine=narrow, from_bits=16, cast=trunc, to_bits=8)

; A vector with a char that does not fit is left to the loop over single chars.
macro narrow_while_loop(lanes, if_fewer)
  expand loop_head()
  expand load_vector(result=%chars.${lanes}, array=%source, index=%index.${lanes}, bits=16)
  expand broadcast(result=%limits.${lanes}, value=%limit, bits=16)
  %too_large.${lanes} = icmp ugt <${lanes} x i16> %chars.${lanes}, %limits.${lanes}
  expand bit_mask(result=%hits.${lanes}, flags=%too_large.${lanes})
  %all_fit.${lanes} = icmp eq i64 %hits.${lanes}, 0
  br i1 %all_fit.${lanes}, label %write.${lanes}, label %single
write.${lanes}:
  %bytes.${lanes} = trunc <${lanes} x i16> %chars.${lanes} to <${lanes} x i8>
  %write_at.${lanes} = getelementptr i8, ${ref} %destination, i64 %index.${lanes}
  store <${lanes} x i8> %bytes.${lanes}, ${ref} %write_at.${lanes}, align 1
  br label %advance.${lanes}
  expand loop_tail()
end

late i32 @vm.narrow_while(${ref} %source_array, i64 %source_offset, ${ref} %destination_array, i64 %destination_offset, i32 %count, i32 %max_char) | memory(argmem: readwrite) willreturn {
entry:
  %source = getelementptr i8, ${ref} %source_array, i64 %source_offset
  %length = zext i32 %count to i64
  %destination = getelementptr i8, ${ref} %destination_array, i64 %destination_offset
  %limit = trunc i32 %max_char to i16
  br label %enter.32
  expand narrow_while_loop(lanes=32, if_fewer=enter.8)
  expand narrow_while_loop(lanes=8, if_fewer=single)
single:
  %index = phi i64 [0, %enter.8], [%index.32, %loop.32], [%index.8, %loop.8], [%next, %write]
  %has_more = icmp ult i64 %index, %length
  br i1 %has_more, label %read, label %done
read:
  %read_at = getelementptr i16, ${ref} %source, i64 %index
  %char = load i16, ${ref} %read_at
  %fits = icmp ule i16 %char, %limit
  br i1 %fits, label %write, label %stop
write:
  %byte = trunc i16 %char to i8
  %write_at = getelementptr i8, ${ref} %destination, i64 %index
  store i8 %byte, ${ref} %write_at
  %next = add i64 %index, 1
  br label %single
stop:
  %copied = trunc i64 %index to i32
  ret i32 %copied
done:
  ret i32 %count
}

macro match_wide_loop(lanes, if_fewer)
  expand loop_head()
  expand load_vector(result=%some_bytes.${lanes}, array=%bytes, index=%index.${lanes}, bits=8)
  expand load_vector(result=%some_chars.${lanes}, array=%chars, index=%index.${lanes}, bits=16)
  %widened.${lanes} = zext <${lanes} x i8> %some_bytes.${lanes} to <${lanes} x i16>
  %differs.${lanes} = icmp ne <${lanes} x i16> %widened.${lanes}, %some_chars.${lanes}
  expand bit_mask(result=%hits.${lanes}, flags=%differs.${lanes})
  expand return_first_hit()
  expand loop_tail()
end

; Returns how many of the bytes equal the chars, counting from the start.
late i32 @vm.match_wide(${ref} %byte_array, i64 %byte_offset, ${ref} %char_array, i64 %char_offset, i32 %count) | memory(argmem: read) willreturn {
entry:
  %bytes = getelementptr i8, ${ref} %byte_array, i64 %byte_offset
  %length = zext i32 %count to i64
  %chars = getelementptr i8, ${ref} %char_array, i64 %char_offset
  br label %enter.16
  expand match_wide_loop(lanes=16, if_fewer=enter.1)
  expand match_wide_loop(lanes=1, if_fewer=done)
done:
  ret i32 %count
}
