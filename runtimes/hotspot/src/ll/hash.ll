; The polynomial of `Arrays.hashCode`, which is `hash = 31 * hash + element` for each element in turn.
;
; With N lanes, each lane takes every Nth element and multiplies by 31^N in each step. At the end the lanes are
; weighted by 31^(N-1), ..., 31, 1 and added up. No element may count twice, so vectors cannot overlap here: what one
; stage leaves over goes to a narrower one.

; Continues the block `from_block`, where `hash` covers the elements before the index `start`. It ends inside the block
; `after.N`, where `%hash.N` covers those before `%hashed.N`. `factor` is 31^N.
macro hash_stage(lanes, last_lane, factor, weights, from_block, start, hash, bits, widen)
  %last_index.${lanes} = sub i64 %length, ${lanes}
  %too_few.${lanes} = icmp sgt i64 ${start}, %last_index.${lanes}
  br i1 %too_few.${lanes}, label %after.${lanes}, label %seed.${lanes}
seed.${lanes}:
  ; The hash so far goes into the lane whose weight is 1.
  %first_sums.${lanes} = insertelement <${lanes} x i32> zeroinitializer, i32 ${hash}, i64 ${last_lane}
  br label %loop.${lanes}
loop.${lanes}:
  %index.${lanes} = phi i64 [${start}, %seed.${lanes}], [%next_index.${lanes}, %loop.${lanes}]
  %sums.${lanes} = phi <${lanes} x i32> [%first_sums.${lanes}, %seed.${lanes}], [%next_sums.${lanes}, %loop.${lanes}]
  expand load_vector(result=%read.${lanes}, array=%elements, index=%index.${lanes})
  %terms.${lanes} = ${widen} <${lanes} x i${bits}> %read.${lanes} to <${lanes} x i32>
  %scaled.${lanes} = mul <${lanes} x i32> %sums.${lanes}, splat (i32 ${factor})
  %next_sums.${lanes} = add <${lanes} x i32> %scaled.${lanes}, %terms.${lanes}
  %next_index.${lanes} = add i64 %index.${lanes}, ${lanes}
  %next_fits.${lanes} = icmp sle i64 %next_index.${lanes}, %last_index.${lanes}
  br i1 %next_fits.${lanes}, label %loop.${lanes}, label %reduce.${lanes}
reduce.${lanes}:
  %weighted.${lanes} = mul <${lanes} x i32> %next_sums.${lanes}, <${weights}>
  %total.${lanes} = call i32 @llvm.vector.reduce.add.v${lanes}i32(<${lanes} x i32> %weighted.${lanes})
  br label %after.${lanes}
after.${lanes}:
  %hashed.${lanes} = phi i64 [${start}, %${from_block}], [%next_index.${lanes}, %reduce.${lanes}]
  %hash.${lanes} = phi i32 [${hash}, %${from_block}], [%total.${lanes}, %reduce.${lanes}]
end

; `widen` is the cast from an element to an int. `helpers/mod.rs` computes the factors and the weights.
macro hash(routine, bits, widen)
late i32 @vm.${routine}(${ref} %array, i64 %offset, i32 %count, i32 %initial) | memory(argmem: read) willreturn {
entry:
  %elements = getelementptr i8, ${ref} %array, i64 %offset
  %length = zext i32 %count to i64
  expand hash_stage(lanes=64, last_lane=63, factor=${hash_factor_64}, weights=${hash_weights_64}, from_block=entry, start=0, hash=%initial)
  expand hash_stage(lanes=8, last_lane=7, factor=${hash_factor_8}, weights=${hash_weights_8}, from_block=after.64, start=%hashed.64, hash=%hash.64)
  expand hash_stage(lanes=1, last_lane=0, factor=31, weights=i32 1, from_block=after.8, start=%hashed.8, hash=%hash.8)
  ret i32 %hash.1
}
end

expand hash(routine=hash_bytes, bits=8, widen=sext)
expand hash(routine=hash_unsigned_bytes, bits=8, widen=zext)
expand hash(routine=hash_shorts, bits=16, widen=sext)
expand hash(routine=hash_chars, bits=16, widen=zext)
expand hash(routine=hash_ints, bits=32, widen=bitcast)
